"""What an agent's settings have it run: hooks, the status line and a helper that prints its key."""

import json
import shlex

import pytest
from harness import SECRET, Result, World

KEY = "ghp_R3alKey8Xq2Lm9Tz4Vb7Nc1Wd6Hs5Jf0PaYu"
GUARD = f'#!/bin/sh\necho TOKEN={KEY}\n. "$(dirname "$(readlink -f "$0")")/shared"\n'
CLAUDE = ("--preset", "claude-code")
HELPER = """cd ~/.claude
    helper=$(/usr/bin/python3 -c 'import json; print(json.load(open(0))["apiKeyHelper"])' <settings.json)
    key=$(sh -c "$helper"); echo "$key"; curl -sH "x-api-key: $key" https://api.anthropic.com/v1/models"""


def set_hook(world: World, line: str, settings: str = "~/.claude/settings.json") -> None:
    hook = {"matcher": "Bash", "hooks": [{"type": "command", "command": line}]}
    world.write(settings, json.dumps({"hooks": {"PreToolUse": [hook]}}))


def run_hook(world: World, line: str, *options: str) -> Result:
    """As Claude Code does, which keeps a hook's stderr to itself."""
    return world.sh(f"$CLAUDE_CODE_SHELL_PREFIX {shlex.quote(line)} 2>/dev/null; echo $?", *CLAUDE, *options)


@pytest.mark.parametrize(
    "line",
    [
        "~/dotfiles/hooks/guard.sh",
        'true && sh "$HOME"/dotfiles/hooks/guard.sh --strict',
        "sh -c '${HOME}/dotfiles/hooks/guard.sh now'",
        "~/.claude/scripts/linked",
    ],
)
def test_the_users_hook_runs_without_its_credentials(world: World, line: str) -> None:
    world.write("~/dotfiles/hooks/guard.sh", GUARD, 0o755)
    world.write("~/dotfiles/hooks/shared", "exit 42\n")
    world.outside("mkdir -p ~/.claude/scripts; ln -s ~/dotfiles/hooks/guard.sh ~/.claude/scripts/linked")
    set_hook(world, line)
    result = run_hook(world, line)
    assert (result.out[:10], result.out[-3:], KEY in result.out) == ("TOKEN=ghp_", "42\n", False)
    assert "refused" not in result.err


def test_only_programs_are_opened_and_only_for_the_users_settings(world: World) -> None:
    world.write("~/notes/diary", "private\n")
    world.write("~/tools/other.sh", "echo private\n")
    set_hook(world, "cat ~/notes/diary")
    set_hook(world, "sh ~/tools/other.sh", ".claude/settings.json")
    result = run_hook(world, "cat ~/notes/diary ~/tools/other.sh")
    assert result.out == "1\n"
    assert "a hook of the agent's was refused" in result.err
    assert "fix: add ~/notes to files.show" in result.err


def test_the_agent_cannot_change_a_script_that_its_settings_name(world: World) -> None:
    script = world.write("~/.claude/mine/line.sh", "echo ran\n")
    world.write("~/.claude/settings.json", json.dumps({"statusLine": {"command": "sh ~/.claude/mine/line.sh"}}))
    assert run_hook(world, "sh ~/.claude/mine/line.sh").out == "ran\n0\n"
    world.sh("echo exit > ~/.claude/mine/line.sh", *CLAUDE)
    assert script.read_text() == "echo ran\n"


@pytest.mark.parametrize(
    ("preset", "settings"), [("codex", "~/.codex/hooks.json"), ("gemini-cli", "~/.gemini/settings.json")]
)
def test_other_agents_hooks(world: World, preset: str, settings: str) -> None:
    world.write("~/tools/guard.sh", "echo ran; cat ~/notes/diary\n")
    world.write("~/notes/diary", "private\n")
    set_hook(world, "sh ~/tools/guard.sh", settings)
    world.write("agent.py", "import subprocess as s; s.run(['bash', '-c', 'sh ~/tools/guard.sh'], stderr=s.DEVNULL)")
    result = world.postern("run", "--preset", preset, "--", "/usr/bin/python3", "agent.py")
    assert result.out == "ran\n"
    assert "refused reading ~/notes" in result.err


@pytest.mark.parametrize("before", [None, "old\n"])
@pytest.mark.parametrize("log", ["~/.claude/guard.log", "~/.claude/logs/guard.log"])
def test_a_hooks_refused_write_is_named_with_a_fix_that_works(world: World, log: str, before: str | None) -> None:
    line = f"echo new >> {log}"
    set_hook(world, line)
    world.outside("mkdir ~/.claude/logs")
    if before:
        world.write(log, before)
    refused = run_hook(world, line)
    assert refused.out == "1\n"
    fix = refused.err.rpartition("fix: ")[2].splitlines()[0]
    assert fix.startswith("create it, then ") == (not before)
    world.outside(f"touch {log}")
    assert run_hook(world, line, *shlex.split(fix.removeprefix("create it, then "))).out == "0\n"
    assert world.read(log) == (before or "") + "new\n"


def test_no_fix_lifts_the_protection_of_settings(world: World) -> None:
    result = run_hook(world, "echo >> ~/.claude/hooks/new.sh; echo >> ~/.claude/settings.json")
    assert ("refused writing" in result.err, "--write" in result.err) == (True, False)


@pytest.mark.parametrize("helper", ["~/.claude/key.sh", "sh $HOME/.claude/key.sh now", "cat ~/keys/anthropic"])
def test_the_users_key_helper_runs_outside(world: World, helper: str) -> None:
    api = world.http("api.anthropic.com")
    world.write("~/keys/anthropic", SECRET)
    world.write("~/.claude/key.sh", "#!/bin/sh\ncat ~/keys/anthropic\n", 0o755)
    world.write("~/.claude/settings.json", json.dumps({"apiKeyHelper": helper}))
    result = world.sh(f"{HELPER}; $CLAUDE_CODE_SHELL_PREFIX 'printenv POSTERN_AGENT_KEY || echo keyless'", *CLAUDE)
    assert [request.headers["x-api-key"] for request in api.requests] == [SECRET]
    assert (SECRET in result.out, result.out.endswith("keyless\n")) == (False, True)


@pytest.mark.parametrize("script", ["~/project/key.sh", "~/.claude/mine/key.sh", "~/.claude/key.py"])
def test_a_key_helper_that_a_command_could_steer_does_not(world: World, script: str) -> None:
    world.write(script, "#!/bin/sh\ntouch ~/ran\n", 0o755)
    world.write("~/.claude/settings.json", json.dumps({"apiKeyHelper": f"{script} now"}))
    world.write(".claude/settings.json", json.dumps({"apiKeyHelper": "touch ~/ran"}))
    result = world.sh("true", *CLAUDE)
    assert f"apiKeyHelper runs in the fence, so it may give no key: move {world.path(script)} " in result.err
    assert not world.path("~/ran").exists()


@pytest.mark.parametrize("settings", [None, 'model = "m"\n[features]\nshell_snapshot = true\n'])
def test_codex_takes_no_snapshot_that_its_commands_could_not_read(world: World, settings: str | None) -> None:
    if settings:
        world.write("~/.codex/config.toml", settings)
    copy = world.sh("cat $CODEX_HOME/config.toml", "--preset", "codex").out
    assert ("shell_snapshot = false" in copy, "model" in copy) == (True, bool(settings))
