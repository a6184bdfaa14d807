"""Logins that are renewed during a run, and tokens that a server mints."""

import base64
import gzip
import json
import os
import subprocess
import time

import gateways
import pytest
from agent_identities import Identity
from harness import SECRET, Request, Response, World, eventually
from token_server import JSON, TokenServer, form_of, jwt

LOGIN = "~/.tool/login.json"
POLICY = """
allow: [app.test]
secrets:
  login:
    mask_file: ~/.tool/login.json
    pattern: '"(?:access|refresh|id)_?[tT]oken": *"([^"]+)"'
    hosts: [app.test]
    oauth: {token_url: "https://auth.test/token"}
"""
CLIENT_POLICY = (
    'allow: [app.test]\nsecrets: {API_KEY: {hosts: [app.test], oauth: {token_url: "https://auth.test/token"}}}'
)
CLIENT = """
import json, os, sys, urllib.error, urllib.parse, urllib.request
def call(url, body=None, **headers):
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, body and body.encode(), headers))
        return reply.read().decode() + reply.headers.get("Set-Cookie", "")
    except urllib.error.HTTPError as error:
        return f"{error.code} {error.read().decode()}".replace("\\n", " ")
def ask(more=""):
    return call("https://auth.test/token", f"grant_type=refresh_token&refresh_token={login['refresh_token']}{more}")
def renew(): login.update(json.loads(ask())); return "renewed"
def use(): return call("https://app.test/", Authorization="Bearer " + login["access_token"])
path = os.path.expanduser("~/.tool/login.json")
login = json.load(open(path))
for line in sys.stdin: print(eval(line), flush=True)
"""


class Client:
    """A run that evaluates each line that it is given."""

    def __init__(self, world: World, *wrapper: str) -> None:
        self.process = world.spawn(*wrapper, world.program, "run", "--policy", "p.yaml", "--", "python3", "-c", CLIENT)
        assert self("1") == "1"

    def send(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def answer(self) -> str:
        return self.process.stdout.readline().strip()

    def __call__(self, line: str) -> str:
        self.send(line)
        return self.answer()


@pytest.fixture
def server(world: World) -> TokenServer:
    server = TokenServer()
    world.http("auth.test", server)
    world.http("app.test", server.api)
    world.write("p.yaml", POLICY)
    world.write(LOGIN, json.dumps({**server.issue(), "expires_at": 1700000000000, "user": "me"}), 0o600)
    return server


def is_alive(world: World, server: TokenServer) -> bool:
    return all(world.json(LOGIN)[name] == server.issued[-1][name] for name in ("access_token", "refresh_token"))


def test_a_login_is_renewed_inside_and_saved_outside(world: World, server: TokenServer) -> None:
    client = Client(world)
    for _ in range(20):
        assert client("renew(), use()") == "('renewed', 'welcome')"
    client("open(path + '.new', 'w').write(json.dumps(login)), os.rename(path + '.new', path)")
    inside = client("ask(), open(path).read(), os.environ")
    assert not any(token in inside for token in [*server.tokens(), "a-real-cookie"])
    assert is_alive(world, server)
    assert world.json(LOGIN)["user"] == "me"
    assert world.json(LOGIN)["expires_at"] > time.time() * 1000
    assert world.path(LOGIN).stat().st_mode & 0o777 == 0o600
    assert os.listdir(world.path("~/.tool")) == ["login.json"]


def test_two_runs_that_renew_at_once_spend_one_token(world: World, server: TokenServer) -> None:
    clients = [Client(world), Client(world)]
    for client in clients:
        client.send("renew(), use()")
    assert [client.answer() for client in clients] == ["('renewed', 'welcome')"] * 2
    assert len(server.issued) == 2
    assert is_alive(world, server)


def test_a_login_that_is_renewed_outside_is_followed(world: World, server: TokenServer) -> None:
    client = Client(world)
    world.write("~/.tool/next", json.dumps(dict(reversed(server.issue().items())))).rename(world.path(LOGIN))
    assert client("use()") == "welcome"
    server.expired = True
    assert client("use(), renew(), use()") == "('401 expired', 'renewed', 'welcome')"
    assert is_alive(world, server)


def test_a_login_is_saved_even_if_postern_is_killed_before_the_reply(world: World, server: TokenServer) -> None:
    client = Client(world)
    server.before_reply = lambda: (client.process.kill(), client.process.wait())
    client.send("renew()")
    eventually(lambda: len(server.issued) == 2 and server.issued[-1]["refresh_token"] in world.read(LOGIN))


@pytest.mark.parametrize("cause", ["Permission denied", "No space left"])
def test_a_login_that_could_not_be_saved_is_not_spent(world: World, server: TokenServer, cause: str) -> None:
    folder, text = world.path("~/.tool"), world.read(LOGIN)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8k", "tmpfs", folder], check=True)
    try:
        world.write(LOGIN, text, 0o400 if cause == "Permission denied" else 0o600)
        assert cause in Client(world)("ask()")
        assert (len(server.issued), world.read(LOGIN)) == (1, text)
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_login_is_saved_even_if_its_reply_cannot_be_passed_on(world: World) -> None:
    server = TokenServer(lambda: {"other_token": "short"})
    world.http("auth.test", server)
    world.write("p.yaml", POLICY)
    world.write(LOGIN, json.dumps(server.issue()))
    assert Client(world)("ask()").startswith("502")
    assert (len(server.issued), is_alive(world, server)) == (2, True)


def test_a_refused_renewal_says_to_log_in_again(world: World, server: TokenServer) -> None:
    server.issue()
    client = Client(world)
    assert "invalid_grant" in client("ask()")
    assert "log in again" in world.finish(client.process).err


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (200, '{"error": "bad_refresh_token"}', "log in again"),
        (200, "error=bad_refresh_token&error_description=old", "log in again"),
        (200, '{"error": {"code": 7}}', "log in again"),
        (401, '{"error": "invalid_client"}', "check the client's id and secret"),
        (400, '{"error": "temporarily_unavailable"}', None),
    ],
)
def test_each_kind_of_refusal_gets_its_advice(world: World, status: int, body: str, advice: str | None) -> None:
    world.http("auth.test", lambda _: Response(body, status))
    world.write("p.yaml", POLICY)
    login = json.dumps({**TokenServer().issue(), "last_refresh": 1700000000})
    world.write(LOGIN, login)
    client = Client(world)
    assert client("ask()")[0] in "45"
    err = world.finish(client.process).err
    assert [each for each in ("log in again", "check the client's id and secret") if each in err] == (
        [advice] if advice else []
    )
    assert world.read(LOGIN) == login


@pytest.mark.parametrize("where", ["login", "login['client']"])
def test_a_clients_secret_need_not_be_in_the_pattern(world: World, where: str) -> None:
    server = TokenServer()
    auth = world.http("auth.test", server)
    api = world.http("app.test")
    world.write("p.yaml", POLICY)
    secret = {"client_secret": SECRET}
    world.write(LOGIN, json.dumps({**server.issue(), **(secret if where == "login" else {"client": secret})}))
    client = Client(world)
    shown = client(f"ask('&client_secret=' + {where}['client_secret']), login")
    client(f"call('https://app.test/', Authorization='Bearer ' + {where}['client_secret'])")
    assert form_of(auth.requests[0])["client_secret"] == SECRET
    assert SECRET not in shown + str(api.requests[0])


def test_the_time_from_which_a_lifetime_counts_is_renewed(world: World, server: TokenServer) -> None:
    for name in ("created_at", "issued_at"):
        tokens = server.issued[-1] if name == "created_at" else {"tokens": server.issued[-1]}
        world.write(LOGIN, json.dumps({**tokens, name: 1700000000}))
        Client(world)("login.update(login.get('tokens', {})), renew()")
        assert world.json(LOGIN)[name] > time.time() - 600


def test_only_the_logins_own_grant_goes_to_the_token_url(world: World, server: TokenServer) -> None:
    client = Client(world)
    for attempt in (
        "ask('&refresh_token=someone-elses')",
        "ask('&grant_type=password')",
        "call('https://auth.test/token', 'refresh_token=other&password=' + login['refresh_token'])",
        "call('https://auth.test/token', 'grant_type=authorization_code&refresh_token=' + login['refresh_token'])",
        "call('https://auth.test/other', 'refresh_token=' + login['refresh_token'])",
    ):
        assert client(attempt).startswith("403")
    assert len(server.issued) == 1


def test_an_id_token_keeps_its_claims(world: World, server: TokenServer) -> None:
    token = jwt({"workspace": "mine"})
    world.write(LOGIN, json.dumps({**server.issued[-1], "id_token": token}))
    shown = Client(world)("login['id_token']")
    assert (shown.split(".")[:2], shown == token) == (token.split(".")[:2], False)


@pytest.mark.parametrize(
    "how",
    [
        "-d grant_type=client_credentials -d client_secret=$API_KEY",
        """--json "{\\"grant_type\\": \\"client_credentials\\", \\"client_secret\\": \\"$API_KEY\\"}" """,
        "-u app:$API_KEY -d grant_type=client_credentials",
        "-u app:$API_KEY -G -d scope=repository:app:pull",
    ],
    ids=["form", "json", "basic", "registry"],
)
def test_a_minted_token_is_a_placeholder(world: World, server: TokenServer, how: str) -> None:
    world.write("p.yaml", CLIENT_POLICY)
    script = f"""curl -sS {how} https://auth.test/token | tee reply
        curl -sS -H "Authorization: Bearer $(cut -d'"' -f4 reply)" https://app.test/"""
    result = world.sh(script, "--policy", "p.yaml", env={"API_KEY": SECRET})
    assert result.out.endswith("welcome")
    assert not any(token in result.out for token in server.tokens())


def test_only_the_latest_minted_tokens_are_kept(world: World) -> None:
    replies = [{f"token_{n}_token": os.urandom(16).hex() for n in range(16)} for _ in range(17)]
    pending = iter(replies)
    world.http("auth.test", lambda _: Response(json.dumps(next(pending))))
    api = world.http("app.test")
    world.write("p.yaml", CLIENT_POLICY)
    script = """curl -sS -w '\\n' -d client_secret=$API_KEY 'https://auth.test/token?[1-17]' > replies
        for token in $(head -2 replies | cut -d'"' -f4)
        do curl -sS -H "Authorization: $token" https://app.test/; done"""
    world.sh(script, "--policy", "p.yaml", env={"API_KEY": SECRET})
    sent = [request.headers["authorization"] for request in api.requests]
    assert [sent[n] == replies[n]["token_0_token"] for n in (0, 1)] == [False, True]


def test_a_token_reply_is_masked_or_refused(world: World) -> None:
    token = "Qm4Xw8Lr2Zt6Bn0Kc5Vd9"
    good = json.dumps({"access_token": token})
    replies = {
        "gzip": (200, Response(gzip.compress(good.encode()), 200, {"Content-Encoding": "gzip"})),
        "escaped": (200, Response(good.replace("_", "\\u005f").replace("Q", "\\u0051"))),
        "form": (200, Response(f"access_token={token}&scope=a")),
        "error": (400, Response(good, 400)),
        "cut": (502, Response(good[:-1])),
        "unknown": (502, Response(json.dumps({"ticket": token}))),
        "short": (502, Response(json.dumps({"access_token": "abc", "note": token}))),
        "huge": (502, Response(good + " " * 2**20)),
        "bomb": (502, Response(gzip.compress(good.encode() + b" " * 2**24), 200, {"Content-Encoding": "gzip"})),
        "redirect": (502, Response("", 302, {"Location": f"https://app.test/#access_token={token}"})),
    }
    world.http("auth.test", lambda request: replies[form_of(request)["case"]][1])
    world.write("p.yaml", CLIENT_POLICY)
    curl = "curl -sSi -d case=$case -d client_secret=$API_KEY https://auth.test/token"
    script = f"for case in {' '.join(replies)}; do {curl}; echo; done"
    out = world.sh(script, "--policy", "p.yaml", env={"API_KEY": SECRET}).out
    statuses = [int(line.split()[1]) for line in out.splitlines() if line.startswith("HTTP/2")]
    assert statuses == [status for status, _ in replies.values()]
    assert token[1:] not in out


def test_a_github_apps_token(world: World) -> None:
    minted, signed = "ghs_" + "Qm4Xw8Lr2Zt6Bn0Kc5Vd9" * 2, jwt({"iss": "1"})
    api = world.http(
        "api.github.com",
        lambda _: Response(json.dumps({"token": minted}), 201, JSON) if _.method == "POST" else Response("[]"),
    )
    url = "https://api.github.com/app/installations/*/access_tokens"
    world.write("p.yaml", f'secrets: {{APP_JWT: {{hosts: [api.github.com], oauth: {{token_url: "{url}"}}}}}}')
    script = f"""app() {{ curl -sS -H "Authorization: Bearer $APP_JWT" "$@"; }}
        for path in app/installations repos/a/b/installation user; do app https://api.github.com/$path; done
        app -X POST {url.replace("*", "7")} | tee reply
        app -X DELETE https://api.github.com/app/installations/7
        for method in GET POST; do
          curl -sS -X $method -H "Authorization: Bearer $(cut -d'"' -f4 reply)" https://api.github.com/repos/a/b/issues
        done"""
    result = world.sh(script, "--policy", "p.yaml", "--preset", "github", env={"APP_JWT": signed})
    assert (minted in result.out, signed in result.out, "outside-repository" in result.out) == (False, False, True)
    sent = [{signed: "jwt", minted: "token"}.get(request.headers["authorization"][7:]) for request in api.requests]
    assert sent == ["jwt", "jwt", None, "jwt", "token"]


def test_gits_credential_helper_on_any_host(world: World) -> None:
    api = world.http("git.test", lambda _: Response("", 401, {"WWW-Authenticate": "Basic"}))
    world.write("~/.git-credentials", f"https://me:{SECRET}@git.test\n")
    world.write("~/.gitconfig", "[credential]\n\thelper = store\n")
    fill = "echo url=https://git.test | git credential fill | sed -n s/^password=//p"
    world.write(
        "p.yaml",
        f"allow: [git.test]\nsecrets: {{GIT_TOKEN: {{from: {{command: [sh, -c, '{fill}']}}, hosts: [git.test]}}}}",
    )
    helper = "credential.helper='!f() { echo username=me; echo password=$GIT_TOKEN; }; f'"
    world.sh(f"git -c credential.helper= -c {helper} ls-remote https://git.test/a", "--policy", "p.yaml")
    assert api.requests[-1].headers["authorization"] == "Basic " + base64.b64encode(f"me:{SECRET}".encode()).decode()


def test_a_secret_bound_to_a_method_and_path(world: World) -> None:
    api = world.http("api.test", lambda _: Response("", 401))
    world.write("p.yaml", 'allow: [api.test]\nsecrets: {API_KEY: {hosts: ["POST api.test/v1/deploys/**"]}}')
    calls = ["POST /v1/deploys/a", "GET /v1/deploys/a", "POST /v1/admin", "POST /v1/deploys/../admin"]
    curl = 'curl -sS --path-as-is -H "Authorization: Bearer $API_KEY" -X '
    script = "; ".join(curl + call.replace(" ", " https://api.test") for call in calls)
    result = world.sh(script, "--policy", "p.yaml", env={"API_KEY": SECRET})
    assert [SECRET in str(request) for request in api.requests] == [True, False, False, False]
    assert "other methods or paths" in result.err
    wider = world.postern(
        "run", "--policy", "p.yaml", "--secret", "API_KEY=api.test", "--", "true", env={"API_KEY": SECRET}
    )
    assert (wider.code, "cannot go to" in wider.err) == (125, True)


def test_a_higher_layer_cannot_add_a_token_url(world: World) -> None:
    world.write("~/.config/postern/policy.yaml", "secrets: {API_KEY: {hosts: [app.test]}}")
    world.write("p.yaml", CLIENT_POLICY)
    assert "cannot go to" in world.postern("run", "--policy", "p.yaml", "--", "true", env={"API_KEY": SECRET}).err


def test_a_gateway_takes_no_secret_from_a_dotenv(world: World) -> None:
    gateways.prepare(world, "allow: [app.test]\nsecrets: {API_KEY: {hosts: [app.test]}}")
    world.write(".env", f"API_KEY={SECRET}\n")
    result = world.postern("serve", "--policy", "gateway.yaml", "--keys", "keys", env={"API_KEY": None})
    assert (result.code != 0, "$API_KEY is not set. " in result.err) == (True, True)


@pytest.mark.parametrize("profile", ["typo", "role"])
def test_an_aws_profile_without_keys_is_named(world: World, profile: str) -> None:
    world.write("~/.aws/config", "[profile role]\nrole_arn = arn:aws:iam::1:role/a\n")
    world.write("~/bin/aws", "#!/bin/sh\nexit 1\n", 0o755)
    env = {"AWS_PROFILE": profile, "PATH": f"{world.path('~/bin')}:/usr/bin:/bin"}
    result = world.postern(
        "run", "--allow", "a.test", "--secret", "AWS_SECRET_ACCESS_KEY=a.test", "--", "true", env=env
    )
    assert (result.code, f"the profile '{profile}' in" in result.err) == (125, True)


@pytest.mark.parametrize("form", ["jwt", "record"])
def test_codexs_agent_identity_is_signed_for(world: World, form: str) -> None:
    identity = Identity()
    world.http("auth.openai.com", identity.register)
    api = world.http("chatgpt.com")
    world.write("~/.codex/auth.json", identity.login(form), 0o600)
    script = """cat $CODEX_HOME/auth.json; echo
        for id in agent-1 agent-2; do
          curl -sS -d {} https://auth.openai.com/api/accounts/v1/agent/$id/task/register
          assertion='{"agent_runtime_id": "'$id'", "task_id": "task-1", "timestamp": "2099-01-01T00:00:00Z"}'
          curl -sS -H "Authorization: AgentAssertion $(echo $assertion | basenc -w0 --base64url)" https://chatgpt.com/
        done"""
    out = world.sh(script, "--preset", "codex").out
    assert json.loads(out.splitlines()[0])["agent_identity"]["account_id"] == "workspace-1"
    assert ('{"task_id":"task-1"}' in out, identity.shows_in(out)) == (True, False)
    assert [identity.accepts(request) for request in api.requests] == [True]
    assert b"2099-" not in base64.urlsafe_b64decode(api.requests[0].headers["authorization"].split()[1] + "==")


def test_a_gateway_refuses_oauth(world: World) -> None:
    gateways.prepare(world, CLIENT_POLICY)
    result = world.postern("serve", "--policy", "gateway.yaml", "--keys", "keys", env={"API_KEY": SECRET})
    assert (result.code != 0, "replicas" in result.err) == (True, True)


def test_a_session_token_is_masked_in_a_run_and_blocked_on_a_gateway(world: World) -> None:
    minted = "Zt6Bn0Kc5Vd9" * 5
    sts = world.http("sts.test", lambda _: Response(f"<R><SessionToken>{minted}</SessionToken></R>"))
    keys = {"AccessKeyId": "AKIAZQ7MKW7LR2XT6BN3", "SecretAccessKey": SECRET}
    secret = "AWS_SECRET_ACCESS_KEY: {from: {file: aws.json}, sign: aws-sigv4, hosts: [sts.test]}"
    world.write("aws.json", json.dumps(keys))
    gateways.prepare(world, f"allow: [sts.test]\nsecrets: {{{secret}}}")
    script = """curl -sS --aws-sigv4 aws:amz:us-east-1:sts -u $AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY \\
        -d Action=GetSessionToken https://sts.test/"""
    out = world.sh(script, "--policy", "gateway.yaml").out
    assert ("<SessionToken>" in out, minted in out) == (True, False)
    grant = gateways.grant(world, "--allow", "sts.test", "--secret", "AWS_SECRET_ACCESS_KEY")
    out = world.sh(script, "--gateway", gateways.serve(world).url, env={"POSTERN_GRANT": grant}).out
    assert ("other replicas" in out, len(sts.requests)) == (True, 1)


def test_an_aws_profile_assumes_a_role_and_downloads_in_ranges(world: World) -> None:
    role = {
        "AccessKeyId": "ASIAQM4XW7LR2ZT6BN3K",
        "SecretAccessKey": "Qm4X/w8L+" * 4,
        "SessionToken": "Zt6Bn0Kc+/" * 30,
    }
    stored = gzip.compress(os.urandom(60000))

    def aws(request: Request) -> Response:
        if request.method == "POST":
            fields = "".join(f"<{name}>{value}</{name}>" for name, value in role.items())
            return Response(f"<R><AssumeRoleResult><Credentials>{fields}</Credentials></AssumeRoleResult></R>")
        first, last = (min(int(end), len(stored) - 1) for end in request.headers["range"][6:].split("-"))
        fields = {"Content-Encoding": "gzip", "Content-Range": f"bytes {first}-{last}/{len(stored)}"}
        return Response(stored[first : last + 1], 206, fields)

    api = world.http("api.test", aws)
    world.write("~/.aws/config", "[default]\nregion = us-east-1\n[profile dev]\nregion = eu-west-3\n")
    world.write(
        "~/.aws/credentials", f"[dev]\naws_access_key_id = AKIAZQ7MKW7LR2XT6BN3\naws_secret_access_key = {SECRET}\n"
    )
    world.write(
        "aws.py",
        """
import os, botocore.session
client = lambda name, **keys: botocore.session.Session().create_client(name, endpoint_url="https://api.test", **keys)
role = client("sts").assume_role(RoleArn="arn:aws:iam::1:role/a-role", RoleSessionName="me")["Credentials"]
print(role, os.environ)
s3 = client("s3", aws_access_key_id=role["AccessKeyId"], aws_secret_access_key=role["SecretAccessKey"],
            aws_session_token=role["SessionToken"])
with open("object", "wb") as file:
    for part in ("0-29999", "30000-99999"):
        file.write(s3.get_object(Bucket="b", Key="k", Range="bytes=" + part)["Body"].read())
""",
    )
    options = ("--allow", "api.test", "--secret", "AWS_SECRET_ACCESS_KEY=api.test")
    result = world.sh("/usr/bin/python3 aws.py", *options, env={"AWS_PROFILE": "dev"})
    assert not any(value in result.out for value in (*role.values(), SECRET))
    assert world.path("object").read_bytes() == stored
    assert "AKIAZQ7MKW7LR2XT6BN3" in api.requests[0].headers["authorization"]
    assert "/eu-west-3/sts/" in api.requests[0].headers["authorization"]
    assert role["AccessKeyId"] in api.requests[1].headers["authorization"]
    assert api.requests[1].headers["x-amz-security-token"] == role["SessionToken"]


@pytest.mark.parametrize(
    ("preset", "name", "content", "key", "host"),
    [
        ("claude-code", "~/.claude.json", '{"primaryApiKey": "KEY"}', "$ANTHROPIC_API_KEY", "api.anthropic.com"),
        (
            *("claude-code", "~/.claude/settings.json"),
            '{"env": {"ANTHROPIC_AUTH_TOKEN": "KEY", "ANTHROPIC_BASE_URL": "https://llm.test/v1"}}',
            *("$(grep -o 'sk-[^\"]*' ~/.claude/settings.json)", "llm.test"),
        ),
        (
            *("claude-code", "~/own/.claude.json", '{"primaryApiKey": "KEY", "mcpServers": {"a": {"command": "a"}}}'),
            *("$(grep -o 'sk-[^\"]*' $CLAUDE_CONFIG_DIR/.claude.json)", "api.anthropic.com"),
        ),
        (
            *("gemini-cli", "~/.gemini/.env", 'GEMINI_API_KEY="KEY"\n'),
            *("$(. $GEMINI_CLI_HOME/.gemini/.env; echo $GEMINI_API_KEY)", "generativelanguage.googleapis.com"),
        ),
    ],
    ids=["claude.json", "settings.json", "own folder", "gemini .env"],
)
def test_a_key_where_an_agent_keeps_it(world: World, preset: str, name: str, content: str, key: str, host: str) -> None:
    api = world.http(host)
    world.write(name, content.replace('"KEY"', f'"{SECRET}"'))
    env = {"CLAUDE_CONFIG_DIR": str(world.path("~/own"))} if "own" in name else {}
    script = f'key={key}; echo $key; cat {name}; curl -sS -H "Authorization: Bearer $key" https://{host}/'
    first, second = (world.sh(script, "--preset", preset, env=env).out for _ in range(2))
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"
    assert SECRET not in first
    assert world.read(name) == content.replace('"KEY"', f'"{SECRET}"')
    assert first.split()[0] == second.split()[0]  # so an agent that asks about a key asks once


@pytest.mark.parametrize(
    ("preset", "variables", "name", "field"),
    [
        ("codex", ("CODEX_HOME", "OPENAI_BASE_URL"), "auth.json", '{"OPENAI_API_KEY": "%s"}'),
        ("gemini-cli", ("GEMINI_CLI_HOME", "GOOGLE_GEMINI_BASE_URL"), ".gemini/.env", 'GEMINI_API_KEY="%s"'),
    ],
)
def test_an_agents_own_folder_and_base_url(world: World, preset: str, variables: tuple, name: str, field: str) -> None:
    api = world.http("llm.test")
    world.write(f"~/own/{name}", field % SECRET)
    env = dict(zip(variables, (str(world.path("~/own")), "https://llm.test/v1"), strict=True))
    script = f"""key=$(grep -o 'sk-[^"]*' ${variables[0]}/{name}); echo $key
        curl -sS -H "Authorization: Bearer $key" ${variables[1]}"""
    assert SECRET not in world.sh(script, "--preset", preset, env=env).out
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"


def test_a_base_url_variable_counts_unless_options_are_locked(world: World) -> None:
    api = world.http("llm.test")
    env = {"OPENAI_BASE_URL": "https://llm.test/v1", "OPENAI_API_KEY": SECRET}
    script = 'curl -sS -H "Authorization: Bearer $OPENAI_API_KEY" $OPENAI_BASE_URL'
    world.sh(script, "--preset", "openai", env=env)
    world.write("~/.config/postern/policy.yaml", "presets: [openai]\nlock: {options: false}")
    world.sh(script, env=env)
    assert [request.headers["authorization"] for request in api.requests] == [f"Bearer {SECRET}"]
