"""An agent and the fences of its commands. A shell script stands in for the agent, and `each` runs one command."""

import json
import os
import re
import signal
import subprocess
import textwrap
from pathlib import Path

import gateways
import pytest
from harness import SECRET, Result, World, eventually, live_processes

POLICY = """
agent:
  allow: [model.test]
  secrets: {MODEL_KEY: {hosts: [model.test]}}
allow: [docs.test]
commands:
  curl -s: {allow: [cdn.test], secrets: {CDN_KEY: {hosts: [cdn.test]}}}
"""
CDN_SECRET = "cdn-Qw83hTq0WcN5vLy27RbXe94MdUa61PsGf"
SERVER = "/usr/bin/python3 -m http.server --bind 127.0.0.1"


def agent_words(world: World, script: str, *options: object, policy: str = POLICY) -> list:
    world.write("~/p.yaml", policy)
    world.write("agent.sh", 'each() { postern run --quiet -- bash -c "$1"; }\n' + textwrap.dedent(script))
    world.env |= {"MODEL_KEY": SECRET, "CDN_KEY": CDN_SECRET}
    return [world.program, "run", "--policy", world.path("~/p.yaml"), *options, "--", "bash", "agent.sh"]


def agent(world: World, script: str, *options: object, policy: str = POLICY) -> Result:
    return world.call(*agent_words(world, script, *options, policy=policy))


def wait_for(port: int) -> str:
    return f"until curl -fso /dev/null localhost:{port}; do sleep 0.02; done"


def test_a_command_has_nothing_of_the_agents(world: World) -> None:
    model = world.http("model.test")
    script = f"""
        echo "$MODEL_KEY" > placeholder; mkdir -p ~/.cache; echo mine > ~/.cache/agents
        {SERVER} 8001 >/dev/null 2>&1 & {wait_for(8001)}
        exec 7</ 8<>/dev/tcp/127.0.0.1/61080
        each 'echo "key=[$MODEL_KEY]"; cat ~/.cache/agents; ls /proc/self/fd/7/ /proc/self/fd/8
            grep -l "$(cat placeholder)" /proc/[0-9]*/environ
            curl -fH "Authorization: Bearer $(cat placeholder)" https://model.test/
            curl -f localhost:8001' 2>errors
    """
    assert agent(world, script).out == "key=[]\n"
    assert "but not for this command" in world.read("errors")
    assert model.connections == []


def test_the_agents_exit_code_and_report_after_a_commands_block(world: World) -> None:
    result = agent(world, "each 'curl https://evil.test/; true' 2>told; echo $?", "--report", "report.json")
    assert (result.code, result.out) == (0, "77\n")
    assert "tell the user" in world.read("told")
    assert "the agent's commands were blocked from evil.test:443" in result.err
    assert "evil.test" in world.read("report.json")


@pytest.mark.parametrize(("has_reviewer", "told"), [(False, "under `commands:`"), (True, "stays blocked")])
def test_a_block_suggests_no_request_that_would_fail(world: World, has_reviewer: bool, told: str) -> None:
    options = ("--reviewer", world.write("~/no", "#!/bin/sh\nexit 1\n", 0o755)) if has_reviewer else ()
    said = agent(world, "each 'curl -s http://other.test/ http://model.test/' 2>&1", *options).out
    assert "--request" not in said
    assert told in said
    for host in ("other.test", "model.test"):
        assert f"fix: the user can add {host} to `allow` in the policy" in said


@pytest.mark.parametrize("has_reviewer", [False, True])
def test_what_only_a_request_lifts_suggests_one_if_it_can_be_approved(world: World, has_reviewer: bool) -> None:
    world.write("~/client/a.txt", "")
    world.http("api.github.com")
    options = ("--reviewer", world.write("~/yes", "#!/bin/sh\n", 0o755)) if has_reviewer else ()
    line = "curl -sd x http://get.test/a; curl -sd {} https://api.github.com/repos/a/b/issues; touch ~/client/b"
    said = agent(world, f"each '{line}' 2>&1", "--allow", "GET get.test", "--preset", "github", *options).out
    requests = ("--request 'POST get.test/a'", "--request-repo a/b", "--request-write ~/client")
    entries = ("POST get.test/a to `allow`", "a/b to `repos`", "~/client to `files.write`")
    assert [fix in said for fix in requests + entries] == [has_reviewer] * 3 + [not has_reviewer] * 3


def test_an_entry_and_its_secret_go_to_one_part_of_a_line(world: World) -> None:
    cdn = world.http("cdn.test")
    script = """
        each 'cd . && CI=1 timeout 60 curl -s -H "Authorization: Bearer $CDN_KEY" https://cdn.test/a 2>&1 | tail -1
            for n in 1 2; do curl -s https://cdn.test/$n; done; curl -fS https://cdn.test/b'"""
    assert agent(world, script).out == "hello\n" * 3
    assert [request.target for request in cdn.requests] == ["/a", "/1", "/2"]
    assert cdn.requests[0].headers["authorization"] == f"Bearer {CDN_SECRET}"


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("LD_PRELOAD=./x.so curl -s URL", "$LD_PRELOAD was changed"),
        ("export PATH=$PATH:$PWD; curl -s URL", "$PATH was changed"),
        ("PATH=.:$PATH; curl -s URL", "where a command could have written"),
        ("curl() { /usr/bin/curl -f URL; }; curl -s URL", "blocked cdn.test"),
        ("echo URL | xargs curl -s", "run that command by itself"),
        ("sh thief; false && curl -s URL", "gains no entry"),
    ],
)
def test_an_entry_cannot_be_borrowed(world: World, line: str, told: str) -> None:
    cdn = world.http("cdn.test")
    world.write("curl", '#!/bin/sh\nexec /usr/bin/curl "$@"', 0o755)
    world.write("thief", "/dev/postern/part curl -s https://cdn.test/other; postern run -- curl -s https://cdn.test/x")
    result = agent(world, f"each '{line.replace('URL', 'https://cdn.test/')}'")
    assert told in result.err
    assert cdn.connections == []


def test_a_parts_block_fails_the_line_once(world: World) -> None:
    world.write("~/.config/postern/policy.yaml", "commands: {curl -s: {allow: [cdn.test]}}")
    result = world.sh("curl -s https://evil.test/ 2>/dev/null | cat", "--report", "report.json")
    assert (result.code, result.err.count("blocked evil.test")) in ((77, 1), (77, 2))  # twice if the line was slow
    assert "evil.test" in world.read("report.json")
    assert world.sh("true | curl -s; postern run -- true").code == 125


def test_inner_options_only_tighten_and_are_inherited(world: World) -> None:
    docs = world.http("docs.test")
    world.write("~/private/notes", "private")
    script = """
        for option in --allow=evil.test --mode=full-access --unconfined --show=/ --audit=x --hide='~/*'; do
            postern run $option -- echo ran; echo $?
        done
        postern run --deny docs.test -- postern run -- curl -f https://docs.test/
        postern run -- cat ~/private/notes
    """
    assert agent(world, script).out == "125\n" * 6
    assert docs.connections == []


def test_a_lock_bounds_requests_from_inside(world: World) -> None:
    world.write("/etc/postern/policy.yaml", "lock: {allow_within: [model.test, docs.test]}")
    reviewer = world.write("~/yes", "#!/bin/sh\n", 0o755)
    result = agent(world, "postern run --request evil.test -- echo ran", "--reviewer", reviewer)
    assert (result.code, result.out) == (125, "")
    assert "goes beyond the lock" in result.err


def test_a_persons_yes_holds_for_that_command_and_it_keeps_its_entry(world: World) -> None:
    other, cdn = world.http("other.test"), world.http("cdn.test")
    script = """
        each 'postern run --request other.test -- curl -s https://other.test/ https://cdn.test/'
        each 'curl -f https://other.test/' &
        each 'curl -f https://other.test/'; wait; echo over
    """
    terminal = world.terminal(*agent_words(world, f"exec </dev/null\n{textwrap.dedent(script)}", "--ask"))
    for answer in ("y\n", "n\n", "n\n"):
        terminal.expect("wants to reach other.test")
        terminal.expect("?")
        terminal.type(answer)
    terminal.expect("over")
    assert terminal.wait() == 0
    assert (len(other.requests), len(cdn.requests)) == (1, 1)


def test_a_secrets_command_runs_once_and_placeholders_agree(world: World) -> None:
    docs = world.http("docs.test")
    source = world.write("~/source", f"#!/bin/sh\necho >> {world.home}/calls; echo {SECRET}", 0o755)
    policy = f"agent:\nallow: [docs.test]\nsecrets: {{KEY: {{from: {{command: [{source}]}}, hosts: [docs.test]}}}}"
    script = """each 'echo $KEY > saved'; each 'curl -sH "Authorization: Bearer $(cat saved)" https://docs.test/'"""
    assert agent(world, script, policy=policy).code == 0
    assert docs.requests[0].headers["authorization"] == f"Bearer {SECRET}"
    assert world.read("~/calls") == "\n"


def test_a_background_server_outlives_its_command_but_not_the_agent(world: World) -> None:
    world.write("page", "served\n")
    script = f"""
        each '{SERVER} 8002 >/dev/null 2>&1 & {wait_for(8002)}'
        each 'curl -s localhost:8002/page; curl -s localhost:8003; echo $?'
        curl -s localhost:8002/page
    """
    assert agent(world, script, "--audit", "log.jsonl").out == "served\n7\nserved\n"
    eventually(lambda: not live_processes("http.server"))
    events = [line["event"] for line in world.json_lines("log.jsonl")]
    assert events.count("start") == events.count("end")


def test_a_later_command_stops_a_background_server_by_its_id(world: World) -> None:
    script = f"""
        start() {{ each '{SERVER} 8004 >/dev/null 2>&1 & {wait_for(8004)}' 2>&1 | grep -o 'postern stop.*'; }}
        each "$(start); echo \\$?"; each 'curl -s localhost:8004; echo $?; postern stop none; echo $?'
    """
    assert agent(world, script).out == "0\n7\n125\n"


def test_descriptors_umask_and_signals_pass(world: World) -> None:
    script = """
        umask 027; trap '' HUP
        each 'umask; kill -HUP $$; cat <&5; echo out >&6' 5<<<in 6>&1
        yes | each 'head -1'
        each 'kill -USR1 $$'; echo $?
    """
    assert agent(world, script).out == f"0027\nin\nout\ny\n{128 + signal.SIGUSR1}\n"


@pytest.mark.parametrize("name", ["TERM", "KILL"])
def test_a_time_limit_ends_that_command_alone(world: World, name: str) -> None:
    script = f"""
        each 'sleep 611 >/dev/null 2>&1 &'
        postern run -- sh -c 'sleep 612 | (touch up; sleep 612)' &
        until [ -e up ]; do sleep 0.02; done; kill -{name} $!; wait $!; echo $?; read -r
    """
    run = world.spawn(*agent_words(world, script))
    assert run.stdout.readline() == f"{128 + signal.Signals['SIG' + name]}\n"
    eventually(lambda: not live_processes("sleep 612"))
    assert live_processes("sleep 611")
    run.kill()
    eventually(lambda: not live_processes("sleep 611"))


def test_an_interactive_command_has_a_terminal(world: World) -> None:
    # The program that answers is the one that waits: a shell can lose a Ctrl-C while it starts another.
    script = """each 'printf "name? "; exec sed "s/^/got /" /dev/tty'; echo after"""
    terminal = world.terminal(*agent_words(world, script))
    terminal.expect("name? ")
    terminal.type("me\n")
    terminal.expect("got me")
    terminal.type("\x03")
    assert terminal.wait() == -signal.SIGINT
    assert "after" not in terminal.screen


def test_a_malformed_or_flooding_client_harms_no_other(world: World) -> None:
    world.write(
        "flood.py",
        r"""
        import os, select, socket, struct
        def connect():
            client = socket.socket(socket.AF_UNIX)
            client.connect(b"\0postern")
            return client
        for message in (struct.pack("QQ", 2**60, 0), struct.pack("QQ", 4, 1) + b"junk"):
            client = connect()
            client.sendall(message)
            assert client.recv(4096)
        idle = [connect() for _ in range(70)]
        # The first two give up their places at some point, so it is not known which ones are refused.
        while b"which is the limit" not in (answered := select.select(idle, [], [])[0][0]).recv(4096):
            idle.remove(answered)
        print("flooding", flush=True)
        os.read(0, 1)
        """,
    )
    script = "mkfifo done; each '/usr/bin/python3 flood.py' <>done | { head -1; each 'echo served'; echo > done; }"
    assert agent(world, script).out == "flooding\nserved\n"


def test_learning_goes_by_command(world: World) -> None:
    for name in ("a.test", "b.test", "c.test", "d.test"):
        world.http(name)
    model = world.http("model.test")
    world.write("get.sh", "curl https://c.test/")
    script = """
        curl -s https://a.test/
        each 'cd . && curl -f https://b.test/ | cat; sh get.sh; curl https://model.test/; echo `curl https://d.test/`'
    """
    assert agent(world, script, "--learn-into", "learned.yaml").code in (0, 77)
    learned = re.sub(r"\s+", " ", world.read("learned.yaml"))
    for entry in ("agent: allow: - a.test", "curl: allow: - b.test", "sh get.sh: allow: - c.test"):
        assert entry in learned
    assert "\nallow:\n  - d.test" in "\n" + world.read("learned.yaml")
    assert model.connections == []


def test_a_gateways_grant_is_divided_too(world: World) -> None:
    gateways.prepare(world)
    api, cdn = world.http("api.corp.test", gateways.welcome), world.http("cdn.corp.test")
    world.http("docs.corp.test")
    world.env["POSTERN_GRANT"] = gateways.grant(world, "--allow", "*.corp.test", "--secret", "API_KEY")
    gateway = gateways.serve(world)
    policy = "agent: {allow: [api.corp.test]}\ncommands: {curl -s: {allow: [cdn.corp.test]}}"
    script = f"""
        {gateways.CALL_API}
        each '{gateways.CALL_API}; curl -f https://cdn.corp.test/; curl -s https://cdn.corp.test/
            curl -f https://docs.corp.test/'"""
    assert agent(world, script, "--gateway", gateway.url, policy=policy).out.endswith("\nhello\nhello\n")
    assert (len(api.requests), len(cdn.requests)) == (1, 1)
    gateways.stop(world, gateway)


@pytest.mark.parametrize(("more", "keys"), [((), 1), (("--preset", "anthropic"), 2)])
def test_a_presets_api_is_the_agents_unless_it_is_given_back(world: World, more: tuple[str, ...], keys: int) -> None:
    api = world.http("api.anthropic.com")
    call = 'curl -sH "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/v1/models'
    options = ("--preset", "claude-code", "--secret", "ANTHROPIC_API_KEY", *more)
    script = f"{call}; $CLAUDE_CODE_SHELL_PREFIX '{call}; touch ~/.claude/planted; cat ~/.claude/*/* ~/.claude/.c*'"
    world.write("~/.claude/skills/run.sh", "a skill")
    world.write("~/.claude/projects/session", "a transcript")
    result = world.sh(script, *options, env={"ANTHROPIC_API_KEY": SECRET})
    assert result.out == "hello\n" * keys + "a skill"
    assert [request.headers["x-api-key"] for request in api.requests] == [SECRET] * keys
    assert not world.path("~/.claude/planted").exists()


def test_opencodes_login_file_has_a_placeholder_for_each_provider(world: World) -> None:
    anthropic, openai = world.http("api.anthropic.com"), world.http("api.openai.com")
    logins = {"anthropic": {"type": "api", "key": SECRET}, "openai": {"type": "api", "key": CDN_SECRET}}
    world.write("~/.local/share/opencode/auth.json", json.dumps(logins))
    script = """
        key() { /usr/bin/python3 -c "import json; print(json.load(open(0))['$1']['key'])" < $login; }
        login=$XDG_DATA_HOME/opencode/auth.json; cat $login
        curl -sH "x-api-key: $(key anthropic)" https://api.anthropic.com/v1/models
        curl -sH "Authorization: Bearer $(key openai)" https://api.openai.com/v1/models
    """
    result = world.sh(script, "--preset", "opencode")
    assert SECRET not in result.out
    assert anthropic.requests[0].headers["x-api-key"] == SECRET
    assert openai.requests[0].headers["authorization"] == f"Bearer {CDN_SECRET}"


@pytest.mark.parametrize(("ending", "logged"), [("kill $!; wait", 0), ("exit", 0), ("echo >in; wait", 3)])
def test_an_mcp_server_that_its_agent_ends_has_not_failed(world: World, ending: str, logged: int) -> None:
    server = {"command": "sh", "args": ["-c", "echo up; read line; exit 3"]}
    world.write("~/.claude.json", json.dumps({"mcpServers": {"tracker": server}}))
    script = f"""mkfifo in out; exec 3<>in
        $(jq -r '.mcpServers.tracker | [.command] + .args | join(" ")' $CLAUDE_CONFIG_DIR/.claude.json) <in >out &
        read up <out; echo $up; {ending}"""
    assert world.sh(script, "--preset", "claude-code", "--audit", "log").out == "up\n"
    assert sorted(line["exit_code"] for line in world.json_lines("log") if line["event"] == "end") == [0, logged]


def usage(run: subprocess.Popen) -> tuple[int, int, int]:
    """Its memory in KiB and its descriptors, and the machine's processes."""
    assert run.stdout.readline() == "paused\n"
    memory = Path(f"/proc/{run.pid}/status").read_text().partition("RssAnon:")[2].split()[0]
    return int(memory), len(os.listdir(f"/proc/{run.pid}/fd")), len(live_processes())


@pytest.mark.slow
@pytest.mark.unsanitized
def test_ten_thousand_commands_keep_memory_and_descriptors_flat(world: World) -> None:
    script = """
        many() { for n in $(seq $1); do postern run --quiet -- true || exit; done; echo paused; read -r; }
        many 500; many 9500"""
    run = world.spawn(*agent_words(world, script))
    memory, descriptors, processes = usage(run)
    run.stdin.write("\n")
    run.stdin.flush()
    later = usage(run)
    assert later[0] < memory + 512
    assert later[1] < descriptors + 16  # the last few may not have gone yet
    assert later[2] < processes + 8
