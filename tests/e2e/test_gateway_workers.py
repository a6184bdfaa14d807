"""The other side of a gateway: `run --gateway` and `env`, with and without TLS."""

import shutil

import pytest
from gateways import CALL_API, POLICY, WITH_KEY, grant, prepare, serve, stop, welcome
from harness import OWN_ADDRESS, SECRET, Result, World, eventually

TLS_URL = "https://gateway.test:3128"


@pytest.fixture(autouse=True)
def prepared(world: World) -> None:
    prepare(world)
    world.host("gateway.test", at=OWN_ADDRESS)
    world.env["POSTERN_GRANT"] = grant(world, *WITH_KEY, "--allow", "cdn.corp.test", "--allow", "GET docs.corp.test/**")


def try_gateway(world: World, url: str) -> Result:
    return world.postern("run", "--gateway", url, "--", "echo", "ran")


@pytest.mark.parametrize("tls", [False, True])
def test_the_command_gets_neither_the_grant_nor_the_secret(world: World, tls: bool) -> None:
    world.http("api.corp.test", welcome)
    world.http("cdn.corp.test")
    gateway = serve(world, address=OWN_ADDRESS if tls else "127.0.0.1")
    token = world.env["POSTERN_GRANT"]
    result = world.sh(
        f"""{CALL_API}
        curl -sS --noproxy '*' --cacert {world.ca.file} https://cdn.corp.test/ http://cdn.corp.test/
        env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null; true""",
        *("--gateway", TLS_URL if tls else gateway.url),
        env={"A_COPY": token},
    )
    assert result.code == 0
    assert result.out.startswith("welcome ")
    assert "hello\nhello\n" in result.out
    everything = result.out + result.err + world.outside("cat ~/.local/state/postern/audit/*").out
    assert SECRET not in everything
    assert token.split(".")[2] not in everything
    stop(world, gateway)


def test_blocks_are_reported_as_they_are_locally(world: World) -> None:
    docs = world.http("docs.corp.test")
    world.host("cdn.corp.test", at="private")
    result = world.sh(
        """curl -s https://docs.corp.test/; curl -s -d x https://docs.corp.test/upload
        curl -s https://other.corp.test/ http://plain.corp.test/ https://cdn.corp.test/ https://api.corp.test/; true""",
        *("--gateway", serve(world).url, "--report", "report.json", "--deny", "api.corp.test"),
    )
    assert result.code == 77
    assert [request.method for request in docs.requests] == ["GET"]
    assert {block["host"]: block["reason"] for block in world.json("report.json")["blocked"]} == {
        "api.corp.test": "denied",
        "cdn.corp.test": "private-address",
        "docs.corp.test": "not-allowed",
        "other.corp.test": "not-allowed",
        "plain.corp.test": "not-allowed",
    }
    assert "postern grant --allow other.corp.test" in result.err
    assert "postern serve --allow-private" in result.err


@pytest.mark.parametrize("option", ["--learn", "--request=a.test"])
def test_options_that_cannot_widen_a_grant_are_refused(world: World, option: str) -> None:
    result = world.postern("run", "--gateway", TLS_URL, option, "--", "true")
    assert result.code == 125
    assert "only a new grant" in result.err


def test_a_run_outlives_a_reload_and_hears_of_its_revocation(world: World) -> None:
    world.http("cdn.corp.test")
    gateway = serve(world)
    script = "while read -r _; do curl -s -o /dev/null -w '%{http_code}\\n' https://cdn.corp.test/; done; true"
    env = {"POSTERN_GRANT": grant(world, "--allow", "cdn.corp.test", "--subject", "job")}
    run = world.spawn(world.program, "run", "--gateway", gateway.url, "--", "sh", "-c", script, env=env)
    for addition, status in (("", "200"), ("inspect: true", "200"), ("revoked: [job]", "000")):
        world.write("gateway.yaml", POLICY + addition)
        gateway.reload()
        print(file=run.stdin, flush=True)
        assert run.stdout.readline().strip() == status
    result = world.finish(run)
    assert result.code == 77
    assert "revoked" in result.err


def test_the_command_does_not_run_without_a_gateway_that_takes_its_grant(world: World) -> None:
    url = serve(world).url
    world.http("web.test")
    for address, token, words in [
        ("http://127.0.0.1:1", None, "Connection refused"),
        ("http://web.test", None, "its answer is not a JSON object"),
        (url.replace("http", "https"), None, "use http://"),
        (url.replace("//", "//grant:x@"), None, "POSTERN_GRANT"),
        (url, "", "POSTERN_GRANT is not set"),
        (url, "junk", "POSTERN_GRANT: the grant is not"),
        (url, grant(world, "--secret", "OTHER_KEY"), "OTHER_KEY"),
    ]:
        env = {} if token is None else {"POSTERN_GRANT": token}
        result = world.postern("run", "--gateway", address, "--", "echo", "ran", env=env)
        assert (result.code, result.out) == (125, "")
        assert words in result.err
        assert world.outside(f'eval "$(postern env --gateway {address})"', env=env).code == 125


@pytest.mark.parametrize("url", [TLS_URL, f"https://{OWN_ADDRESS}:3128"])
def test_env_sets_up_curl_python_and_git_for_a_tls_listener(world: World, url: str) -> None:
    api = world.http("api.corp.test", welcome)
    serve(world, address="0.0.0.0")
    git = 'git -c http.extraHeader="Authorization: Bearer $API_KEY" ls-remote https://api.corp.test/repository'
    python = """/usr/bin/python3 -c 'from pip._vendor import requests; requests.get("https://api.corp.test/")'"""
    result = world.outside(f'eval "$(postern env --gateway {url})" && {CALL_API} && {python} && {git}')
    assert result.out.startswith("welcome")
    assert "wget and Python's urllib cannot" in result.err
    assert api.requests[2].headers["authorization"] == f"Bearer {SECRET}"


@pytest.mark.parametrize("folder", ["", """--folder 'a "b\\c'"""])
def test_a_shell_can_go_on_with_a_grant_for_other_hosts(world: World, folder: str) -> None:
    world.http("api.corp.test", welcome)
    serve(world, address=OWN_ADDRESS)
    use = f'eval "$(postern env --gateway {TLS_URL} {folder})"'
    earlier = grant(world, "--allow", "cdn.corp.test")
    script = f"later=$POSTERN_GRANT; POSTERN_GRANT={earlier}; {use}; POSTERN_GRANT=$later; {use}; {CALL_API}"
    assert world.outside(script).out.startswith("welcome")


def test_off_loopback_there_is_no_cleartext_unless_the_network_is_trusted(world: World) -> None:
    serve(world, address=OWN_ADDRESS)
    assert "https://" in try_gateway(world, "http://gateway.test:3128").err
    wget = f'eval "$(postern env --gateway {TLS_URL})"; wget https://api.corp.test/'
    assert "This Proxy Speaks Only TLS" in world.outside(wget).err
    serve(world, "--trusted-network", address=OWN_ADDRESS, port=3129)
    assert try_gateway(world, "http://gateway.test:3129").out == "ran\n"


def test_a_grant_is_not_shown_to_a_gateway_with_other_keys(world: World) -> None:
    world.postern("keygen", "other")
    stranger = serve(world, address=OWN_ADDRESS, keys="other")
    assert "its certificate is refused" in try_gateway(world, TLS_URL).err
    assert not any(count for name, count in stranger.metrics().items() if name.startswith("refusals"))


def test_a_worker_keeps_trusting_the_listener_through_a_rotation(world: World) -> None:
    world.http("api.corp.test", welcome)
    gateway = serve(world, address=OWN_ADDRESS)
    world.postern("keygen", "--rotate", "keys")
    gateway.reload()
    assert try_gateway(world, TLS_URL).out == "ran\n"
    world.env["POSTERN_GRANT"] = grant(world, *WITH_KEY)
    world.outside(f"postern env --gateway {TLS_URL} > exports && rm keys/1-*")
    gateway.reload()
    assert world.outside(f". ./exports; {CALL_API}").out.startswith("welcome")
    assert try_gateway(world, TLS_URL).out == "ran\n"


def test_the_listener_takes_a_certificate_of_its_own_and_reloads_it(world: World) -> None:
    world.http("cdn.corp.test")
    shutil.copy(world.ca.issue("wrong.test"), world.path("tls.pem"))
    gateway = serve(world, "--tls-cert", "tls.pem", "--tls-key", "tls.pem", address=OWN_ADDRESS)
    assert "mismatch" in try_gateway(world, TLS_URL).err
    shutil.copy(world.ca.issue("gateway.test"), world.path("tls.pem"))
    gateway.reload()
    assert try_gateway(world, TLS_URL).out == "ran\n"
    assert world.outside(f'curl -sS -x {TLS_URL} -U "grant:$POSTERN_GRANT" https://cdn.corp.test/').out == "hello\n"


def test_without_keys_the_policy_alone_decides(world: World) -> None:
    world.http("docs.corp.test")
    world.write("gateway.yaml", "allow: [GET docs.corp.test/**]")
    gateway = serve(world, keys="")
    script = "curl -s https://docs.corp.test/; curl -s -o /dev/null -d x https://docs.corp.test/"
    result = world.sh(script, "--gateway", gateway.url, env={"POSTERN_GRANT": None})
    assert (result.code, result.out) == (77, "hello\n")
    eventually(lambda: gateway.metrics()["connections"] == 0)
