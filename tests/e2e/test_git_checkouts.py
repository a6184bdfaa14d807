"""git moves protected files between the user's commits, and what the command writes there never takes effect."""

import pytest
from fence_support import GIT, as_both_users, prepare, succeeding
from harness import World

FILES = [".claude/settings.json", ".mcp.json", ".vscode/tasks.json"]


def commit(text: str, *names: str) -> str:
    steps = [f"mkdir -p $(dirname {name}); echo {text} > {name}" for name in names]
    return "; ".join([*steps, f"git add -A; {GIT} commit -qm {text}\n"])


def forge(name: str, branch: str) -> str:
    """Makes a branch whose commit has "planted" at `name`, without touching the working tree."""
    return (
        f"(export GIT_INDEX_FILE=.git/other; git read-tree HEAD; blob=$(echo planted | git hash-object -w --stdin)\n"
        f"git update-index --add --cacheinfo 100644,$blob,{name}\n"
        f"git branch {branch} $({GIT} commit-tree -p HEAD -m x $(git write-tree)))\n"
    )


@pytest.fixture
def branches(world: World) -> None:
    """`next` changes the files twice, adds one and removes one."""
    prepare(
        world,
        f"{GIT} init -q; "
        + commit("old", *FILES, ".claude/gone/a.md")
        + "git switch -qc next\n"
        + commit("middle", *FILES)
        + "git rm -q .claude/gone/a.md; "
        + commit("new", *FILES, ".claude/added/b.md", ".codex/c")
        + "git switch -q main",
    )


def quietly(world: World, script: str) -> str:
    result = world.sh("set -e\n" + script, "--quiet")
    assert (result.code, result.err) == (0, "")
    return result.out


@as_both_users
@pytest.mark.usefixtures("user", "branches")
def test_switching_and_committing(world: World) -> None:
    assert quietly(world, "git switch -q next; cat .mcp.json\n" + commit("work", "f")) == "new\n"
    assert [world.read(name) for name in [*FILES, ".claude/added/b.md", ".codex/c"]] == ["new\n"] * 5
    assert (
        world.outside("git show --name-only --format=; git status --short; ls .claude").out
        == "f\nadded\nsettings.json\n"
    )
    assert quietly(world, "git switch -q main; git status --short") == ""
    assert [world.read(name) for name in [*FILES, ".claude/gone/a.md"]] == ["old\n"] * 4
    assert succeeding(world, [f"echo x > {name}" for name in FILES] + [f"rm {name}" for name in FILES]) == []


@pytest.mark.usefixtures("branches")
@pytest.mark.parametrize("step", ["rebase -q main next", "rebase -q --apply main next", "merge -q --no-edit next"])
def test_rebase_and_merge(world: World, step: str) -> None:
    assert quietly(world, commit("work", "f") + f"{GIT} {step}; git status --short") == ""
    assert [world.read(name) for name in [*FILES, "f"]] == ["new\n"] * 3 + ["work\n"]


@pytest.mark.usefixtures("branches")
def test_the_users_uncommitted_files_survive(world: World) -> None:
    prepare(world, "echo 1 > .mcp.json; echo 2 > .claude/settings.local.json")
    quietly(world, f"{GIT} stash -q; grep -q old .mcp.json")
    quietly(world, f"{GIT} stash pop -q")
    assert world.read(".mcp.json") == "1\n"
    world.sh("git clean -fd; git add -f .claude; git rm -f .claude/settings.local.json")
    assert world.read(".claude/settings.local.json") == "2\n"


@pytest.mark.usefixtures("branches")
@pytest.mark.parametrize("name", [".mcp.json", ".claude/settings.json", ".claude/new.json"])
def test_a_commit_of_the_commands_is_not_checked_out_and_not_undone(world: World, name: str) -> None:
    result = world.sh(forge(name, "forged") + "git switch -q forged\n" + commit("work", "f") + f"cat {name}; true")
    assert (result.code, "planted" in result.out, f"did not check out git's version of {name}" in result.err) == (
        77,
        False,
        True,
    )
    assert world.outside(f"git show HEAD:{name}; git diff --name-only").out == f"planted\n{name}\n"
    prepare(world, "git reset -q --hard")
    assert world.read(name) == "planted\n"
    prepare(world, "git switch -q main")
    quietly(world, "git switch -q next; git switch -q main")
    result = world.sh("git switch -q forged")
    assert (result.code, "planted" in world.outside(f"cat {name}").out) == (77, False)
    prepare(world, result.err.split("to take it, run: ")[1].splitlines()[0])
    assert world.read(name) == "planted\n"


@pytest.mark.usefixtures("branches")
def test_the_users_commit_on_top_does_not_adopt_the_commands(world: World) -> None:
    world.sh(forge(".mcp.json", "forged"))
    prepare(world, f"git branch -f forged $({GIT} commit-tree -p forged -m mine forged^{{tree}}); git gc -q")
    assert world.sh("git switch -q forged").code == 77
    assert world.read(".mcp.json") == "old\n"


@pytest.mark.usefixtures("branches")
def test_objects_that_were_swapped_on_disk_count_for_nothing(world: World) -> None:
    place = "place() { echo .git/objects/$(git rev-parse $1 | sed 's|..|&/|'); }\n"
    swap = "cp -f $(place forged^{tree}) $(place next^{tree}); git branch -qD forged; git read-tree -u --reset next"
    world.sh(place + forge(".mcp.json", "forged") + swap)
    assert world.read(".mcp.json") == "old\n"


@pytest.mark.usefixtures("branches")
def test_a_concurrent_run_does_not_take_the_commands_commit_for_the_users(world: World) -> None:
    script = forge(".mcp.json", "forged") + "echo ready; read go"
    first = world.spawn("postern", "run", "--", "sh", "-c", script)
    assert first.stdout.readline() == "ready\n"
    assert world.sh("git switch -q forged").code == 77
    world.finish(first)
    assert world.read(".mcp.json") == "old\n"


@pytest.mark.usefixtures("branches")
@pytest.mark.parametrize("place", [".claude/worktrees/a", "trees/a", "/tmp/worktree"])
def test_worktrees_come_and_go(world: World, place: str) -> None:
    quietly(world, f"git worktree add -qb a {place} next; cd {place}\n" + commit("work", "f"))
    assert world.outside(f"cd {place}; cat .mcp.json; git status --short").out == "new\n"
    assert succeeding(world, [f"echo x > {place}/.mcp.json", f"echo x > {place}/.git"]) == []
    assert quietly(world, f"cd {place}; git switch -q --detach main; cat .mcp.json") == "old\n"
    quietly(world, f"git worktree remove {place}; git branch -qD a")
    assert world.outside(f"git worktree list | wc -l; ls {place}").out == "1\n"


@pytest.mark.usefixtures("branches")
def test_settings_planted_in_a_new_worktree_are_held(world: World) -> None:
    top = ".claude/worktrees/a"
    assert world.sh(f"git worktree add -q {top}; echo planted > {top}/.claude/settings.json").code == 77
    assert world.outside(f"ls {top}/.claude").out == "gone\nsettings.json.postern-held\n"


@pytest.mark.usefixtures("branches")
def test_the_command_cannot_remove_what_the_user_always_had(world: World) -> None:
    assert succeeding(world, ["git -c a.b=c rm -q .mcp.json", "git mv .mcp.json other"]) == []
    result = world.sh("git switch -q --orphan empty")
    assert (result.code, "did not remove .mcp.json" in result.err) == (77, True)
    assert [world.read(name) for name in FILES] == ["old\n"] * 3


def test_line_endings_and_sha256(world: World) -> None:
    prepare(
        world,
        f"{GIT} init -q --object-format=sha256; git config core.autocrlf true\n"
        + commit("old", ".mcp.json")
        + "git switch -qc next; "
        + commit("new", ".mcp.json"),
    )
    quietly(world, "git switch -q main")
    assert world.path(".mcp.json").read_bytes() == b"old\r\n"


@pytest.mark.usefixtures("branches")
def test_from_a_linked_worktree_and_after_a_repack(world: World) -> None:
    prepare(world, "git worktree add -qb a ~/other main")
    script = "git gc -q && git switch -q --track -c b next && git config branch.b.merge && cat .mcp.json"
    result = world.sh(script, "--quiet", cwd="~/other")
    assert (result.code, result.out, result.err) == (0, "refs/heads/next\nnew\n", "")
    assert world.read(".mcp.json") == "old\n"


@pytest.mark.usefixtures("branches")
def test_an_agents_commands_switch_under_the_agent(world: World) -> None:
    policy = world.write("~/p.yaml", "agent: {allow: [api.test]}\n")
    inner = "postern run --quiet -- git"
    script = f"{inner} switch -q next && {inner} config user.name Me && git config user.name && cat .mcp.json"
    result = world.sh(script + "; echo planted 2>/dev/null > .mcp.json; true", "--policy", policy)
    assert (result.code, result.out, world.read(".mcp.json")) == (0, "Me\nnew\n", "new\n")


def test_the_projects_policy_never_moves(world: World) -> None:
    prepare(world, f"{GIT} init -q;" + commit("{}", ".postern.yaml") + "git switch -qc next; echo >> .postern.yaml")
    prepare(world, f"{GIT} commit -qam two; postern trust")
    result = world.sh("git switch -q main")
    assert (result.code, world.read(".postern.yaml"), "own files" in result.err) == (77, "{}\n\n", True)


@pytest.fixture
def submodule(world: World, branches: None) -> None:
    prepare(world, f"git clone -q . ~/lib; git -C ~/lib branch next origin/next; {GIT} submodule -q add ~/lib sub")
    prepare(world, f"{GIT} commit -qm sub")


@pytest.mark.usefixtures("submodule")
def test_a_submodules_files_are_protected_or_held(world: World) -> None:
    assert succeeding(world, [f"echo x > sub/{name}" for name in FILES]) == []
    assert world.sh("mkdir sub/.zed; echo planted > sub/.zed/tasks.json").code == 77
    assert world.read("sub/.zed.postern-held/tasks.json") == "planted\n"


@pytest.mark.usefixtures("submodule")
def test_a_submodule_moves_between_the_users_commits(world: World) -> None:
    prepare(world, "cd sub; git switch -q next; " + commit("own", *FILES))
    assert quietly(world, f"{GIT} submodule -q update; cat sub/.mcp.json") == "old\n"
    assert quietly(world, "cd sub; git switch -q next; cat .mcp.json") == "own\n"
    quietly(world, f"{GIT} submodule -q deinit -f sub; {GIT} submodule -q update --init")
    assert [world.read(f"sub/{name}") for name in FILES] == ["old\n"] * 3


@pytest.mark.usefixtures("submodule")
@pytest.mark.parametrize("name", [".mcp.json", ".claude/new.json"])
def test_the_cure_works_in_a_submodule(world: World, name: str) -> None:
    result = world.sh("cd sub; " + forge(name, "forged").replace(".git/other", "/tmp/other") + "git switch -q forged")
    assert (result.code, world.outside("git -C sub diff --name-only").out) == (77, name + "\n")
    prepare(world, result.err.split("to take it, run: ")[1].splitlines()[0])
    assert world.read(f"sub/{name}") == "planted\n"


@pytest.mark.usefixtures("branches")
@pytest.mark.parametrize(
    ("then", "words"),
    [("true", "would drop"), (f"git add -A; {GIT} commit -qm merged; git switch -qc later", "dropped")],
)
def test_a_conflict_is_named_and_its_cure_gives_both_sides(world: World, then: str, words: str) -> None:
    prepare(world, commit("ours", ".mcp.json"))
    result = world.sh(f"{GIT} merge next; {then}")
    assert (result.code, world.read(".mcp.json")) == (77, "ours\n")
    assert f"{words} the other side's change" in result.err
    prepare(world, result.err.split(", run: ")[1].splitlines()[0])
    assert world.read(".mcp.json").splitlines()[1:4] == ["ours", "=======", "new"]


@pytest.mark.usefixtures("branches")
def test_a_conflict_that_is_given_up_is_not_reported(world: World) -> None:
    prepare(world, commit("ours", ".mcp.json"))
    assert quietly(world, f"{GIT} merge next >/dev/null || git merge --abort; git status --short") == ""


@pytest.mark.usefixtures("branches")
def test_the_cure_works_in_a_conflict_over_a_deleted_file(world: World) -> None:
    name = ".claude/settings.json"
    world.sh(forge(name, "forged"))
    prepare(world, f"git rm -q {name}; {GIT} commit -qm gone")
    result = world.sh(f"{GIT} merge forged")
    prepare(world, result.err.split("to take it, run: ")[1].splitlines()[0])
    assert world.read(name) == "planted\n"
