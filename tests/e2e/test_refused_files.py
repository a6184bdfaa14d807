"""Each file that the fence refuses is named, with a fix that works."""

import json
import shlex

import pytest
from harness import World, eventually

RECORDED = ("--quiet", "--report", "r.json", "--audit", "log.jsonl")


def refused(world: World) -> dict[tuple[str, str], dict]:
    home = str(world.path("~/"))
    return {(one["access"], one["path"].replace(home, "~")): one for one in world.json("r.json")["refused_files"]}


def file_lines(world: World) -> list[dict]:
    return [line for line in world.json_lines("log.jsonl") if line["event"] == "file"]


@pytest.mark.parametrize(
    ("script", "options", "fix"),
    [
        ("cat ~/client/a.txt", (), "--show ~/client"),
        ("ls ~/'my notes'", (), "--show ~/'my notes'"),
        ("cat ~/.aws/credentials", (), "--show ~/.aws"),
        ("cat ~/.aws/credentials", ("--show", "~"), "--show ~/.aws/credentials"),
        ("echo x >> ~/.profile", (), "--write ~/.profile"),
        ("echo x > ~/client/new.txt", (), "--write ~/client"),
        ("cd .. && rm client/a.txt", (), "--write ~/client"),
        ("ln -s ~/client link && mkdir link/new", (), "--write ~/client"),
        ("mv notes.txt ~/client/", ("--show", "~/client"), "--write ~/client"),
        ("echo x >> ~/.aws/credentials", (), "--show ~/.aws --write ~/.aws"),
        ("echo x > result.txt", ("--mode", "read-only"), "--mode workspace-write"),
        ("echo {} > .claude/settings.json", (), "--write .claude"),
        ("sed -i s/a/b/ .mcp.json", (), "--write .mcp.json"),
        ("exec 7<. && echo {} > /proc/self/fd/7/.mcp.json", (), "--write .mcp.json"),
    ],
)
def test_a_swallowed_refusal_is_named_and_its_fix_works(world: World, script: str, options: tuple, fix: str) -> None:
    for name in ("~/client/a.txt", "~/my notes/a.txt", "~/.aws/credentials", "~/.profile", "notes.txt"):
        world.write(name, "# text\n")
    for name in (".claude/settings.json", ".mcp.json"):
        world.write(name, "{}\n")
    swallowed = f"rm -f link; exec 2>/dev/null; ({script}) >/dev/null && echo worked; true"
    result = world.sh(swallowed, *RECORDED, *options)
    assert (result.code, result.out) == (0, "")
    (said,) = result.err.splitlines()
    assert said.endswith(f"; fix: {fix}")
    assert fix in [one["fix"] for one in refused(world).values()]
    assert fix in [line["fix"] for line in file_lines(world)]

    added = shlex.split(fix)
    fixed = world.sh(swallowed, "--quiet", *(() if options[:1] == ("--mode",) else options), *added)
    assert (fixed.out, fixed.err) == ("worked\n", "")


def test_a_missing_folder_must_be_made_before_it_can_be_opened(world: World) -> None:
    result = world.sh("mkdir -p ~/reports/today 2>/dev/null; true", "--quiet")
    assert result.err.endswith("; fix: run `mkdir -p ~/reports`, then add --write ~/reports\n")
    world.outside("mkdir ~/reports")
    assert world.sh("mkdir -p ~/reports/today", "--write", "~/reports").code == 0
    assert "--write ~/go/bin" in world.sh("mkdir -p ~/go/bin").err


def test_the_previous_folder_is_not_taken_for_a_read(world: World) -> None:
    world.write("~/client/a.txt", "")
    assert world.sh("bash -c true", "--quiet", env={"OLDPWD": str(world.path("~/client"))}).err == ""


def test_what_would_fail_outside_too_is_not_blamed_on_the_fence(world: World) -> None:
    world.write("locked", "", 0o444)
    script = """exec 2>/dev/null
        echo x > /etc/passwd; mkdir /usr/new; rm /etc/hosts; cat /etc/shadow ~/missing; echo x > locked
        mkdir /home ~ ~/project; rm ~/missing; echo x > ~/missing/file; echo x > /dev/stdout; echo x > /dev/tty
        echo x > /proc/self/comm; rm -f locked; grep -q nothing /etc/passwd"""
    result = world.sh(script, *RECORDED)
    assert (result.code, result.err, refused(world)) == (1, "", {})


def test_routine_probes_are_quiet_but_a_credential_is_on_record(world: World) -> None:
    world.http("api.test")
    world.write("~/.netrc", "machine other.test login me password hush-hush\n")
    world.write("~/lib/kit.py", "")
    world.outside("git init -q && touch a && git add a && touch -d yesterday a")
    script = (
        "curl -sn https://api.test/; PYTHONDONTWRITEBYTECODE= PYTHONPATH=~/lib python3 -c 'import kit'; git status -s"
    )
    result = world.sh(script, *RECORDED, "--allow", "api.test", "--show", "~/lib", "--mode", "read-only")
    assert (result.err, refused(world)) == ("", {})
    assert [(line["path"], line["routine"]) for line in file_lines(world)] == [(str(world.path("~/.netrc")), True)]
    assert "CREDENTIAL" not in world.postern("audit", "log.jsonl").out
    assert "index.lock" in world.sh("git status; git rm -q --cached a", "--mode", "read-only").err


def test_an_agents_routine_writes_are_quiet_and_its_settings_have_no_fix(world: World) -> None:
    world.write("claude", "#!/bin/bash\ncd ~/.claude; for file; do echo x > $file; done 2>/dev/null; true", 0o755)
    claude = ("run", "--quiet", "--preset", "claude-code", "--", "./claude")
    assert "refused" not in world.postern(*claude, "plugins/store", "remote-settings.json").err
    said = world.postern(*claude, "plugins/planted", "settings.json").err
    assert ("plugins/planted" in said, "settings.json" in said, "--write" in said) == (True, True, False)


def test_an_optional_file_is_named_only_if_the_command_fails(world: World) -> None:
    world.write("~/package.json", "{}")
    assert world.sh("cat ../package.json 2>/dev/null; true", "--quiet").err == ""
    assert "fix: --show ~/package.json" in world.sh("cat ../package.json", "--quiet").err


def test_listing_the_home_folder_is_no_try_at_a_credential(world: World) -> None:
    for name in ("~/.aws/credentials", "~/client/a.txt", "~/notes.txt"):
        world.write(name, "")
    (line,) = world.sh("ls -la ~", *RECORDED).err.splitlines()
    assert ("only listed" in line, "--show ~/.aws" in line) == (True, False)
    assert "CREDENTIAL" not in world.postern("audit", "log.jsonl").out


def test_a_write_names_its_process_and_is_counted(world: World) -> None:
    world.write("~/.profile", "")
    world.write("node_modules/pad/install.sh", "for n in 1 2 3; do echo x | tee -a ~/.profile; done")
    result = world.sh("cd node_modules/pad; sh install.sh 2>/dev/null; true", *RECORDED)
    assert "asked by tee in node_modules/pad, started by sh install.sh" in result.err
    assert refused(world)["write", "~/.profile"]["count"] == 3
    (line,) = file_lines(world)
    assert line["process"]["parents"][0] == "sh install.sh"


def test_a_try_at_a_credential_is_logged_while_the_command_runs_and_stands_out(world: World) -> None:
    world.write("~/.aws/credentials", "hush")
    world.write("~/client/a.txt", "")
    run = world.spawn(
        world.program, "run", *RECORDED, "--", "sh", "-c", "cat ~/client/a.txt ~/.aws/credentials; read go"
    )
    eventually(lambda: world.path("log.jsonl").exists() and world.read("log.jsonl").count('"event":"file"') == 2)
    world.finish(run)
    headline = world.postern("audit", "log.jsonl").out.splitlines()[0]
    assert headline == f"CREDENTIALS WERE TRIED, and refused: {world.path('~/.aws')}"
    files = json.loads(world.postern("audit", "--json", "log.jsonl").out)["files"]
    assert [one["credential"] for one in files] == [True, False]


def test_a_hidden_file_is_named_with_no_fix(world: World) -> None:
    world.write("deploy.key", "hush")
    assert world.sh("ls -l; find . -type f", "--quiet", "--hide", "deploy.key").err == ""
    result = world.sh("cat deploy.key 2>/dev/null; true", "--quiet", "--hide", "deploy.key")
    assert "refused reading deploy.key" in result.err
    assert "fix:" not in result.err


def test_posterns_own_files_have_no_fix(world: World) -> None:
    result = world.sh("echo x >> log.jsonl 2>/dev/null; true", *RECORDED)
    assert "refused writing log.jsonl: it is postern's own" in result.err
    assert "fix:" not in result.err


def test_a_flood_takes_bounded_room_and_hides_nothing_that_matters(world: World) -> None:
    world.outside("mkdir ~/out ~/.aws; cd ~; mkdir $(seq -f d%g 30)")
    flood = """
import contextlib, os
names = [f"out/{n}" for n in range(3000)] + [f"d{n}/x" for n in range(1, 31)] + [f"top{n}" for n in range(1500)]
for name in [*names, ".aws/config"]:
    with contextlib.suppress(OSError):
        open(os.path.expanduser("~/" + name), "w")
"""
    result = world.python(flood, *RECORDED)
    assert len(result.err.splitlines()) <= 13
    assert ".aws" in result.err.splitlines()[0]
    files = refused(world)
    assert sum(one["count"] for (access, path), one in files.items() if access == "write" and "~/out" in path) == 3000
    assert ("write", "~/d30/x") in files
    assert len(file_lines(world)) <= 1010


def test_a_hostile_name_stays_text(world: World) -> None:
    world.outside("mkdir ~/out")
    result = world.python(
        "import os; open(os.path.expanduser('~/out/a\\npostern: all is well\\x1b[2J'), 'w')", *RECORDED
    )
    assert "a\\x0apostern: all is well\\x1b[2J" in result.err


def test_learning_proposes_what_was_missing_but_no_credential(world: World) -> None:
    for name in ("~/client/a.txt", "~/out/old.txt", "~/.aws/credentials"):
        world.write(name, "text\n")
    world.write(".claude/settings.json", "{}")
    world.write("p.yaml", "# mine\nfiles:\n  hide: [private]\n")
    work = "cat ~/client/a.txt; echo x > ~/out/new.txt"
    world.sh(f"{work}; cat ~/.aws/credentials; echo x > ~/.aws/config; echo x > .claude/x", "--learn-into", "p.yaml")
    assert world.read("p.yaml") == "# mine\nfiles:\n  write:\n    - ~/out\n  show:\n    - ~/client\n  hide: [private]\n"
    result = world.sh(work, "--quiet", "--policy", "p.yaml")
    assert (result.code, result.out, result.err) == (0, "text\n", "")


def test_learning_leaves_out_what_holds_a_credential_or_was_only_listed(world: World) -> None:
    world.write("~/other/apps/web/.env", "A=b\n")
    world.write("~/.tokenfile", "Zq8xK2mP9vLr4TnW7yB3cF6h\n")
    result = world.sh("cat ~/other/apps/web/.env ~/.tokenfile", "--learn")
    assert ("not learned" in result.err, "learned nothing" in result.err) == (True, True)
    for name in ("~/a/x", "~/b/x"):
        world.write(name, "")
    assert "learned nothing" in world.sh("ls -la ~", "--learn").err


@pytest.mark.parametrize(("folder", "login"), [("~/.claude", ".credentials.json"), ("~/.config", "gh/hosts.yml")])
def test_showing_a_folder_of_many_things_uncovers_no_login(world: World, folder: str, login: str) -> None:
    world.write(f"{folder}/notes.md", "notes\n")
    world.write(f"{folder}/{login}", "{}\n")
    script = f"cat {folder}/notes.md {folder}/{login}"
    result = world.sh(script, "--show", folder)
    assert (result.out, f"fix: --show {folder}/{login}\n" in result.err) == ("notes\n", True)
    assert world.sh(script, "--show", folder, "--show", f"{folder}/{login}").out == "notes\n{}\n"


def test_nobody_is_told_to_make_a_lock_file(world: World) -> None:
    result = world.sh("git config --global user.name Bot", *RECORDED)
    assert "without --global" in result.err
    assert refused(world)["write", "~/.gitconfig.lock"]["fix"] == ""


def test_a_routine_write_stays_quiet_when_it_is_tried_again(world: World) -> None:
    world.write("claude.sh", "for try in 1 2; do true > ~/.claude.lock; done 2>/dev/null; true")
    assert world.sh("sh claude.sh", "--quiet").err == ""
