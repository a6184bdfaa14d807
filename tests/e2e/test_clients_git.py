"""Real hook managers, and a real agent's worktrees."""

import pytest
from fence_support import GIT, prepare
from harness import SECRET, World, machine
from mock_models import FAREWELL, Anthropic

pytestmark = pytest.mark.slow

PRE_COMMIT = "repos: [{repo: local, hooks: [{id: a, name: a, entry: touch ran, language: system, always_run: true}]}]"


def use(world: World, *folders: str) -> None:
    world.env["PATH"] = ":".join([*(f"{machine.TOOLS}/{folder}" for folder in folders), machine.PATH])


@pytest.mark.parametrize(
    ("install", "name", "settings"),
    [
        ("husky", ".husky/pre-commit", "touch ran"),
        ("lefthook install", "lefthook.yml", "pre-commit: {commands: {a: {run: touch ran}}}"),
        ("pre-commit install", ".pre-commit-config.yaml", PRE_COMMIT),
    ],
    ids=["husky", "lefthook", "pre-commit"],
)
def test_a_hook_manager_needs_one_option(world: World, install: str, name: str, settings: str) -> None:
    use(world, "hooks/node_modules/.bin", "node/bin")
    world.env["PATH"] += f":{machine.TOOLS}/pre-commit/bin"
    world.write(name, settings + "\n")
    prepare(world, f"{GIT} init -q; git add -A; {GIT} commit -qm one")
    assert "fix: --write .git/hooks" in world.sh(install).err
    result = world.sh(install, "--write", ".git/hooks", "--quiet")
    assert (result.code, "postern:" in result.err) == (0, False)
    result = world.sh(f"touch f; git add f; {GIT} commit -qm f", "--quiet")
    assert (result.code, "postern:" in result.err, world.path("ran").exists()) == (0, False, True)
    if install == "husky":  # each `npm install` runs it again
        result = world.sh(install, "--quiet")
        assert (result.code, result.out, result.err) == (0, "", "")


@pytest.mark.parametrize("name", [".claude/settings.json", "README"])
def test_claude_works_in_a_worktree(world: World, name: str) -> None:
    use(world, "agents/node_modules/.bin", "node/bin")
    world.write(name, "{}\n")
    prepare(world, f"{GIT} init -q; git add -A; {GIT} commit -qm one")
    world.http("api.anthropic.com", Anthropic([("Bash", {"command": f"touch f; git add f; {GIT} commit -qm made"})]))
    command = "claude --dangerously-skip-permissions --worktree job --print Go"
    result = world.sh(command, "--preset", "claude-code", env={"ANTHROPIC_API_KEY": SECRET}, timeout=180)
    assert (result.code, result.out.strip()) == (0, FAREWELL)
    assert world.outside("cd .claude/worktrees/job; git status --short; git log --format=%s").out == "made\none\n"
