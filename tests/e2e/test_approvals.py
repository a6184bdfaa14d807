"""Approvals: by a reviewer, on the terminal, and with `postern approve`."""

import fcntl
import signal
import struct
import termios
from pathlib import Path

import pytest
from harness import SECRET, Terminal, World, eventually, live_processes

GET = "curl -s https://api.test/"
EXAMPLE_REVIEWER = (Path(__file__).parents[2] / "configs/reviewers/by_list.py").read_bytes()


def reviewer(world: World, then: str) -> tuple[str, Path]:
    return "--reviewer", world.write("~/review", f"#!/bin/sh\ncat >> ~/asked\n{then}\n", 0o755)


def asking(world: World, script: str, *options: str) -> Terminal:
    return world.terminal(world.program, "run", "--quiet", "--ask", *options, "--", "sh", "-c", script)


def answers(world: World) -> list[tuple[str, str]]:
    return [(line["answer"], line["by"]) for line in world.json_lines("log.jsonl") if line["event"] == "approval"]


def test_a_reviewer_is_asked_once_for_a_host_and_sees_no_secret(world: World) -> None:
    world.http("api.test")
    script = f"{GET} & {GET} & wait; curl -s http://api.test/ # {SECRET}"
    options = (*reviewer(world, "sleep 0.2"), "--secret", "KEY=other.test", "--audit", "log.jsonl")
    result = world.sh(script, *options, env={"KEY": SECRET})
    assert (result.code, result.out) == (0, "hello\n" * 3)
    (question,) = world.json_lines("~/asked")
    wanted = {"cwd": str(world.work), "hosts": ["api.test"], "write": [], "unconfined": False}
    assert wanted.items() <= question.items()
    assert question["command"][:2] == ["sh", "-c"]
    assert SECRET not in world.read("~/asked")
    assert answers(world) == [("run", "reviewer")]


@pytest.mark.parametrize(("behaviour", "said"), [("echo not today; exit 1", "not today"), ("kill -KILL $$", "said no")])
def test_anything_but_exit_0_is_a_no_for_the_whole_run(world: World, behaviour: str, said: str) -> None:
    api = world.http("api.test")
    result = world.sh(f"{GET}; {GET}; true", *reviewer(world, behaviour))
    assert (result.code, result.out, api.connections) == (77, "", [])
    assert "api.test:443 2 times (not-approved)" in result.err
    assert said in result.err
    assert len(world.json_lines("~/asked")) == 1


def test_a_silent_reviewer_is_ended_and_not_asked_again(world: World) -> None:
    api = world.http("api.test")
    options = (*reviewer(world, "sleep 602"), "--answer-within", "1", "--audit", "log.jsonl")
    result = world.sh(f"{GET}; {GET}; true", *options)
    assert (result.code, api.connections, answers(world)) == (77, [], [("no", "nobody")])
    assert "no answer in 1 s" in result.err
    eventually(lambda: not live_processes("sleep 602"))


def test_a_reviewer_saved_with_crlf_is_a_no_that_names_the_cause(world: World) -> None:
    result = world.sh(f"{GET}; true", "--reviewer", world.write("~/review", b"#!/bin/sh\r\n", 0o755))
    assert (result.code, "CRLF" in result.err) == (77, True)


def test_an_open_question_holds_up_neither_other_hosts_nor_the_end(world: World) -> None:
    world.http("cdn.test")
    script = f"{GET} & until test -s ~/asked; do sleep 0.02; done; curl -s https://cdn.test/"
    result = world.sh(
        script, *reviewer(world, "sleep 602"), "--allow", "cdn.test", "--answer-within", "600", "--show", ".."
    )
    assert (result.code, result.out) == (77, "hello\n")
    assert "the command ended before there was an answer" in result.err


def test_nobody_is_asked_about_a_denied_host_and_no_yes_opens_a_private_address(world: World) -> None:
    inner = world.http("inner.test", at="private")
    result = world.sh("curl -s https://ads.test/ https://inner.test/", *reviewer(world, ""), "--deny", "ads.test")
    assert [question["hosts"] for question in world.json_lines("~/asked")] == [["inner.test"]]
    assert inner.connections == []
    assert "private-address" in result.err


def test_a_reviewer_that_the_command_could_replace_is_refused(world: World) -> None:
    world.write("review", "#!/bin/sh\n", 0o755)
    for name in ("./review", "review", "/no/such/reviewer"):
        result = world.postern("run", "--reviewer", name, "--", "echo", "ran", env={"PATH": f"{world.work}:/usr/bin"})
        assert (result.code, result.out) == (125, "")
        assert "reviewer" in result.err


def test_requests_are_one_question_and_last_for_one_command(world: World) -> None:
    world.http("api.test")
    folder = world.write("~/out/keep", "").parent
    script = f"{GET} && touch {folder}/new"
    assert world.sh(script, "--request", "api.test", "--request-write", folder, *reviewer(world, "")).code == 0
    (question,) = world.json_lines("~/asked")
    assert (question["hosts"], question["write"]) == (["api.test"], [str(folder)])
    assert world.sh(f"{GET} || touch {folder}/again").code != 0


@pytest.mark.parametrize("wish", [["--request", "api.test"], ["--request-write", "~/new"], ["--unconfined"]])
def test_without_a_yes_a_request_does_not_start(world: World, wish: list[str]) -> None:
    for approver in ((), reviewer(world, "exit 1")):
        result = world.postern("run", *wish, *approver, "--audit", "log.jsonl", "--", "echo", "ran")
        assert (result.code, result.out) == (125, "")
        assert "not-approved" in result.err
    assert answers(world) == [("no", "nobody"), ("no", "reviewer")]
    assert not world.path("~/new").exists()


def test_a_request_for_what_is_allowed_already_needs_no_yes(world: World) -> None:
    assert world.sh("true", "--allow", "*.api.test", "--request", "a.api.test").code == 0
    assert world.postern("run", "--allow", "a.api.test", "--request", "*.api.test", "--", "true").code == 125


def test_an_unconfined_command_has_no_fence_and_says_so(world: World) -> None:
    world.http("api.test")
    options = ("--unconfined", "--quiet", "--audit", "log.jsonl", *reviewer(world, ""))
    result = world.sh(f"{GET}; touch ~/outside; exit 3", *options)
    assert (result.code, result.out, world.path("~/outside").exists()) == (3, "hello\n", True)
    assert "unconfined" in result.err
    assert [line["event"] for line in world.json_lines("log.jsonl")] == ["start", "approval", "fence", "end"]


def test_the_example_reviewer_approves_its_list_only(world: World) -> None:
    world.http("*.docs.test")
    world.write("~/.config/postern/reviewer-hosts.txt", "\ufeff*.Docs.test  # manuals\r\n".encode())
    options = ("--reviewer", world.write("~/by_list.py", EXAMPLE_REVIEWER, 0o755))
    result = world.sh("curl -s https://a.docs.test/ https://evil.test/", *options)
    assert result.out == "hello\n"
    assert "not on the reviewer's list: evil.test" in result.err
    for wish in (["--unconfined"], ["--request", "evil.test/a.docs.test"]):
        assert world.postern("run", *wish, *options, "--", "true").code == 125


def test_once_asks_again_and_yes_lasts_for_the_run(world: World) -> None:
    world.http("api.test")
    terminal = asking(world, f"{GET}; {GET}; {GET}", "--audit", "log.jsonl")
    for answer in ("o\n", "y\n"):
        terminal.expect("wants to reach api.test")
        terminal.expect("?")
        terminal.type(answer)
    assert terminal.wait() == 0
    assert terminal.screen.count("hello") == 3
    assert answers(world) == [("once", "terminal"), ("run", "terminal")]


def test_always_is_saved_to_the_users_policy(world: World) -> None:
    world.http("api.test")
    terminal = asking(world, GET)
    terminal.expect("[N]o?")
    terminal.type("a\n")
    assert terminal.wait() == 0
    assert "api.test" in world.read("~/.config/postern/policy.yaml")
    assert world.sh(GET).out == "hello\n"


@pytest.mark.parametrize(("keys", "code"), [("n\n", 77), ("\n", 77), ("y\x04", 77), ("y\x03", -signal.SIGINT)])
def test_other_keys_are_a_no(world: World, keys: str, code: int) -> None:
    api = world.http("api.test")
    terminal = asking(world, GET + ("; true" if code == 77 else "; while :; do sleep 0.1; done"))
    terminal.expect("[N]o?")
    terminal.type(keys)
    assert (terminal.wait(), api.connections) == (code, [])


def test_the_command_neither_reads_the_answer_nor_writes_over_the_question(world: World) -> None:
    world.http("api.test")
    noise = "until test -e asked; do sleep 0.02; done; echo noi''se > /dev/tty; echo y > /dev/tty; touch wrote"
    terminal = asking(world, f"({noise}) & {GET} & read line; wait; echo read-$line")
    terminal.expect("[N]o?")
    world.write("asked", "")
    eventually(world.path("wrote").exists)
    terminal.type("yes\n")
    assert "yes" in terminal.expect("noise")
    terminal.expect("hello")
    terminal.type("later\n")
    terminal.expect("read-later")


def test_what_was_typed_before_a_question_does_not_answer_it(world: World) -> None:
    api = world.http("api.test")
    terminal = asking(world, f"echo ready; until test -e go; do sleep 0.02; done; {GET}; true", "--answer-within", "1")
    terminal.expect("ready")
    terminal.type("y\n")
    terminal.expect("y")
    world.write("go", "")
    assert (terminal.wait(), api.connections) == (77, [])
    assert "no answer in 1 s" in terminal.screen


def test_a_question_shows_the_command_as_text(world: World) -> None:
    terminal = asking(world, "true # \x1b[2K\rpostern: wants nothing", "--request", "api.test")
    shown = terminal.expect("[N]o?")
    assert "\\x1b[2K\\x0dpostern: wants nothing" in shown
    terminal.type("y\n")
    assert terminal.wait() == 0


def test_ctrl_c_at_a_request_ends_postern_and_leaves_the_terminal_as_it_was(world: World) -> None:
    terminal = asking(world, "touch ran", "--request", "api.test")
    terminal.expect("[N]o?")
    assert termios.tcgetattr(terminal.fd)[3] & termios.ISIG
    terminal.type("\x03")
    assert (terminal.wait(), world.path("ran").exists()) == (-signal.SIGINT, False)


def test_the_relayed_terminal_resizes_suspends_and_is_given_back(world: World) -> None:
    resized = "until stty size | grep '31 97'; do sleep 0.02; done"
    world.write("job.sh", f"echo ready-$((1 + 1)); read x; {resized}; echo got-$x; stty raw -echo")
    shell = world.terminal("bash", "--norc", "--noediting", "-i", env={"PS1": "prompt> "})
    shell.expect("prompt> ")
    settings = termios.tcgetattr(shell.fd)
    shell.type("postern run --ask -- sh job.sh\n")
    shell.expect("ready-2")
    shell.type("\x1a")
    shell.expect("Stopped")
    shell.expect("prompt> ")
    shell.type("fg\n")
    eventually(lambda: termios.tcgetattr(shell.fd) != settings)
    fcntl.ioctl(shell.fd, termios.TIOCSWINSZ, struct.pack("HHHH", 31, 97, 0, 0))
    shell.type("word\r")
    shell.expect("31 97")
    shell.expect("got-word")
    shell.expect("prompt> ")
    assert termios.tcgetattr(shell.fd) == settings


def test_a_command_with_other_input_takes_keys_only_once_it_uses_the_terminal(world: World) -> None:
    inside = "touch up; until test -e go; do sleep 0.02; done; echo name: > /dev/tty; read x < /dev/tty; echo inside-$x"
    caller = "until test -e up; do sleep 0.02; done; echo ready; read x; echo outside-$x; touch go; wait"
    terminal = world.terminal("sh", "-c", f"postern run --ask -- sh -c '{inside}' < /dev/null & {caller}")
    for prompt, word in (("ready", "one"), ("name:", "two")):
        terminal.expect(prompt)
        terminal.type(word + "\n")
    assert terminal.wait() == 0
    assert "outside-one" in terminal.screen
    assert "inside-two" in terminal.screen


def test_approve_answers_a_run_that_has_no_terminal(world: World) -> None:
    world.http("api.test")
    run = world.spawn(world.program, "run", "--ask", "--quiet", "--audit", "log.jsonl", "--", *GET.split())
    assert "postern approve" in run.stderr.readline()
    assert "wants to reach api.test" in world.postern("approve", "--list").out
    assert world.postern("approve", stdin="y\n").code == 0
    assert world.finish(run).out == "hello\n"
    assert answers(world) == [("run", "approve")]


def test_a_full_screen_command_is_left_alone_while_approve_is_running(world: World) -> None:
    world.http("api.test")
    approver = world.terminal(world.program, "approve")
    approver.expect("waiting for questions")
    agent = asking(world, f"stty raw; {GET}")
    approver.expect("[N]o?")
    approver.type("y\n")
    assert agent.wait() == 0
    assert agent.screen == "hello\n"


def test_a_command_cannot_answer_through_approve(world: World) -> None:
    api = world.http("api.test")
    script = f"""
        {GET} & until ls ~/.local/state/postern/questions/*.question || ! kill -0 $!; do sleep 0.02; done 2>/dev/null
        echo y | postern approve
        for q in ~/.local/state/postern/questions/*.question; do ln -s y "${{q%.question}}.answer"; done; wait
    """
    result = world.sh(script, "--ask", "--mode", "full-access", "--answer-within", "1")
    assert (result.code, api.connections) == (77, [])


def test_the_question_of_a_killed_run_is_cleared_away(world: World) -> None:
    run = world.spawn(world.program, "run", "--ask", "--request", "api.test", "--", "true")
    assert "postern approve" in run.stderr.readline()
    run.kill()
    run.wait()
    listed = world.postern("approve", "--list")
    assert (listed.out, listed.err) == ("", "postern: no question is open\n")
    assert not list(world.path("~/.local/state/postern/questions").iterdir())
