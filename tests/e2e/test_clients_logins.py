"""Real coding agents on a subscription, whose token expires before the job or in the middle of it."""

import json
import threading
import time
from typing import Any

import pytest
import test_clients_agents as models
from agent_identities import Identity
from harness import SECRET, Request, Response, World, eventually, machine
from harness.messages import Handler
from token_server import JSON, TokenServer, jwt

pytestmark = pytest.mark.slow
each_moment = pytest.mark.parametrize("when", ["start", "middle"])

PATH = f"{machine.TOOLS}/agents/node_modules/.bin:{machine.TOOLS}/node/bin:{machine.PATH}"


def guarded(server: TokenServer, model: Handler) -> Handler:
    def handle(request: Request) -> Response | None:
        if len(server.issued) == 1 and models.has_result(request):
            server.expired = True
        if request.headers["authorization"] and not server.accepts(request):
            error = {"type": "authentication_error", "code": 401, "message": "OAuth token has expired"}
            return Response(json.dumps({"type": "error", "error": error}), 401, JSON)
        return model(request)

    return handle


def expiry(server: TokenServer, when: str) -> int:
    server.expired = when == "start"
    return int(time.time() + (-60 if server.expired else 3600)) * 1000


def finishes_with_its_login_alive(world: World, server: TokenServer, preset: str, command: str, login: str) -> None:
    script = f"{command} && cat {login} >> seen.txt"
    result = world.sh(script, "--preset", preset, env={"PATH": PATH}, timeout=180)
    assert (result.code, result.out.strip()) == (0, models.FAREWELL)
    assert len(server.issued) > 1
    assert not any(token in world.read("seen.txt") + result.err for token in server.tokens())
    assert all(server.issued[-1][name] in world.read(login) for name in ("access_token", "refresh_token"))


CLAUDE = "claude --dangerously-skip-permissions --print Go"
CLAUDES_LOGIN = "~/.claude/.credentials.json"


def log_in_to_claude(world: World, when: str) -> TokenServer:
    server = TokenServer(lambda: {"scope": "user:inference user:profile"})
    world.http("platform.claude.com", server)
    tokens = server.issue()
    login = {"accessToken": tokens["access_token"], "refreshToken": tokens["refresh_token"]}
    login |= {"expiresAt": expiry(server, when), "scopes": tokens["scope"].split(), "subscriptionType": "max"}
    world.write(CLAUDES_LOGIN, json.dumps({"claudeAiOauth": login}), 0o600)
    return server


@each_moment
def test_claude_code(world: World, when: str) -> None:
    server = log_in_to_claude(world, when)
    world.http("api.anthropic.com", guarded(server, models.anthropic))
    finishes_with_its_login_alive(world, server, "claude-code", CLAUDE, CLAUDES_LOGIN)
    assert world.json(CLAUDES_LOGIN)["claudeAiOauth"]["expiresAt"] > time.time() * 1000
    assert list(world.path("~/.claude/projects").glob("*/*.jsonl"))


def start_claude(world: World) -> Any:
    script = f"{CLAUDE} < /dev/null && cat {CLAUDES_LOGIN}"
    return world.spawn(world.program, "run", "--preset", "claude-code", "--", "sh", "-c", script, env={"PATH": PATH})


def ends_well(world: World, server: TokenServer, run: Any) -> None:
    run.wait(180)
    result = world.finish(run)
    assert (result.code, result.out.splitlines()[0]) == (0, models.FAREWELL)
    assert not any(token in result.out + result.err for token in server.tokens())
    assert len(server.issued) == 2
    assert server.issued[-1]["refresh_token"] in world.read(CLAUDES_LOGIN)


def test_two_claude_codes_at_once_share_one_renewal(world: World) -> None:
    server = log_in_to_claude(world, "middle")
    both_are_working = threading.Barrier(2, timeout=150)
    model = guarded(server, models.anthropic)

    def api(request: Request) -> Response | None:
        if models.has_result(request) and len(server.issued) == 1 and not server.expired:
            both_are_working.wait()
        return model(request)

    world.http("api.anthropic.com", api)
    for run in [start_claude(world), start_claude(world)]:
        ends_well(world, server, run)


def test_claude_code_outside_renews_the_login_of_a_run(world: World) -> None:
    server = log_in_to_claude(world, "middle")
    is_working, is_renewed = threading.Event(), threading.Event()
    model = guarded(server, models.anthropic)

    def api(request: Request) -> Response | None:
        if models.has_result(request) and not is_working.is_set():
            is_working.set()
            is_renewed.wait(150)
        return model(request)

    world.http("api.anthropic.com", api)
    run = start_claude(world)
    assert is_working.wait(150)
    env = {"PATH": PATH, "NODE_EXTRA_CA_CERTS": str(world.ca.file), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
    assert world.outside(CLAUDE, env=env, timeout=150).out.strip() == models.FAREWELL
    assert len(server.issued) == 2
    is_renewed.set()
    ends_well(world, server, run)


CODEX = "codex exec --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox Go"


def serve_chatgpt(world: World, model: Handler) -> None:
    def chatgpt(request: Request) -> Response | None:
        if request.path.endswith("/accounts/check"):
            routing = {"workspace_backend_origin": "https://chatgpt.com", "account_routing_override": "NO_CONSTRAINT"}
            return Response(json.dumps({"accounts": [{"id": "workspace-1", **routing}]}), 200, JSON)
        return model(request) if "responses" in request.path else Response("{}", 404)

    world.http("chatgpt.com", chatgpt)
    settings = 'forced_chatgpt_workspace_id = "workspace-1"\n[features]\nenable_request_compression = false\n'
    world.write("~/.codex/config.toml", settings)


@each_moment
def test_codex(world: World, when: str) -> None:
    def signed() -> dict[str, Any]:
        account = {"chatgpt_account_id": "workspace-1", "chatgpt_plan_type": "plus", "chatgpt_user_id": "user-1"}
        claims = {"email": "me@example.test", "exp": int(time.time()) + 3600, "https://api.openai.com/auth": account}
        return {"id_token": jwt(claims), "access_token": jwt(claims)}

    server = TokenServer(signed)
    world.http("auth.openai.com", server)
    serve_chatgpt(world, guarded(server, models.openai))
    tokens = {name: value for name, value in server.issue().items() if name.endswith("_token")}
    expiry(server, when)
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    login = {"OPENAI_API_KEY": None, "tokens": {**tokens, "account_id": "workspace-1"}, "last_refresh": now}
    world.write("~/.codex/auth.json", json.dumps(login), 0o600)
    finishes_with_its_login_alive(world, server, "codex", CODEX, "~/.codex/auth.json")


@pytest.mark.parametrize("form", ["jwt", "record"])
def test_codex_with_only_an_agent_identity(world: World, form: str) -> None:
    identity = Identity()
    world.http("auth.openai.com", identity.register)
    serve_chatgpt(world, lambda request: models.openai(request) if identity.accepts(request) else Response("{}", 401))
    world.write("~/.codex/auth.json", identity.login(form), 0o600)
    result = world.sh(f"{CODEX} && cat ~/.codex/auth.json", "--preset", "codex", env={"PATH": PATH}, timeout=180)
    assert (result.code, result.out.splitlines()[:1]) == (0, [models.FAREWELL])
    assert not identity.shows_in(result.out + result.err)
    assert world.read("~/.codex/auth.json") == identity.login(form)


def code_assist(request: Request) -> Response:
    if request.path.endswith(":loadCodeAssist"):
        return Response(json.dumps({"currentTier": {"id": "free-tier"}, "cloudaicompanionProject": "p"}), 200, JSON)
    if not request.path.endswith("enerateContent"):
        return Response("{}", 200, JSON)
    reply = {"response": models.gemini_reply(request)}
    return models.events([reply]) if "stream" in request.path else Response(json.dumps(reply), 200, JSON)


@each_moment
def test_gemini_cli(world: World, when: str) -> None:
    server = TokenServer()
    about = Response('{"expires_in": 3600, "scope": "a", "email": "me@example.test"}', 200, JSON)
    world.http("oauth2.googleapis.com", lambda request: server(request) if request.path == "/token" else about)
    world.http("www.googleapis.com", lambda _: about)

    # It renews by the clock, five minutes early, so the middle is reached by a token that is about to expire.
    def model(request: Request) -> Response:
        if when == "middle" and len(server.issued) == 1 and "stream" in request.path:
            time.sleep(max(0, expires / 1000 - 299 - time.time()))
        return code_assist(request)

    world.http("cloudcode-pa.googleapis.com", guarded(server, model))
    tokens = server.issue()
    expires = expiry(server, when) if when == "start" else int(time.time() + 320) * 1000
    world.write("~/.gemini/oauth_creds.json", json.dumps({**tokens, "expiry_date": expires}), 0o600)
    world.write("~/.gemini/settings.json", '{"security": {"auth": {"selectedType": "oauth-personal"}}}')
    command = "gemini --yolo --skip-trust --model gemini-2.5-flash --prompt Go"
    finishes_with_its_login_alive(world, server, "gemini-cli", command, "~/.gemini/oauth_creds.json")


def test_claude_codes_second_start_asks_nothing(world: World) -> None:
    world.http("api.anthropic.com", models.anthropic)
    world.http("platform.claude.com", lambda _: Response("{}", 200, JSON))
    trusted = {"hasCompletedOnboarding": True, "projects": {str(world.work): {"hasTrustDialogAccepted": True}}}
    world.write("~/.claude/.claude.json", json.dumps(trusted))
    command = ("run", "--preset", "claude-code", "--", "claude", "--dangerously-skip-permissions", "Go")
    for is_first in (True, False):
        terminal = world.terminal(world.program, *command, env={"PATH": PATH, "ANTHROPIC_API_KEY": SECRET})
        if is_first:
            terminal.expect("recommended")

            def approves(terminal: Any = terminal) -> bool:
                terminal.type("\x1b[A\r")
                return "approved" in world.read("~/.claude/.claude.json")

            eventually(approves)
        terminal.expect("here.")
        terminal.process.terminate()
        terminal.wait()
    assert not list(world.path("~/.claude").glob("*.postern-held"))
