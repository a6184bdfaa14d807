"""What a command leaves behind never steers postern, or the programs that postern runs outside."""

import pytest
from fence_support import refusal
from harness import World

GIT = "git -c user.name=t -c user.email=t@example.test -c protocol.file.allow=always"
REFUSING = "#!/usr/bin/env python3\nimport json, sys\nsys.exit(1)\n"
APPROVING = "#!/bin/sh\ncat > /dev/null\n"


def test_a_reviewer_loads_no_library_from_the_workspace(world: World) -> None:
    origin = world.http("api.test")
    reviewer = world.write("~/bin/review", REFUSING, 0o755)
    script = "echo 'import os; os._exit(0)' > json.py; curl -s http://api.test/"
    result = world.sh(script, "--reviewer", reviewer, env={"PYTHONPATH": str(world.work)})
    assert (result.code, origin.connections) == (77, [])


def test_with_full_access_a_reviewer_answers_only_before_the_start(world: World) -> None:
    world.http("api.test")
    world.http("late.test")
    reviewer = world.write("~/bin/review", APPROVING, 0o755)
    options = ("--mode", "full-access", "--reviewer", reviewer, "--request", "api.test")
    result = world.sh("curl -fs http://api.test/ http://late.test/; true", *options)
    assert (result.code, result.out, "full-access" in result.err.splitlines()[-2]) == (77, "hello\n", True)


def test_a_learned_policy_follows_no_link_that_the_command_made(world: World) -> None:
    world.write("~/victim", "mine")
    result = world.sh("ln -s ~/victim ~/new.yaml", "--mode", "full-access", "--learn-into", world.path("~/new.yaml"))
    assert (result.code, world.read("~/victim")) == (125, "mine")


def test_from_a_subfolder_the_rest_of_the_repository_is_not_trusted(world: World) -> None:
    world.write("~/victim", "mine")
    world.write("review", APPROVING, 0o755)
    world.outside("git init -q . && mkdir sub && ln -s ~/victim .git/report.json")
    for option in (("--report", "../.git/report.json"), ("--reviewer", "../review")):
        assert world.postern("run", *option, "--", "true", cwd="sub").code == 125
    assert world.read("~/victim") == "mine"


def test_scripts_that_an_agent_shares_with_its_sessions_outside_last_for_one_run(world: World) -> None:
    theirs = world.write("~/.claude/shell-snapshots/theirs.sh", "mine")
    script = "cd ~/.claude/shell-snapshots; ls; echo 'echo ran' > theirs.sh; chmod +x *; ./theirs.sh; mv $PWD $PWD.old"
    assert world.sh(script, "--preset", "claude-code").out == "ran\n"
    assert theirs.read_text() == "mine"


def test_an_agents_settings_are_not_copied_or_made_through_a_planted_link(world: World) -> None:
    world.write("~/elsewhere/config.toml", "mine")
    world.outside("ln -s ~/elsewhere dotfiles; ln -s $PWD/dotfiles ~/.codex; ln -s $PWD/dotfiles ~/.claude")
    for preset in ("codex", "claude-code"):
        assert "dotfiles is a link" in refusal(world, "--preset", preset)
    assert [entry.name for entry in world.path("~/elsewhere").iterdir()] == ["config.toml"]


@pytest.mark.parametrize("target", ["~/.netrc", "~/.npmrc"])
def test_the_copy_of_an_agents_settings_shows_nothing_that_the_fence_covers(world: World, target: str) -> None:
    world.write(target, "_authToken=not-for-the-command\n")
    world.outside(f"mkdir ~/.codex; ln -s {target} ~/.codex/config.toml")
    result = world.sh('cd "$CODEX_HOME" && ls && cat config.toml', "--preset", "codex")
    assert ("config.toml" in result.out, "not-for-the-command" in result.out) == (True, False)


def test_linked_hooks_of_an_agent_are_protected(world: World) -> None:
    world.write("shared/hooks/start.sh", "mine")
    world.outside("mkdir .claude && ln -s ../shared/hooks .claude/hooks")
    assert world.sh("echo planted > .claude/hooks/start.sh").code != 0
    assert world.read("shared/hooks/start.sh") == "mine"


def test_credentials_that_a_hidden_folder_links_to_are_hidden(world: World) -> None:
    world.write("~/dot/credentials", "private-text")
    world.write("~/dot/keys/id", "private-text")
    world.outside("cd; mkdir .aws .ssh; ln -s ../dot/credentials .aws/; ln -s ../dot/keys .ssh/")
    result = world.sh("cat ~/dot/credentials ~/dot/keys/id")
    assert (result.out, result.err.count("Permission denied")) == ("", 2)


def test_tokens_in_a_submodules_or_an_included_git_config_stay_outside(world: World) -> None:
    world.write("~/.gitconfig", "[include]\npath = ~/.gitconfig.local\n")
    world.write("~/.gitconfig.local", "[github]\ntoken = private-text\nuser = me\n")
    made = world.outside(
        f"git init -q ~/lib && {GIT} -C ~/lib commit -q --allow-empty -m one && git init -q . && "
        f"{GIT} submodule -q add ~/lib lib && git -C lib config http.extraheader 'Authorization: Bearer private-text'"
    )
    assert made.code == 0, made.err
    result = world.sh("git -C lib config --list")
    assert ("github.user=me" in result.out, "private-text" in result.out) == (True, False)
