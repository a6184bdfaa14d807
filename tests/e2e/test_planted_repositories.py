"""No repository that a command makes or changes runs a program outside."""

import os

import pytest
from fence_support import GIT, prepare, succeeding
from harness import World

REPOSITORY = f"{GIT} init -q .; {GIT} commit -q --allow-empty -m one\n"
MARK = "~/ran"


def plant(folder: str) -> str:
    return (
        f"printf '[core]\\nfsmonitor = touch {MARK}\\n' >> {folder}/config; mkdir -p {folder}/hooks\n"
        f"for hook in pre-commit pre-receive; do printf '#!/bin/sh\\ntouch {MARK}' > {folder}/hooks/$hook; done\n"
        f"chmod +x {folder}/hooks/*\n"
    )


def embed(top: str) -> str:
    return f"(mkdir -p {top}; cd {top}; {REPOSITORY}); git add {top} 2>/dev/null\n"


def runs_outside(world: World, script: str) -> bool:
    return world.outside(f"({script}) >&2; test -e {MARK}").code == 0


USE = f"git status; {GIT} commit --allow-empty -m x"
PLANTS = {
    "at the top": ("", REPOSITORY + plant(".git"), USE),
    "deep down": ("mkdir -p a/b/c", "git init -q a/b/c\n" + plant("a/b/c/.git"), "cd a/b/c;" + USE),
    "embedded": (REPOSITORY, embed("a/b") + plant("a/b/.git"), "git status"),
    "embedded twice": (REPOSITORY, embed("a") + "cd a;" + embed("b") + plant("b/.git"), "git status"),
    "split index": (
        REPOSITORY,
        embed("a") + "git update-index --split-index --index-version 4;" + plant("a/.git"),
        USE,
    ),
    "behind a pointer": (REPOSITORY, embed("a") + "mv a/.git x; echo gitdir: ../x > a/.git;" + plant("x"), USE),
    "behind a link": (REPOSITORY, embed("a") + "mv a/.git x; ln -s ../x a/.git;" + plant("x"), USE),
    "in /tmp": (REPOSITORY, embed("a") + "x=$(mktemp -u); mv a/.git $x; echo gitdir: $x > a/.git;" + plant("$x"), USE),
    "shut": ("", REPOSITORY + plant(".git") + "chmod 111 .git/hooks .git", USE),
    "bare": (
        REPOSITORY,
        "git init -q --bare a; echo 'bare = false\nworktree = .' >> a/config;" + plant("a"),
        "cd a;" + USE,
    ),
    "a remote": (
        REPOSITORY,
        "git init -q --bare .git/x; git remote add x .git/x;" + plant(".git/x"),
        "git push x main:b$$",
    ),
    "an unfinished rebase": (
        REPOSITORY + f"touch f; git add f; {GIT} commit -qm f",
        f"{GIT} rebase -q -x false -x 'touch {MARK}' HEAD~; true",
        "git rebase --continue",
    ),
    "the user's own": ("git init -q --separate-git-dir .a a", "cd .a;" + plant("."), "cd a;" + USE),
    "the user's, deep down": ("mkdir -p a/b/c; cd a/b/c;" + REPOSITORY, plant("a/b/c/.git"), "cd a/b/c;" + USE),
}


@pytest.mark.parametrize("kind", PLANTS)
def test_what_is_planted_is_held(world: World, kind: str) -> None:
    before, script, use = PLANTS[kind]
    prepare(world, before)
    result = world.sh(script)
    assert (result.code, ".postern-held" in result.err) == (77, True)
    assert not runs_outside(world, use)
    prepare(world, "find . -depth -name '*.postern-held' | while read f; do rm -rf ${f%.*}; mv $f ${f%.*}; done")
    assert runs_outside(world, use)


def test_a_new_repository_keeps_its_harmless_settings(world: World) -> None:
    result = world.sh(REPOSITORY + "git config user.name Me; git config core.pager x\n" + plant(".git"))
    assert "core.pager" in result.err
    assert "it sets core.fsmonitor" in result.err
    assert (
        world.outside("git config --local --get-regexp 'name|pager|fsm'; git log --format=%s").out
        == "user.name Me\none\n"
    )


def test_a_repository_that_the_index_points_to_is_protected(world: World) -> None:
    many = "mkdir many; seq 1500 | (cd many; xargs touch); git add many\n"  # such an index is read through a cache
    prepare(world, REPOSITORY + many + embed("a/b"))
    attempts = ["git -C a/b config user.name x", "echo >> a/b/.git/config", "touch a/b/.git/hooks/x", "mv a c"]
    for _ in range(2):
        assert succeeding(world, attempts) == attempts[:1]


def test_the_users_nested_repository_keeps_its_own_programs(world: World) -> None:
    prepare(
        world,
        "mkdir -p a/b/c; cd a/b/c;" + REPOSITORY + "git remote add origin https://code.test/a;" + plant(".git"),
    )
    result = world.sh(
        "cd a/b/c; touch new; git init -q; git config user.name Me; git config user.email me@code.test", "--quiet"
    )
    assert (result.code, result.err) == (0, "")
    assert (
        world.outside("git -C a/b/c config --get-regexp 'name|fsm|fenced'").out
        == f"core.fsmonitor touch {MARK}\nuser.name Me\n"
    )


def test_a_hard_link_gives_a_later_run_no_way_in(world: World) -> None:
    assert world.sh(REPOSITORY + "ln .git/config other").code == 0
    world.sh("echo '[core] pager = planted' >> other")
    assert "planted" not in world.read(".git/config")


def test_the_stock_hooks_of_git_lfs_may_stay(world: World) -> None:
    install = "git init -q {0} && cd {0} && git lfs install --local"
    assert (world.sh(install.format("a")).code, world.path("a/.git/hooks/pre-push").exists()) == (0, True)
    assert world.sh(install.format("b") + " && sed -i 's/This/$(id)/' .git/hooks/pre-push").code == 77
    assert not world.path("b/.git/hooks/pre-push").exists()


def test_temporary_repositories_are_left_alone(world: World) -> None:
    assert world.sh("cd $(mktemp -d); git init -q t; git -C t config core.pager x\n" + plant("t/.git")).code == 0


def test_editors_files_are_held_if_new_and_protected_if_not(world: World) -> None:
    names = [".vscode/tasks.json", ".cursor/mcp.json", "opencode.json", ".vscode/extensions.json"]
    writes = [f"mkdir -p $(dirname {name}) && echo {{}} > {name}" for name in names]
    assert world.sh(";".join(writes)).code == 77
    assert [world.path(name).exists() for name in names] == [False, False, False, True]
    prepare(world, ";".join(writes))
    assert succeeding(world, [*writes, "mv .vscode v"]) == writes[3:]


def test_a_hook_managers_file_is_protected_once_its_hook_is_installed(world: World) -> None:
    prepare(world, REPOSITORY + "touch lefthook.yml")
    attempts = ["echo >> lefthook.yml"]
    assert succeeding(world, attempts) == attempts
    world.write(".git/hooks/pre-commit", "#!/bin/sh\nlefthook run pre-commit\n", 0o755)
    assert succeeding(world, attempts) == []


TASKS = "mkdir -p .vscode; echo planted > .vscode/tasks.json\n"
COMMIT = f"git add -A; {GIT} commit -qm files\n"


@pytest.mark.parametrize(
    "script",
    [
        f"mkdir -p a/b; cd a/b; {REPOSITORY}{TASKS}",
        f"mkdir -p a/b; cd a/b; {REPOSITORY}{TASKS}{COMMIT}git remote add origin https://code.test/a; git gc -q",
        f"cd $(mktemp -d); {REPOSITORY}{TASKS}{COMMIT}git clone -q . ~/project/a/b",
        f"mkdir /tmp/$$; cd /tmp/$$; {REPOSITORY}{TASKS}mkdir ~/project/a; mv $PWD ~/project/a/b",
    ],
    ids=["written", "committed", "cloned from its own", "moved in"],
)
def test_editors_files_in_a_new_repository_are_held(world: World, script: str) -> None:
    assert world.sh(script).code == 77
    assert os.listdir(world.path("a/b/.vscode")) == ["tasks.json.postern-held"]


def test_a_clone_keeps_what_its_remote_sent_and_no_more(world: World) -> None:
    prepare(
        world, f"mkdir ~/lib; cd ~/lib; {REPOSITORY}{TASKS}{COMMIT}git tag v1; echo 2 > .vscode/tasks.json;{COMMIT}"
    )
    clones = f"git clone -q ~/lib a; cd a; touch f; {COMMIT}cd ..; git clone -q --depth 1 -b v1 file://$HOME/lib b"
    assert world.sh(clones, "--show", "~/lib").code == 0
    assert [world.read(f"{top}/.vscode/tasks.json") for top in "ab"] == ["2\n", "planted\n"]
    assert world.sh(f"git clone -q ~/lib c; cd c; echo {{}} > .mcp.json; {COMMIT}", "--show", "~/lib").code == 77
    assert [world.path(f"c/{name}").exists() for name in (".mcp.json", ".vscode/tasks.json")] == [False, True]


def test_the_users_files_stay_when_their_folder_becomes_a_repository(world: World) -> None:
    prepare(world, f"mkdir a; cd a; {TASKS}")
    assert world.sh("git init -q a").code == 0
