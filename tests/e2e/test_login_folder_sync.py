"""What the command and programs outside both do to the files beside a login."""

import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import SECRET, Result, World, eventually
from test_logins import LOGIN, POLICY, Client, server  # noqa: F401
from token_server import TokenServer

pytestmark = pytest.mark.usefixtures("server")


class Shell:
    """A shell in a fence, in the login's folder."""

    def __init__(self, world: World, *options: str) -> None:
        self.world = world
        words = ("run", "--policy", "p.yaml", "--write", "~/.tool", *options, "--", "sh")
        self.process = world.spawn(world.program, *words)
        self("cd ~/.tool")

    def __call__(self, script: str) -> str:
        print(f"{{ {script}; }} 2>&1; echo; echo END", file=self.process.stdin, flush=True)
        lines = []
        while (line := self.process.stdout.readline()) != "END\n":
            assert line
            lines.append(line)
        return "".join(lines)[:-1]

    def await_syncs(self) -> None:
        """The second mark is found by a sync that began after all earlier changes, and the third once that is over."""
        for _ in range(3):
            mark = f"mark{time.monotonic_ns()}"
            self(f": > {mark}")
            eventually(self.world.path(f"~/.tool/{mark}").exists)

    @contextmanager
    def between_syncs(self) -> Iterator[None]:
        self.process.send_signal(signal.SIGSTOP)
        eventually(lambda: Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(") ")[2][0] == "T")
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def end(self) -> Result:
        return self.world.finish(self.process)


def files(world: World) -> dict[str, str]:
    top = world.path("~/.tool")
    found = [path for path in top.rglob("*") if path.is_file() and not path.name.startswith(("mark", "login", ".post"))]
    return {str(path.relative_to(top)): path.read_text() for path in found}


def test_new_trees_outlast_a_kill_but_protected_names_and_locks_wait(world: World) -> None:
    world.write("p.yaml", POLICY + "files: {protect: [~/.tool/hooks, ~/.tool/deep/run.sh, ~/.tool/linked/run.sh]}\n")
    shell = Shell(world)
    shell("mkdir -p plans/a hooks deep busy.lock; ln -s plans linked; echo x | tee plans/a/b hooks/h deep/run.sh tool")
    shell.await_syncs()
    shell("chmod 700 tool; mv plans/a plans/c")
    shell.await_syncs()
    shell.process.kill()
    shell.end()
    assert files(world) == {"plans/c/b": "x\n", "tool": "x\n"}
    assert not {"hooks", "busy.lock", "linked"} & set(os.listdir(world.path("~/.tool")))
    assert os.listdir(world.path("~/.tool/plans")) == ["c"]
    assert world.path("~/.tool/tool").stat().st_mode & 0o777 == 0o700


def test_a_protected_name_is_held_at_the_end(world: World) -> None:
    world.write("p.yaml", POLICY + "files: {protect: [~/.tool/hooks]}\n")
    shell = Shell(world)
    shell("mkdir hooks; echo x > hooks/h")
    assert "held ~/.tool/hooks" in shell.end().err
    assert files(world) == {"hooks.postern-held/h": "x\n"}


def test_three_writers_share_a_new_log(world: World) -> None:
    shells = [Shell(world), Shell(world)]
    for number, shell in enumerate(shells):
        shell(f"mkdir -p logs; exec 7>> logs/new.log; echo run{number} >&7")
    world.outside("mkdir -p ~/.tool/logs; echo outside >> ~/.tool/logs/new.log")
    for shell in shells:
        eventually(lambda shell=shell: sorted(shell("cat logs/new.log").split()) == ["outside", "run0", "run1"])
    for number, shell in enumerate(shells):
        shell(f"echo late{number} >&7")
        assert "conflict" not in shell.end().err
    assert sorted(world.read("~/.tool/logs/new.log").split()) == ["late0", "late1", "outside", "run0", "run1"]


def test_a_copy_follows_the_outside_but_gains_no_credential(world: World, server: TokenServer) -> None:  # noqa: F811
    for name in ("edited", "removed", "linked", "history", "state.json", "backup"):
        world.write(f"~/.tool/{name}", "before\n")
    shell = Shell(world)
    world.write("~/.tool/unnamed-draft", "anything")
    world.outside(f"""cd ~/.tool; echo after > edited; rm removed; ln -sf ../private linked; echo closed > ../private
        echo 'API_KEY={SECRET}' >> history; cp login.json new; mv new backup
        echo '{{"refresh_token": "{server.issue()["refresh_token"]}"}}' > new; mv new state.json""")
    shell.await_syncs()
    eventually(lambda: shell("cat edited") == "after\n")
    assert (
        shell("cat history state.json backup; ls removed unnamed-draft 2>/dev/null; cat linked 2>&-") == "before\n" * 3
    )
    shell("echo more >> history; echo 1 > state.json")
    shell.await_syncs()
    shell("echo 2 > state.json")
    assert "did not get a change to ~/.tool/history" in shell.end().err
    kept = files(world)
    assert kept["history"] == f"before\nAPI_KEY={SECRET}\nmore\n"
    assert "refresh_token" in kept["state.json"]
    assert {name: text for name, text in kept.items() if "conflict" in name} == {"state.json.postern-conflict": "2\n"}


@pytest.mark.parametrize("when", ["during", "at the end"])
def test_in_a_conflict_the_outside_stays_and_the_inside_is_kept_beside_it(world: World, when: str) -> None:
    for name in ("both", "removed-inside", "removed-outside", "log"):
        world.write(f"~/.tool/{name}", "before\n")
    world.write("~/elsewhere/file", "untouched\n")
    shell = Shell(world)
    with shell.between_syncs():
        shell("echo in | tee both removed-outside new.json; rm removed-inside; echo in >> log")
        shell("mkdir linked; echo in > linked/file")
        world.outside("""cd ~/.tool; echo out | tee both removed-inside new.json; rm removed-outside; echo out >> log
            ln -s ../elsewhere linked""")
        if when == "at the end":
            print("exit", file=shell.process.stdin, flush=True)
    if when == "during":
        eventually(lambda: shell("cat both removed-inside new.json") == "out\n" * 3)
    said = shell.end().err
    assert "~/.tool/both changed outside too, so the command's version is ~/.tool/both.postern-conflict" in said
    assert "did not remove ~/.tool/removed-inside" in said
    beside = [f"{name}.postern-conflict" for name in ("both", "removed-outside", "new.json")]
    assert {name: text for name, text in files(world).items() if name != "linked/file"} == {
        **dict.fromkeys(["both", "removed-inside", "new.json"], "out\n"),
        **dict.fromkeys([*beside, "linked.postern-conflict/file"], "in\n"),
        "log": "before\nout\nin\n",
    }
    assert world.read("~/elsewhere/file") == "untouched\n"


def test_sessions_of_an_agent_keep_each_others_changes_to_its_state(world: World) -> None:
    state = "~/.claude/.claude.json"
    world.write(state, json.dumps({"starts": 1, "tip": "old", "projects": {"a": {"cost": 1}, "b": {"cost": 1}}}))
    ours = {"starts": 3, "projects": {"a": {"cost": 2}, "b": {"cost": 1}, "c": {"x": 1}}}
    theirs = {"starts": 2, "tip": "old", "projects": {"a": {"cost": 1}, "b": {"cost": 5}, "c": {"y": 1}}, "new": [1]}
    merged = {"starts": 3, "projects": {"a": {"cost": 2}, "b": {"cost": 5}, "c": {"x": 1, "y": 1}}, "new": [1]}
    shell = Shell(world, "--preset", "claude-code")
    with shell.between_syncs():
        shell(f"echo '{json.dumps(ours)}' > {state}")
        world.write(state, json.dumps(theirs))
    eventually(lambda: json.loads(shell(f"cat {state}")) == merged)
    assert "conflict" not in shell.end().err
    assert world.json(state) == merged


def test_a_fractional_expiry_is_renewed(world: World) -> None:
    world.write(LOGIN, json.dumps({**world.json(LOGIN), "expires_at": 1700000000.25}), 0o600)
    began = time.time()
    assert Client(world)("renew(), use()") == "('renewed', 'welcome')"
    assert began < world.json(LOGIN)["expires_at"] < began * 2


def test_claude_codes_routine_writes_are_quiet(world: World) -> None:
    world.write("claude", "#!/usr/bin/python3\nimport os, sys\nos.mkdir(os.path.expanduser(sys.argv[1]))\n", 0o755)
    world.outside("mkdir -p ~/.local/share")
    for name, is_named in (("~/.claude.lock", False), ("~/.local/share/applications", False), ("~/.other", True)):
        result = world.postern("run", "--", "./claude", name)
        assert (result.code, "refused writing" in result.err) == (1, is_named)
