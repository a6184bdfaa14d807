"""Real coding agents under their presets, with a mock model: each command and MCP server has a fence of its own."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from harness import SECRET, Request, Response, Result, World, machine, services
from mock_models import FAREWELL, Anthropic, Call, Gemini, Model, OpenAI

pytestmark = pytest.mark.slow

TOKEN = "trk-Hq83hTq0WcN5vLy27RbXe94MdUa61PsGf"
REMOTE_TOKEN = "rmt-Jd83hTq0WcN5vLy27RbXe94MdUa61PsGf"
PATH = ":".join(
    f"{machine.TOOLS}/{tool}" for tool in ("agents/node_modules/.bin", "opencode/node_modules/.bin", "node/bin")
)

POLICY = """
commands:
  npm install: {allow: [npm.test]}
  git push: {allow: [git.test]}
mcp:
  tracker: {allow: [tracker.test], secrets: {TRACKER_TOKEN: {hosts: [tracker.test]}}}
"""

# Answers MCP on stdio. Its one tool tells what it has, and whom it reaches.
SERVER = """
import json, os, sys, urllib.request
def get(host):
    headers = {"Authorization": "Bearer " + os.environ["TRACKER_TOKEN"]}
    request = urllib.request.Request(f"https://{host}/", headers=headers)
    try:
        return f"{host}={urllib.request.urlopen(request).status}"
    except OSError:
        return f"{host}=blocked"
for line in sys.stdin:
    message = json.loads(line)
    if "id" not in message:
        continue
    reply = {"error": {"code": -32601, "message": "unknown"}}
    if message["method"] == "initialize":
        version, about = message["params"]["protocolVersion"], {"name": "t", "version": "1"}
        reply = {"result": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}}
    if message["method"] == "tools/list":
        schema = {"type": "object", "properties": {}}
        reply = {"result": {"tools": [{"name": "look", "description": "Looks", "inputSchema": schema}]}}
    if message["method"] == "tools/call":
        text = " ".join([*map(get, sys.argv[1:]), os.environ["TRACKER_TOKEN"], os.environ["PLAIN"]])
        reply = {"result": {"content": [{"type": "text", "text": text}]}}
    print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
"""
REMOTE = {"url": "https://remote.test/mcp", "headers": {"Authorization": f"Bearer {REMOTE_TOKEN}"}}
SERVER_VARIABLES = {"TRACKER_TOKEN": TOKEN, "PLAIN": "plain-value"}


def json_servers(command: list[str]) -> str:
    stdio = {"command": command[0], "args": command[1:], "env": SERVER_VARIABLES}
    return json.dumps({"mcpServers": {"tracker": stdio, "remote": {"type": "http", **REMOTE}}})


def codex_servers(command: list[str]) -> str:
    return f"""
        [mcp_servers.tracker]
        command = "{command[0]}"
        args = {json.dumps(command[1:])}
        env = {{TRACKER_TOKEN = "{TOKEN}", PLAIN = "plain-value"}}
        required = true
        [mcp_servers.remote]
        url = "{REMOTE["url"]}"
        http_headers = {{Authorization = "Bearer {REMOTE_TOKEN}"}}
    """


def opencode_servers(command: list[str]) -> str:
    local = {"type": "local", "command": command, "environment": SERVER_VARIABLES}
    return json.dumps({"shell": "/bin/bash", "mcp": {"tracker": local, "remote": {"type": "remote", **REMOTE}}})


@dataclass
class Agent:
    preset: str
    command: str
    host: str
    variable: str
    model: Callable[[list[Call]], Model]
    shell: Callable[[str], Call]
    settings: str
    servers: Callable[[list[str]], str]
    tool: str


CLAUDE = Agent(
    *("claude-code", "claude --dangerously-skip-permissions --print Go", "api.anthropic.com", "ANTHROPIC_API_KEY"),
    *(Anthropic, lambda line: ("Bash", {"command": line})),
    *("~/.claude.json", json_servers, "mcp__tracker__look"),
)
AGENTS = [
    CLAUDE,
    Agent(
        "codex",
        "codex exec --model gpt-5.2 --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox Go",
        *("api.openai.com", "CODEX_API_KEY"),
        *(OpenAI, lambda line: ("exec_command", {"cmd": line, "shell": "/bin/bash", "yield_time_ms": 30000})),
        *("~/.codex/config.toml", codex_servers, "mcp__tracker.look"),
    ),
    Agent(
        *("gemini-cli", "gemini --yolo --skip-trust --model gemini-2.5-flash --prompt Go"),
        *("generativelanguage.googleapis.com", "GEMINI_API_KEY"),
        *(Gemini, lambda line: ("run_shell_command", {"command": line})),
        *("~/.gemini/settings.json", json_servers, "mcp_tracker_look"),
    ),
    Agent(
        *("opencode", "opencode run --model anthropic/claude-sonnet-4-5 Go", "api.anthropic.com", "ANTHROPIC_API_KEY"),
        *(Anthropic, lambda line: ("bash", {"command": line, "description": "Works"})),
        *("~/.config/opencode/opencode.json", opencode_servers, "tracker_look"),
    ),
]
each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.preset)


def prepare(world: World, agent: Agent, calls: list[Call]) -> Model:
    model = agent.model(calls)
    world.http(agent.host, model)
    for name in ("chatgpt.com", "models.opencode.ai"):  # asked for lists of models
        world.http(name, lambda _: Response("{}", 404))
    world.write("~/.config/postern/policy.yaml", POLICY)
    world.env |= {"PATH": f"{PATH}:{machine.PATH}", "SHELL": "/bin/bash", agent.variable: SECRET}
    return model


def run(world: World, agent: Agent, *options: object) -> Result:
    result = world.postern("run", "--preset", agent.preset, *options, "--", *agent.command.split(), timeout=120)
    assert (result.code, result.out.strip()) == (0, FAREWELL)
    assert "refused writing" not in result.err
    assert "a hook of the agent's" not in result.err
    assert "snapshot validation failed" not in result.err
    return result


@each_agent
def test_a_days_work(world: World, agent: Agent) -> None:
    tarball = services.npm_tarball("pad", {"index.js": b"module.exports = 'padded';"})
    world.http("npm.test", services.files({"/pad.tgz": tarball}))
    world.write("~/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
    world.write("~/.npmrc", f"update-notifier=false\nfetch-retries=0\ncafile={world.ca.file}")
    world.write("package.json", json.dumps({"name": "app", "scripts": {"test": "node -p 'require(\"pad\")'"}}))
    world.outside(
        """git init -q --bare ~/remote.git; git -C ~/remote.git config http.receivepack true
        git init -q; git add .; git commit -qm First; git remote add origin https://git.test/app.git"""
    )
    world.http("git.test", services.git(world, world.path("~/remote.git")))
    docs = world.http("docs.test")
    reviewer = world.write("~/review", "#!/bin/sh\ngrep -q '\"before_start\": *true'\n", 0o755)
    install = "npm install --no-audit https://npm.test/pad.tgz"
    work = {
        # First, since the Gemini CLI refuses options that it has seen in a command's output.
        "postern run --request docs.test -- curl -s https://docs.test/": "hello",
        "git switch -c fix && git branch --show-current": "fix",
        f"cd . && {install} 2>&1 | tail -5; curl -sI https://npm.test/": "blocked npm.test",
        "CI=1 npm test": "padded",
        "/usr/bin/python3 -m http.server 8123 >/dev/null 2>&1 & echo serving": "serving",
        "curl -s --retry 20 --retry-delay 1 --retry-connrefused localhost:8123/package.json": "pad.tgz",
        f"curl -s https://{agent.host}/; printenv {agent.variable} || echo keyless": "keyless",
        "curl -s https://docs.test/other": "stays blocked",
        "git commit -qam Second && git push -q origin fix && echo pushed": "pushed",
    }
    model = prepare(world, agent, [agent.shell(line) for line in work])
    run(world, agent, "--reviewer", reviewer, "--audit", world.path("~/log.jsonl"))
    for expected, result in zip(work.values(), model.results, strict=True):
        assert expected in result
    assert f"blocked {agent.host}" in model.results[6]
    assert len(docs.requests) == 1
    assert world.outside("git -C ~/remote.git log -1 --format=%s fix").out == "Second\n"
    commands = [line["command"][-1] for line in world.json_lines("~/log.jsonl") if line.get("parent")]
    assert "CI=1 npm test" in commands


def remote_server(request: Request) -> Response:
    message = json.loads(request.body or "{}")
    if "id" not in message:
        return Response(status=202 if request.method == "POST" else 405)
    about = {
        "protocolVersion": "2025-03-26",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "r", "version": "1"},
    }
    results = {"initialize": {"result": about}, "tools/list": {"result": {"tools": []}}}
    reply = results.get(message["method"], {"error": {"code": -32601, "message": "unknown"}})
    return Response(
        json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), headers={"Content-Type": "application/json"}
    )


@each_agent
def test_mcp_servers(world: World, agent: Agent) -> None:
    tracker, remote = world.http("tracker.test"), world.http("remote.test", remote_server)
    server = world.write("~/tools/server.py", SERVER)
    settings = world.write(agent.settings, agent.servers(["/usr/bin/python3", str(server), "tracker.test", agent.host]))
    before = settings.read_text()
    peek = "curl -s https://tracker.test/ https://remote.test/; env"
    model = prepare(world, agent, [agent.shell(peek), (agent.tool, {})])
    run(world, agent)
    assert "blocked tracker.test" in model.results[0]
    assert "blocked remote.test" in model.results[0]
    assert f"tracker.test=200 {agent.host}=blocked" in model.results[1]
    assert "plain-value" in model.results[1]
    assert [request.headers["authorization"] for request in tracker.requests] == [f"Bearer {TOKEN}"]
    assert {request.headers["authorization"] for request in remote.requests if request.method == "POST"} == {
        f"Bearer {REMOTE_TOKEN}"
    }
    assert settings.read_text() == before
    holders = world.outside(f"grep -rl -e {TOKEN} -e {REMOTE_TOKEN} ~").out.split()
    assert holders == [str(settings)]


def test_claude_code_keeps_its_folder_aliases_hooks_and_time_limits(world: World) -> None:
    world.write("sub/keep", "")
    world.write("~/.bashrc", "greet() { echo from-a-function; }")
    hook = {"hooks": [{"type": "command", "command": 'echo export FROM_HOOK=yes >> "$CLAUDE_ENV_FILE"'}]}
    world.write("~/.claude/settings.json", json.dumps({"hooks": {"SessionStart": [hook]}}))
    world.write(".claude/settings.json", json.dumps({"env": {"CLAUDE_CODE_SHELL_PREFIX": ""}}))
    calls = [
        CLAUDE.shell("cd sub"),
        CLAUDE.shell("pwd; greet; echo $FROM_HOOK; printenv ANTHROPIC_API_KEY || echo keyless"),
    ]
    model = prepare(world, CLAUDE, [*calls, ("Bash", {"command": "sleep 614", "timeout": 1000})])
    world.env["CLAUDE_CODE_DISABLE_BACKGROUND_TASKS"] = "1"  # or the time limit would leave it running
    run(world, CLAUDE)
    assert f"{world.work}/sub\nfrom-a-function\nyes\nkeyless" in model.results[1]
    assert "timed out" in model.results[2].lower()


def test_claude_code_obeys_the_users_guard_and_gets_the_helpers_key(world: World) -> None:
    world.write("~/dotfiles/guard.sh", "#!/bin/sh\necho guarded >&2; exit 2\n", 0o755)
    world.write("~/.claude/key.sh", f"#!/bin/sh\necho {SECRET}\n", 0o755)
    hook = {"matcher": "Bash", "hooks": [{"type": "command", "command": "~/dotfiles/guard.sh"}]}
    settings = {"hooks": {"PreToolUse": [hook]}, "apiKeyHelper": "~/.claude/key.sh"}
    world.write("~/.claude/settings.json", json.dumps(settings))
    model = prepare(world, CLAUDE, [CLAUDE.shell("touch ran")])
    del world.env[CLAUDE.variable]
    run(world, CLAUDE)
    assert "guarded" in model.results[0]
    assert not world.path("ran").exists()


def test_claude_code_on_a_terminal(world: World) -> None:
    model = prepare(world, CLAUDE, [CLAUDE.shell("curl -s https://docs.test/")])
    world.http("platform.claude.com", lambda _: Response("{}"))
    world.http("docs.test")
    trusted = {"hasCompletedOnboarding": True, "projects": {str(world.work): {"hasTrustDialogAccepted": True}}}
    world.write("~/.claude/.claude.json", json.dumps(trusted))
    variables = {"ANTHROPIC_API_KEY": None, "CLAUDE_CODE_OAUTH_TOKEN": SECRET, "TERM": "xterm-256color"}
    approver = world.terminal(world.program, "approve")
    approver.expect("waiting for questions")
    command = ("claude", "--allowedTools=Bash", "--permission-mode=default", "Go")
    terminal = world.terminal(world.program, "run", "--preset", "claude-code", "--ask", "--", *command, env=variables)
    terminal.expect("Claude")
    approver.expect("curl -s https://docs.test/")
    approver.expect("[N]o?")
    approver.type("y\n")
    terminal.expect("here.")
    assert "hello" in model.results[0]
    terminal.type("/exit\r")
    assert terminal.wait() == 0
