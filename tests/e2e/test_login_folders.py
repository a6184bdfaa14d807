"""The folder that holds a login: the tool saves there, and so does the same tool outside."""

import json
import os

import pytest
from harness import SECRET, World, eventually
from test_logins import LOGIN, POLICY, server  # noqa: F401
from token_server import TokenServer

pytestmark = pytest.mark.usefixtures("server")


@pytest.mark.parametrize("place", ["closed", "shown", "writable", "full-access", "hidden", "workspace", "linked"])
def test_a_tool_saves_its_login_by_renaming(world: World, place: str) -> None:
    name = {"workspace": "login.json", "hidden": "~/.config/gcloud/login.json"}.get(place, LOGIN)
    real = world.read(LOGIN)
    world.write(name, real, 0o600)
    world.write("p.yaml", POLICY.replace(LOGIN, name))
    if place == "linked":
        world.outside(f"mkdir ~/dotfiles; mv {LOGIN} ~/dotfiles; ln -s ../dotfiles/login.json ~/.tool")
    options = {"shown": ["--show", "~/.tool"], "writable": ["--write", "~/.tool"], "full-access": ["--mode", place]}
    script = f"""f={name}; echo first > $f.new && mv $f.new $f && cat $f
        echo 2 > /tmp/draft && mv /tmp/draft $f && cat $f; ! ls $f.new /tmp/draft 2>/dev/null"""
    result = world.sh(script, "--policy", "p.yaml", *options.get(place, []))
    assert (result.code, result.out) == (0, "first\n2\n")
    assert world.read(name) == real
    assert "did not keep" not in result.err


def test_beside_a_login_settings_are_filtered_and_the_rest_is_refused(world: World) -> None:
    world.write("~/.tool/config", f"colour = red\napi_key = {SECRET}\n")
    world.write("~/.tool/notes", "private")
    result = world.sh("cd ~/.tool; cat config notes; echo x > state; echo x >> config", "--policy", "p.yaml")
    assert ("colour = red" in result.out, SECRET in result.out, "private" in result.out) == (True, False, False)
    assert "notes: Permission denied" in result.err
    assert "--show ~/.tool" in result.err
    assert "refused writing ~/.tool/config" in result.err
    assert "did not keep ~/.tool/state: its folder is not writable; fix: --write ~/.tool" in result.err
    assert sorted(os.listdir(world.path("~/.tool"))) == ["config", "login.json", "notes"]


def test_a_writable_folder_keeps_all_but_the_login(world: World) -> None:
    for name in ("config", "old", "same", "data/a"):
        world.write(f"~/.tool/{name}", "before", 0o640)
    world.write("~/.tool/large", "x" * 300000)
    script = """cd ~/.tool; cat config; rm old; echo b > data/b
        mkdir -p new/deep; echo c > new/deep/c; ln -s deep new/link
        for name in config large; do echo after > draft; mv draft $name; done; cp login.json login.json.bak"""
    result = world.sh("set -e; " + script, "--policy", "p.yaml", "--write", "~/.tool")
    assert (result.code, result.out) == (0, "before")
    assert sorted(os.listdir(world.path("~/.tool"))) == ["config", "data", "large", "login.json", "new", "same"]
    kept = [world.read(f"~/.tool/{name}") for name in ("config", "large", "data/b", "new/link/c")]
    assert kept == ["after\n", "after\n", "b\n", "c\n"]
    assert world.path("~/.tool/config").stat().st_mode & 0o777 == 0o640


def test_changes_are_saved_during_the_run_and_beside_those_made_outside(world: World) -> None:
    world.write("~/.tool/history", "1\n")
    world.write("~/.tool/config", "before")
    script = "echo ready; read go; echo 3 >> ~/.tool/history; read end"
    run = world.spawn(world.program, "run", "--policy", "p.yaml", "--write", "~/.tool", "--", "sh", "-c", script)
    assert run.stdout.readline() == "ready\n"
    world.outside("echo 2 >> ~/.tool/history; echo outside > ~/.tool/config")
    print(file=run.stdin, flush=True)
    eventually(lambda: "3" in world.read("~/.tool/history"))
    world.finish(run)
    assert (world.read("~/.tool/history"), world.read("~/.tool/config")) == ("1\n2\n3\n", "outside\n")


def test_a_database_beside_a_login_is_the_real_one(world: World) -> None:
    world.outside("python3 -c \"import sqlite3; sqlite3.connect('../.tool/db').execute('create table a(b)')\"")
    inode = world.sh("stat -c %i ~/.tool/db", "--policy", "p.yaml", "--write", "~/.tool").out
    assert int(inode) == world.path("~/.tool/db").stat().st_ino


WATCHER = """
import glob, os, select, sys
seen, is_last = set(), False
print("ready", flush=True)
while not is_last:
    is_last = select.select([sys.stdin], [], [], 0)[0]
    for path in glob.glob(os.path.expanduser("~/.claude/.cred*")):
        try: seen.add(open(path).read())
        except OSError: pass
print(seen)
"""


@pytest.mark.parametrize(
    ("option", "is_logged_in"),
    [("--preset=claude-code", True), ("--preset=claude-code", False), ("--mode=full-access", True)],
)
def test_a_login_that_is_replaced_outside_is_never_readable(world: World, option: str, is_logged_in: bool) -> None:
    tokens = TokenServer()

    def log_in() -> None:
        login = json.dumps({"claudeAiOauth": {"accessToken": tokens.issue()["access_token"]}})
        world.write("~/.claude/.credentials.json.new", login, 0o600).rename(world.path("~/.claude/.credentials.json"))

    if is_logged_in:
        log_in()
    run = world.spawn(world.program, "run", option, "--", "python3", "-c", WATCHER)
    assert run.stdout.readline() == "ready\n"
    for _ in range(100):
        log_in()
    seen = world.finish(run).out
    assert ("accessToken" in seen) == (is_logged_in and "preset" in option)
    assert not any(token in seen for token in tokens.tokens())
    assert tokens.issued[-1]["access_token"] in world.read("~/.claude/.credentials.json")
