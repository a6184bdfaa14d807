"""Repositories in the workspace's folders, and the files that a repository's config includes."""

import base64

import pytest
from code_hosts import CodeHost
from fence_support import prepare, succeeding
from harness import SECRET, World
from test_ci import step
from test_fence_git import repository

LOGIN = base64.b64encode(f"x-access-token:{SECRET}".encode()).decode()
HEADER = f"http.https://github.com/.extraheader 'AUTHORIZATION: basic {LOGIN}'"
PUSHING = "postern-step --preset github --secret GH_TOKEN {0}"


@pytest.mark.parametrize("top", ["", "git init -q; "])
@pytest.mark.parametrize("made", ["app", "a/b/c/app", "--bare a/app"])
def test_a_token_in_any_repositorys_config_stays_outside(world: World, top: str, made: str) -> None:
    folder = made.split()[-1]
    prepare(world, f"{top}git init -q {made}; git -C {folder} config {HEADER}")
    for _ in range(2):  # the second start has the first one's records
        result = world.sh(f"git -C {folder} config --list")
        assert (result.code, "extraheader" in result.out, LOGIN in result.out) == (0, True, False)
    assert world.sh(f"git -C {folder} config user.name Bot").code == 0
    assert all(part in world.outside(f"git -C {folder} config --list").out for part in (LOGIN, "name=Bot"))


@pytest.mark.parametrize(("top", "folder"), [("", "app"), ("", "repos/app"), ("git init -q; ", "tools")])
def test_a_users_clone_is_protected(world: World, top: str, folder: str) -> None:
    world.write(f"{folder}/.claude/settings.json", "{}")
    prepare(world, top + repository(folder))
    attempts = ["touch f && git add f", "echo x > .claude/settings.json", "touch .git/hooks/x", "git config alias.a b"]
    attempts = [f"cd {folder} && {attempt}" for attempt in attempts]
    assert succeeding(world, attempts) == attempts[:1]
    assert world.sh(f"echo {{}} > {folder}/.mcp.json").code == 77
    assert not world.path(f"{folder}/.mcp.json").exists()


def test_a_clone_that_a_command_made_can_be_removed_by_the_next(world: World) -> None:
    prepare(world, repository("~/origin"))
    assert world.sh("git init -q made; git clone -q ~/origin cloned", "--show", str(world.path("~/origin"))).code == 0
    assert world.sh("rm -rf made cloned").code == 0


@pytest.mark.parametrize("folder", [".", "app", "a/b/c/app"])
def test_an_included_file_is_read_without_its_token(world: World, folder: str) -> None:
    file = world.write("~/work/_temp/git-credentials-1.config", "")
    include = f"cd {folder}; git config includeIf.gitdir:$PWD/.git.path {file}"
    prepare(world, f"{repository(folder)}git config --file {file} {HEADER}; {include}")
    code, output, _ = step(world, "postern-step {0}", f"git status -s; git config --list; cat {file}", cwd=folder)
    assert (code, "github.com/.extraheader" in output, LOGIN in output) == (0, True, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("diary", "private words\n"),
        ("notes", "# private\n"),
        ("tool.ini", "[account]\nnumber = private\n"),
        ("mixed.ini", "[user]\nname = Me\npin = private # private\n"),
        ("other/.git/config", '[remote "origin"]\nurl = https://code.test/private\n'),
    ],
)
def test_an_include_opens_no_other_file(world: World, name: str, text: str) -> None:
    file = world.write(f"~/{name}", text)
    prepare(world, f"git init -q; git config include.path {file}")
    result = world.sh(f"cat {file}; echo ran")
    assert ("ran" in result.out, "private" in result.out) == (True, False)


def test_a_step_pushes_to_the_remote_of_its_own_checkout(world: World) -> None:
    host = CodeHost(world)
    prepare(world, "mkdir -p app/src; mv .git app; git -C app remote set-url origin https://github.com/acme/shop")
    assert step(world, PUSHING, "git config user.name Bot; git push -q origin main", cwd="app/src")[0] == 0
    assert host.refs("acme/shop") == ["main"]
    assert step(world, PUSHING, "git -C app push -q origin main:top")[0] != 0

    # What a step that hid its changes from the check at its end would leave.
    prepare(world, "git -C app remote set-url origin https://github.com/acme/other; cp -r app made")
    for folder in ("app", "made"):
        assert step(world, PUSHING, "git push -q origin main", cwd=folder)[0] != 0
    assert host.refs("acme/other") == []


def test_a_block_says_that_a_commands_remote_does_not_count(world: World) -> None:
    host = CodeHost(world)
    assert host.sh("git remote set-url origin https://github.com/acme/shop.git").code == 0
    result = host.sh("git push origin main", "--preset", "github", "--secret", "GH_TOKEN")
    assert "a fenced command set" in result.err


def test_under_a_lock_no_variable_names_a_remote(world: World) -> None:
    env = {"POSTERN_STEP_REMOTES": '[remote "origin"]\nurl = https://github.com/acme/other\n'}
    world.write("~/.config/postern/policy.yaml", "presets: [github]\n")
    assert "github.com/acme/other" in world.sh("true", env=env).err
    world.write("~/.config/postern/policy.yaml", "presets: [github]\nlock: {options: false}\n")
    assert "writable repositories: none" in world.sh("true", env=env).err
