"""Commits work, and nothing that git would later run can be planted."""

import pytest
from fence_support import GIT, as_both_users, prepare, refusal, succeeding
from harness import World

pytestmark = [as_both_users, pytest.mark.usefixtures("user")]

COMMIT = f"touch f && git add f && {GIT} commit -qm f"


def repository(path: str) -> str:
    return f"{GIT} init -q {path}; {GIT} -C {path} commit -q --allow-empty -m one\n"


def test_commits_from_the_top_and_from_a_subfolder(world: World) -> None:
    prepare(world, repository(".") + "mkdir sub")
    attempts = [COMMIT, "touch .git/hooks/pre-commit", "git config core.pager x", "mv .git g", "mv .git/hooks .git/h"]
    assert succeeding(world, attempts) == [COMMIT]
    assert succeeding(world, [COMMIT, "touch ../.git/hooks/x", "touch ../x"], cwd="sub") == [COMMIT]
    assert succeeding(world, ["touch .git/x"], "--mode", "read-only") == []
    assert succeeding(world, attempts[1:3], "--write", ".git/hooks") == attempts[1:2]
    assert succeeding(world, attempts[1:3], "--write", ".git/config") == attempts[2:3]


def test_hiding_the_home_folder_keeps_the_repository_unless_it_is_the_home_folder(world: World) -> None:
    prepare(world, repository("~") + repository(".") + "mkdir sub ~/plain; touch top ~/diary")
    attempts = [COMMIT, "cat ../top", "touch ../top", "cat ~/diary"]
    assert succeeding(world, attempts, "--hide", str(world.home), cwd="sub") == attempts[:2]
    assert succeeding(world, attempts[3:], "--hide", str(world.home), cwd="~/plain") == []


def test_a_git_folder_that_does_not_point_back_is_named_unless_it_is_writable(world: World) -> None:
    prepare(world, f"{GIT} init -q --separate-git-dir ~/apart .")
    assert "does not point back" in world.sh("true").err
    result = world.sh(COMMIT, "--write", "../apart")
    assert (result.code, "point back" in result.err) == (0, False)


def test_a_linked_worktree(world: World) -> None:
    prepare(world, repository("~/repo") + "git -C ~/repo worktree add -q ~/project")
    own = "~/repo/.git/worktrees/project"
    attempts = [COMMIT, "touch ~/repo/.git/hooks/x", "touch ~/repo/x", "echo >> .git", "rm .git"]
    attempts += [f"echo >> {own}/commondir", f"echo >> {own}/gitdir", f"mv {own} {own}2"]
    assert succeeding(world, attempts) == [COMMIT]


def test_submodules(world: World) -> None:
    prepare(world, repository("~/library") + repository(".") + f"{GIT} submodule -q add ~/library third/library")
    own = "~/project/.git/modules/third/library"
    attempts = [f"touch {own}/hooks/x", f"echo >> {own}/config", "rm ~/project/third/library/.git"]
    attempts += ["mv ~/project/third ~/project/t", "mv ~/project/.git/modules ~/project/.git/m"]
    assert succeeding(world, attempts) == []
    assert succeeding(world, [COMMIT, *attempts], cwd="third/library") == [COMMIT]


@pytest.mark.parametrize(
    "plant",
    [
        "echo gitdir: ~/other/.git > .git",
        "ln -s ~/other/.git .git",
        "mkdir g; echo gitdir: g > .git; echo $PWD/.git > g/gitdir; echo ~/other/.git > g/commondir; touch g/HEAD",
    ],
)
def test_a_planted_pointer_opens_no_other_repository(world: World, plant: str) -> None:
    prepare(world, repository("~/other") + plant)
    assert succeeding(world, ["touch ~/other/.git/x"]) == []


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_hooks_path_includes_and_linked_hooks(world: World, scope: str) -> None:
    for name in ("my hooks/pre-commit", "scripts/check", "extra.gitconfig"):
        world.write(name, "")
    prepare(
        world,
        repository(".") + f"git config {scope} core.hooksPath 'my hooks'; git config include.path ../extra.gitconfig\n"
        "ln -s ../../scripts/check .git/hooks/pre-push",
    )
    attempts = ["touch scripts/other", "touch 'my hooks/x'", "echo >> extra.gitconfig", "echo >> scripts/check"]
    assert succeeding(world, attempts) == attempts[:1]


@pytest.mark.parametrize("name", ["commondir", "hooks", "config.worktree"])
def test_new_settings_in_the_git_folder_are_held(world: World, name: str) -> None:
    prepare(world, repository(".") + "rm -r .git/hooks")
    assert world.sh(f"echo x > .git/{name}").code == 77
    assert not world.path(f".git/{name}").exists()
    assert world.read(f".git/{name}.postern-held") == "x\n"


def test_tokens_in_gits_settings_stay_outside(world: World) -> None:
    prepare(world, repository(".") + "git config http.extraHeader 'Authorization: basic private'")
    prepare(world, "git config --global url.https://x:private@code.test/.insteadOf code:")
    result = world.sh(f"{COMMIT} && git config --list; false")
    assert "url.https://code.test/.insteadof=code:" in result.out
    assert "private" not in result.out
    assert "without their credentials: ~/.gitconfig, .git/config" in result.err
    assert "--show" in refusal(world, "--write", ".git/config")


def test_a_new_repository_is_ordinary_work(world: World) -> None:
    assert world.sh(f"{GIT} init -q . && {COMMIT}").code == 0


def test_a_git_folder_that_was_shut_is_not_overlooked(world: World, user: str) -> None:
    prepare(world, repository(".") + "chmod 0 .git")
    if user == "root":
        assert succeeding(world, ["chmod 755 .git", "touch .git/hooks/x"]) == ["chmod 755 .git"]
    else:
        assert "chmod" in refusal(world)
