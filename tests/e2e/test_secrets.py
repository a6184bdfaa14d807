"""Where secrets come from, and what the command is shown in their place."""

import base64
import json
import re

import pytest
from harness import SECRET, Request, Response, World, eventually

BEARER = 'curl -sS -H "Authorization: Bearer $API_KEY"'
OTHER = "other-Qm4Xw8Lr2Zt6Bn0Kc5Vd9"


def policy(world: World, secret: str, name: str = "API_KEY") -> list[str]:
    world.write("p.yaml", f"allow: [api.test]\nsecrets:\n  {name}: {{hosts: [api.test], {secret}}}\n")
    return ["--policy", "p.yaml"]


def refusal(world: World, options: list[str], value: str | None = None) -> str:
    result = world.postern("run", *options, "--", "echo", "ran", env={"API_KEY": value})
    assert (result.code, result.out) == (125, "")
    return result.err


def password_of(request: Request) -> str:
    return base64.b64decode(request.headers["authorization"].split()[1]).decode().partition(":")[2]


def test_no_variable_argument_log_or_report_holds_the_value(world: World) -> None:
    world.http("api.test")
    env = {
        "API_KEY": SECRET,
        "SAME_TOKEN": SECRET,
        "SETTINGS": f"a={SECRET};b",
        "INDEX": f"https://me:{SECRET}@api.test/",
    }
    script = f'echo {SECRET} $API_KEY $SAME_TOKEN "$SETTINGS" $INDEX; cat /proc/*/environ /proc/*/cmdline; {BEARER} https://api.test/'
    result = world.sh(script, *policy(world, ""), "--audit", "log.jsonl", "--report", "report.json", env=env)
    key = result.out.split()[0]
    assert result.out.startswith(f"{key} {key} {key} a={key};b https://me:{key}@api.test/\n")
    assert len(key) == len(SECRET)
    assert "[secret API_KEY]" in world.read("log.jsonl")
    assert SECRET not in result.out + result.err + world.read("log.jsonl") + world.read("report.json")


@pytest.mark.parametrize("content", [f"{SECRET}\n", f"\ufeff{SECRET} \r\n\r\n", SECRET])
def test_a_source_file_is_read_as_people_save_it_and_then_hidden(world: World, content: str) -> None:
    api = world.http("api.test")
    world.write("~/key.txt", content)
    result = world.sh(f"{BEARER} https://api.test/; cat ~/key.txt", *policy(world, "from: {file: ~/key.txt}"))
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"
    assert "Permission denied" in result.err


def test_a_file_that_a_source_command_is_given_is_hidden(world: World) -> None:
    world.write("~/key.txt", SECRET)
    result = world.sh("echo ${#API_KEY}; cat ~/key.txt", *policy(world, "from: {command: [cat, ~/key.txt]}"))
    assert result.out == f"{len(SECRET)}\n"
    assert "Permission denied" in result.err


def test_a_bad_source_stops_the_run_and_names_the_secret_but_not_its_value(world: World) -> None:
    for value, cause in [(None, "not set"), ("", "empty"), ("Zq81mK", "too short"), (f"{SECRET}\nX: 1", "line break")]:
        message = refusal(world, policy(world, ""), value)
        assert re.search(f"API_KEY.*{cause}", message)
        assert SECRET not in message
        assert "Zq81mK" not in message
    assert "is a URL" in refusal(world, policy(world, ""), f"https://api.test/hooks/{SECRET}")
    world.write("~/wide.txt", SECRET.encode("utf-16"))
    for source, cause in [
        ("file: ~/absent", "No such file"),
        ("file: ~/wide.txt", "UTF-16"),
        ("file: /dev/zero", "too large"),
        (f"command: [sh, -c, 'echo bad token={SECRET} >&2; exit 3']", "code 3, saying: bad"),
        ("command: [no-such-program]", "no-such-program"),
    ]:
        message = refusal(world, policy(world, f"from: {{{source}}}"))
        assert re.search(f"API_KEY.*{cause}", message)
        assert SECRET not in message


def test_a_source_that_a_fenced_command_could_have_planted_is_refused(world: World) -> None:
    world.write("get-key", f"#!/bin/sh\ntouch ~/ran\necho {SECRET}\n", 0o755)
    assert "get-key" in refusal(world, policy(world, f"from: {{command: [{world.work}/get-key]}}"))
    assert "get-key" in refusal(world, policy(world, f"from: {{command: [sh, -e, {world.work}/get-key]}}"))
    assert not world.path("~/ran").exists()

    world.write("~/.vault-token", OTHER)
    world.outside("ln -s ~/.vault-token key.txt")
    assert "key.txt" in refusal(world, policy(world, "from: {file: key.txt}"))


def test_a_refreshed_value_is_used_and_a_failed_refresh_keeps_the_last(world: World) -> None:
    api = world.http("api.test", lambda request: Response(f"{SECRET} {request.headers['authorization']}\n"))
    source = world.path("~/.ssh/token")
    world.write("~/.ssh/token", SECRET)
    options = policy(world, f"from: {{command: [cat, {source}]}}, refresh: 1s")
    script = f"while read line; do {BEARER} https://api.test/; done"
    process = world.spawn(world.program, "run", *options, "--", "sh", "-c", script)
    assert process.stdin
    assert process.stdout
    assert process.stderr

    def sent() -> str:
        process.stdin.write("\n")
        process.stdin.flush()
        reply = process.stdout.readline()
        assert SECRET not in reply
        assert OTHER not in reply
        return api.requests[-1].headers["authorization"]

    assert sent() == f"Bearer {SECRET}"
    world.write("~/.ssh/token", OTHER)
    eventually(lambda: sent() == f"Bearer {OTHER}")
    source.unlink()
    assert any("cannot refresh secret API_KEY" in line for line in process.stderr)
    assert sent() == f"Bearer {OTHER}"
    assert world.finish(process).code == 0


@pytest.mark.parametrize(
    ("layout", "setting"),
    [("mv ../key .", ", refresh: 1h"), ("mkdir ..1; mv ../key ..1; ln -s ..1 ..data; ln -s ..data/key; >ca.crt", "")],
    ids=["refreshed", "kubernetes"],
)
def test_the_next_version_of_a_source_file_is_hidden_before_it_is_in_place(
    world: World, layout: str, setting: str
) -> None:
    world.write("~/key", SECRET)
    world.outside(f"mkdir ~/tokens && cd ~/tokens && {layout}")
    options = policy(world, f"from: {{file: ~/tokens/key}}{setting}")
    process = world.spawn(world.program, "run", *options, "--", "sh", "-c", "echo up; read _; cat ~/tokens/..2/key")
    assert process.stdout.readline() == "up\n"
    world.write("~/tokens/..2/key", OTHER)
    result = world.finish(process)
    assert (result.out, "Permission denied" in result.err) == ("", True)


def test_curl_logs_in_with_a_masked_netrc(world: World) -> None:
    api = world.http("api.test")
    netrc = f"machine api.test\r\nlogin me\r\npassword {SECRET}\r\nmachine b.test login you password {OTHER}\r\n"
    world.write("~/.netrc", netrc)
    options = policy(world, r"mask_file: ~/.netrc, pattern: '^password (.+)$'", "netrc")
    result = world.sh("cat ~/.netrc; curl -sSn https://api.test/", *options)
    assert "login me" in result.out
    assert SECRET not in result.out
    assert OTHER not in result.out
    assert password_of(api.requests[0]) == SECRET
    assert world.path("~/.netrc").read_bytes() == netrc.encode()

    for pattern, cause in [
        (r"token (\S+)", "matches nothing in .*netrc"),
        ("(", "regular expression"),
        ("me", "group"),
    ]:
        assert re.search(cause, refusal(world, policy(world, f"mask_file: ~/.netrc, pattern: '{pattern}'", "netrc")))


def test_masking_one_token_of_npmrc_does_not_show_the_others(world: World) -> None:
    world.write("~/.npmrc", f"fund=false\n//api.test/:_authToken={SECRET}\n//other.test/:_authToken={OTHER}\n")
    options = policy(world, r"mask_file: ~/.npmrc, pattern: '//api\.test/:_authToken=(\S+)'", "npmrc")
    result = world.sh("cat ~/.npmrc", *options)
    assert re.fullmatch(r"fund=false\n//api.test/:_authToken=sk-\w+\n//other.test/:_authToken=\w+\n", result.out)
    assert SECRET not in result.out
    assert OTHER not in result.out


def test_each_token_of_a_json_login_gets_its_own_placeholder(world: World) -> None:
    api = world.http("api.test")
    tokens = {"access_token": SECRET, "refresh_token": "1//0gQm4Xw8Lr2Zt6Bn0Kc5Vd9="}
    world.write("~/login.json", json.dumps(tokens).replace("/", r"\/").replace("=", r"\u003d"))
    options = policy(world, r"""mask_file: ~/login.json, pattern: '_token": "([^"]+)'""", "login")
    source = """
import json, os, urllib.request
for token in json.load(open(os.path.expanduser("~/login.json"))).values():
    print(token)
    urllib.request.urlopen(urllib.request.Request("https://api.test/", headers={"X-Api-Key": token}))
"""
    shown = world.python(source, *options).out.split()
    assert [request.headers["x-api-key"] for request in api.requests] == list(tokens.values())
    assert len({*shown, *tokens.values()}) == 4


def in_base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("~/.netrc", 'machine a password MINE machine b password OTHER\r\nmachine c password "OTHER x" login me\r\n'),
        ("~/.kube/config", "users:\n- user:\n    token: MINE\n- user:\n    client-key-data: OTHER\n"),
        (
            "~/.docker/config.json",
            '\ufeff{"a": {"auth": "MINE"}, "b": {"identityToken": "\\"OTHER\\n"}, "c": "https://me:OTHER@b/", "n": 1}',
        ),
        ("~/elsewhere/netrc", "machine a password MINE\nmachine b password\n  OTHER\n"),
        ("~/.pgpass", "a:5432:*:me:MINE\r\n\\:\\:1:*:d\\:b:you:OTHER\r\n"),
        (".env", "export A='MINE'\nB_TOKEN=OTHER\n"),
    ],
)
def test_masking_one_credential_of_a_hidden_file_shows_no_other(world: World, name: str, content: str) -> None:
    world.write(name, content.replace("MINE", SECRET).replace("OTHER", OTHER))
    options = policy(world, rf"mask_file: {name}, pattern: '(sk-[\w-]+)'", "login")
    shown = world.sh(f"cat {name}", *options, "--hide", ".env", env={"NETRC": str(world.path("~/elsewhere/netrc"))}).out
    assert ("sk-" in shown, SECRET in shown, OTHER in shown) == (True, False, False)
    if name.endswith(".json"):
        assert json.loads(shown.lstrip("\ufeff"))["n"] == 1


def test_a_value_that_its_file_holds_encoded_is_sent_as_the_files_reader_would(world: World) -> None:
    api = world.http(
        "api.test",
        lambda request: Response("", 200 if request.headers["authorization"] else 401, {"WWW-Authenticate": "Basic"}),
    )
    password = f"{OTHER}@/+"
    world.write("~/.npmrc", f'//api.test/:username=me\r\n//api.test/:_password="{in_base64(password)}"\r\n')
    options = policy(world, r"mask_file: ~/.npmrc, pattern: '_password=(\S+)'", "npmrc")
    world.sh("""curl -sS -u "me:$(cut -sd'"' -f2 ~/.npmrc | base64 -d)" https://api.test/""", *options)
    assert password_of(api.requests.pop()) == password

    world.write("~/.git-credentials", f"https://me:{OTHER}%40%2f%2b@api.test\n")
    options = policy(world, r"mask_file: ~/.git-credentials, pattern: 'me:(.+)@api'", "git")
    world.sh("git -c credential.helper=store ls-remote https://api.test/repository", *options)
    assert password_of(api.requests.pop()) == password
