"""git's harmless settings can be changed inside, and those that run a program cannot."""

import pytest
from fence_support import GIT, as_both_users, prepare, succeeding
from harness import World

REPOSITORY = f"{GIT} init -q .; {GIT} commit -q --allow-empty -m one\n"
WITH_ORIGIN = REPOSITORY + "git init -q --bare .git/up.git; git remote add origin .git/up.git\n"


def setting(world: World, key: str) -> list[str]:
    return world.outside(f"git config --get-all {key}").out.splitlines()


@as_both_users
@pytest.mark.usefixtures("user")
def test_upstreams_remotes_and_renames_are_recorded(world: World) -> None:
    prepare(world, WITH_ORIGIN + "echo '# my note' >> .git/config; git config alias.mine '!true'")
    result = world.sh(
        "set -e; git push -qu origin main; git switch -qc next --track origin/main; git branch -m renamed\n"
        "git pull -q; git branch -q gone --track origin/main; git branch -qD gone; git config user.name 'A \"B\" #1 '\n"
        "git remote add fork git@code.test:me/fork.git; git remote rename fork mine\n"
        "git remote add old https://code.test/old; git remote remove old; git config branch.main.remote",
        "--quiet",
    )
    assert (result.code, result.out, result.err) == (0, "origin\n", "")
    assert setting(world, "branch.renamed.merge") == ["refs/heads/main"]
    assert setting(world, "remote.mine.url") == ["git@code.test:me/fork.git"]
    assert setting(world, "user.name") == ['A "B" #1 ']
    text = world.read(".git/config")
    assert "# my note" in text
    assert "mine = !true" in text
    assert not any(word in text for word in ("gone", "next", "old", '"fork"'))


def test_settings_that_run_a_program_are_refused_by_name(world: World) -> None:
    prepare(world, WITH_ORIGIN + "git config core.pager less")
    before = world.read(".git/config")
    keys = ["core.fsmonitor", "core.sshCommand", "include.path", "remote.origin.uploadpack", "filter.x.clean"]
    keys += ["alias.st", "credential.helper", "core.worktree", "submodule.x.update", "url.x.insteadOf", "made.up"]
    attempts = [f"git config {key} planted" for key in keys] + ["git config --unset core.pager"]
    urls = ["ext::sh -c x", "helper::x", "helper://x", "ssh://-oProxyCommand=x/y", "ssh://a`x`b/y", "a$(x):y"]
    attempts += [f"git remote set-url origin '{url}'" for url in urls]
    attempts += ["git config branch.main.remote ext::x", "echo x > .git/config.lock; mv .git/config.lock .git/config"]
    assert succeeding(world, attempts) == []
    assert world.read(".git/config") == before
    result = world.sh("rm .git/config.lock; git config core.sshCommand x 2>/dev/null; true", "--report", "report.json")
    assert (result.code, "core.sshCommand" in result.err) == (0, True)
    assert [file["fix"] for file in world.json("report.json")["refused_files"]] == ["--write .git/config"]


def test_other_tools_keys_follow_their_branch(world: World) -> None:
    prepare(world, REPOSITORY + "git branch a; git branch b; git config branch.a.tool x; git config branch.b.tool y")
    attempts = ["git branch -m a c", "git branch -D b", "git config branch.c.tool z"]
    assert succeeding(world, attempts) == attempts[:2]
    assert world.outside("git config --get-regexp tool").out == "branch.c.tool x\n"


def test_tokens_stay_in_the_real_file_and_out_of_the_copy(world: World) -> None:
    url = "https://me:private-text-1234@code.test/a.git"
    prepare(
        world, REPOSITORY + f"git remote add origin {url}; git config http.extraHeader 'Authorization: basic private'"
    )
    result = world.sh("git config user.name Me && git remote rename origin far && git config --list")
    assert (result.code, "user.name=Me" in result.out, "private" in result.out) == (0, True, False)
    assert setting(world, "remote.far.url") == [url]
    assert setting(world, "http.extraHeader") == ["Authorization: basic private"]
    assert "private" not in world.sh("cat .git/config").out


def test_a_remote_that_the_command_set_stays_marked(world: World) -> None:
    prepare(world, REPOSITORY + "git remote add origin https://code.test/own")
    world.sh(
        "git remote add new https://code.test/new; git config --unset remote.new.fencedUrl; git config user.name x"
    )
    assert world.outside("git config --get-regexp fencedurl").out == "remote.new.fencedurl https://code.test/new\n"
    world.sh("git remote set-url origin https://code.test/other; git remote remove new")
    assert world.outside("git config --get-regexp fencedurl").out == "remote.origin.fencedurl https://code.test/other\n"
    world.sh("git init -q sub; printf '[remote \"origin\"]\\nurl = https://code.test/x' >> sub/.git/config")
    assert world.outside("git -C sub config remote.origin.fencedUrl").out == "https://code.test/x\n"


def test_submodules_are_added_updated_and_removed(world: World) -> None:
    prepare(
        world, f"mkdir lib.src; cd lib.src; touch f; {GIT} init -q; git add f; {GIT} commit -qm f; cd ..\n" + REPOSITORY
    )
    prepare(world, "git remote add origin $PWD")
    for step in ("add ./lib.src third/lib", "deinit -f third/lib", "update --init", "sync"):
        result = world.sh(f"{GIT} submodule -q {step}", "--quiet")
        assert (step, result.code, result.err) == (step, 0, "")
        assert world.path("third/lib/f").exists() == ("deinit" not in step)
    assert world.outside("git -C third/lib status --short").code == 0


def test_sparse_checkout(world: World) -> None:
    prepare(world, f"mkdir a b .claude; touch a/f b/f .claude/f; {GIT} init -q; git add -A; {GIT} commit -qm f")
    for step, listed in (("set a", "a"), ("add b", "a b"), ("disable", "a b")):
        result = world.sh(f"git sparse-checkout {step} && echo * && git status --short", "--quiet")
        assert (result.code, result.out, result.err) == (0, listed + "\n", "")
    assert world.path(".claude/f").exists()


def test_one_option_allows_every_kind_of_hook(world: World) -> None:
    prepare(world, REPOSITORY)
    husky = "mkdir -p .husky/_ && git config core.hooksPath .husky/_ && echo true > .husky/_/h"
    for install in (husky, "echo true > .git/hooks/pre-commit"):
        assert "--write .git/hooks" in world.sh(install).err
        assert world.sh(install, "--write", ".git/hooks").code == 0
    assert world.sh(husky, "--write", ".git/hooks").code == 0
    assert world.sh(f"cat .husky/_/h; {husky} && echo planted > .husky/_/h").out == "true\n"
    assert world.read(".husky/_/h") == "true\n"
    assert "--write .husky" in world.sh("touch .husky/pre-push").err
    assert world.sh("touch .husky/pre-push", "--write", ".husky").code == 0


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_an_unscoped_header_never_gains_a_host(world: World, scope: str) -> None:
    header = "extraHeader 'Authorization: basic private'"
    prepare(world, REPOSITORY + f"git remote add origin https://code.test/a; git config {scope} http.{header}")
    urls = ["https://new.test/a", "http://code.test/a", "https://code.test@new.test/a", "https://code.test:8/a"]
    attempts = [f"git remote set-url origin {url}" for url in urls]
    attempts += [f"git config {key} {urls[0]}" for key in ("remote.b.pushURL", "branch.main.remote", "submodule.c.url")]
    allowed = ["git remote add fork https://code.test/fork", "git config branch.main.remote origin"]
    assert succeeding(world, attempts + allowed) == allowed
    assert "http.extraHeader" in world.sh(attempts[0]).err
    prepare(world, f"git config {scope} --unset http.extraHeader; git config {scope} http.https://code.test/.{header}")
    assert succeeding(world, attempts[:1]) == attempts[:1]


def test_a_new_repository_does_not_get_an_unscoped_header_either(world: World) -> None:
    prepare(world, REPOSITORY + "git config --global http.extraHeader 'Authorization: basic private'")
    result = world.sh("git init -q new; echo '[remote \"a\"] url = https://new.test/a' >> new/.git/config")
    assert (result.code, "http.extraHeader" in result.err) == (77, True)
    assert "new.test" not in world.read("new/.git/config")
