"""One replica: grants, limits, reloads and draining."""

import contextlib
import json
import resource
import select
import socket
import threading
from collections.abc import Iterator

import pytest
from gateways import CALL_API, POLICY, WITH_KEY, claims, grant, prepare, serve, stop, welcome
from harness import OWN_ADDRESS, SECRET, Response, World, eventually
from harness.processes import PATIENCE

ECHO = "echo.corp.test:443"


@pytest.fixture(autouse=True)
def prepared(world: World) -> None:
    prepare(world)


def echo_origin(world: World) -> None:
    def echo(connection: socket.socket) -> None:
        while data := connection.recv(100):
            connection.sendall(data)

    world.tcp("echo.corp.test", 443, echo)


def echoes(connection: socket.socket) -> bool:
    with contextlib.suppress(ConnectionError):
        connection.sendall(b"\x00ping")
        return connection.recv(100) == b"\x00ping"
    return False


def test_a_request_needs_both_the_grant_and_the_policy(world: World) -> None:
    echo_origin(world)
    gateway = serve(world)
    token = grant(world, "--allow", "echo.corp.test", "--allow", "evil.test", "--subject", "job 7")
    assert gateway.status(token, ECHO) == 200
    assert "postern grant --allow other.corp.test" in gateway.answer(token, "other.corp.test:443")
    assert "postern serve --allow evil.test" in gateway.answer(token, "evil.test:443")
    assert gateway.metrics()['blocks_total{reason="not-allowed"}'] == 2
    stop(world, gateway)

    (subject,) = json.loads(world.postern("audit", "--json", "3128.jsonl").out)["subjects"]
    assert (subject["subject"], subject["blocked"]) == ("job 7", 2)
    assert {line["grant"] for line in world.json_lines("3128.jsonl") if "grant" in line} == {claims(token)["jti"]}
    assert token not in world.read("3128.jsonl")


def test_a_bad_grant_gets_407_and_the_cause(world: World) -> None:
    gateway = serve(world)
    world.postern("keygen", "other")
    header, _, signature = grant(world, "--allow", "a.corp.test").split(".")
    wider = grant(world, "--allow", "*.corp.test").split(".")[1]
    for token, cause, words in [
        ("", "missing", "postern grant"),
        ("junk", "malformed", "three parts"),
        (grant(world, "--allow", "echo.corp.test", keys="other"), "unknown-key", "does not have"),
        (f"{header}.{wider}.{signature}", "bad-signature", "signature"),
    ]:
        reply = gateway.answer(token, ECHO)
        assert reply.startswith("HTTP/1.1 407")
        assert "Proxy-Authenticate: Basic" in reply
        assert words in reply
        assert gateway.metrics()[f'refusals_total{{cause="{cause}"}}'] == 1
    assert not world.dns.lookups


def test_a_tunnel_ends_with_its_grant(world: World) -> None:
    echo_origin(world)
    gateway = serve(world)
    for ttl in ("2s", "6s", "20s"):  # on a busy machine, a short one may end before it is used
        token = grant(world, "--allow", "echo.corp.test", "--ttl", ttl)
        tunnel, _ = gateway.connect(token, ECHO)
        if opened := echoes(tunnel):
            break
    assert opened
    eventually(lambda: not echoes(tunnel))
    assert "expired" in gateway.answer(token, ECHO)


def test_a_reload_revokes_by_id_or_subject_and_spares_the_rest(world: World) -> None:
    echo_origin(world)
    gateway = serve(world)
    tokens = [grant(world, "--allow", "echo.corp.test", "--subject", name) for name in ("a", "b", "c")]
    tunnels = [gateway.connect(token, ECHO)[0] for token in tokens]
    assert all(map(echoes, tunnels))
    world.write("gateway.yaml", f"{POLICY}revoked: [{claims(tokens[0])['jti']}, b]")
    gateway.reload()
    assert [echoes(tunnel) for tunnel in tunnels] == [False, False, True]
    assert [gateway.status(token, ECHO) for token in tokens] == [407, 407, 200]


def test_keys_rotate_without_ending_a_grant(world: World) -> None:
    echo_origin(world)
    gateway = serve(world)
    old = grant(world, "--allow", "echo.corp.test")
    tunnel, _ = gateway.connect(old, ECHO)
    assert "--rotate" in world.postern("keygen", "keys").err
    assert world.postern("keygen", "--rotate", "keys").code == 0
    gateway.reload()
    new = grant(world, "--allow", "echo.corp.test")
    assert (echoes(tunnel), gateway.status(old, ECHO), gateway.status(new, ECHO)) == (True, 200, 200)
    world.outside("rm keys/1-*")
    gateway.reload()
    assert (echoes(tunnel), gateway.status(old, ECHO), gateway.status(new, ECHO)) == (False, 407, 200)


def test_each_side_needs_only_its_half_of_a_key(world: World) -> None:
    echo_origin(world)
    assert world.outside("stat -c %a keys keys/*").out.split() == ["700", "600", "600"]
    world.outside("mkdir issuer && mv keys/*.issuer.json issuer/")
    assert serve(world).status(grant(world, "--allow", "echo.corp.test", keys="issuer"), ECHO) == 200
    assert "no *.issuer.json in keys" in world.postern("grant", "--keys", "keys").err

    (file,) = world.path("issuer").iterdir()
    world.write(file, "\ufeff" + json.dumps(world.json(file), indent=2).replace("\n", "\r\n"))
    grant(world, keys="issuer")
    world.write(file, world.read(file).replace('"postern": 1', '"postern": 2'))
    assert f"{file.name} has format version 2" in world.postern("grant", "--keys", "issuer").err


def test_a_bad_reload_changes_nothing_and_a_good_one_reaches_live_grants(world: World) -> None:
    echo_origin(world)
    gateway = serve(world)
    token = grant(world, "--allow", "echo.corp.test")
    tunnel, _ = gateway.connect(token, ECHO)
    for broken in ("allow: [", POLICY.replace("api-key", "absent")):
        world.write("gateway.yaml", broken)
        gateway.reload("failed")
        assert (gateway.status(token, ECHO), gateway.metrics()["last_reload_failed"]) == (200, 1)
    world.write("gateway.yaml", POLICY + "deny: [echo.corp.test]")
    gateway.reload()
    assert (echoes(tunnel), gateway.status(token, ECHO), gateway.metrics()["last_reload_failed"]) == (True, 403, 0)
    tunnel.close()
    assert "gateway.yaml:" in stop(world, gateway)


def test_a_reload_takes_a_new_secret_and_a_new_log_file(world: World) -> None:
    api = world.http("api.corp.test")
    gateway = serve(world)
    env = {"POSTERN_GRANT": grant(world, *WITH_KEY)}
    world.outside(f"postern env --gateway {gateway.url} > exports && . ./exports && {CALL_API}", env=env)
    world.write("api-key", "a-longer-value-" + SECRET[::-1])
    world.path("3128.jsonl").rename(world.path("old.jsonl"))
    gateway.reload()
    world.outside(f". ./exports && {CALL_API}")
    assert [request.headers["authorization"][7:] for request in api.requests] == [SECRET, world.read("api-key")]
    stop(world, gateway)
    assert world.json_lines("3128.jsonl")[-1]["event"] == "end"


def test_one_grant_has_no_use_for_what_is_another_s(world: World) -> None:
    api = world.http("api.corp.test", welcome)
    gateway = serve(world)
    use = f'eval "$(postern env --gateway {gateway.url})"; '
    first = world.outside(use + CALL_API, env={"POSTERN_GRANT": grant(world, *WITH_KEY)})
    greeting, placeholder = first.out.split()
    assert (greeting, len(placeholder)) == ("welcome", len(SECRET))
    assert placeholder != SECRET
    for options in (WITH_KEY, WITH_KEY[:2]):
        borrowed = world.outside(
            f"{use}API_KEY={placeholder}; {CALL_API}", env={"POSTERN_GRANT": grant(world, *options)}
        )
        assert borrowed.out == "who?\n"
    assert len(api.connections) == 3


def test_a_grant_without_a_host_s_secret_cannot_read_it_there(world: World) -> None:
    world.http("api.corp.test", lambda _: Response(f"the last caller sent {SECRET}"))
    gateway = serve(world)
    world.env["POSTERN_GRANT"] = grant(world, "--allow", "api.corp.test")
    curl = "curl -sS https://api.corp.test/"
    for result in (
        world.outside(f'eval "$(postern env --gateway {gateway.url})"; {curl}'),
        world.sh(curl, "--gateway", gateway.url),
    ):
        assert result.out.startswith("the last caller sent sk-")
        assert SECRET not in result.out


def test_a_new_replica_knows_a_placeholder_from_before_a_rotation_in_every_place(world: World) -> None:
    api = world.http("api.corp.test")
    world.write("gateway.yaml", POLICY.replace("hosts:", 'in: [path, body, "query:k", "header:Authorization"], hosts:'))
    world.write("api-key", "12345:" + SECRET + "/")
    old = serve(world)
    world.outside(f"postern env --gateway {old.url} > exports", env={"POSTERN_GRANT": grant(world, *WITH_KEY)})
    rotated = "678:AnotherShape0123"
    world.write("api-key", rotated)
    new = serve(world, port=3129)
    world.write("exports", world.read("exports").replace(f":{old.port}", f":{new.port}"))
    curl = 'curl -sS -H "Authorization: $API_KEY" --data-urlencode "k=$API_KEY"'
    world.outside(f'. ./exports; {curl} "https://api.corp.test/bot$API_KEY/send?k=$API_KEY"')
    (request,) = api.requests
    assert (request.path, request.query, request.headers["authorization"]) == (
        f"/bot{rotated}/send",
        {"k": rotated},
        rotated,
    )
    assert request.body == b"k=678%3AAnotherShape0123"


def test_connections_are_limited_per_grant_across_loops(world: World) -> None:
    echo_origin(world)
    gateway = serve(world, "--connections-per-grant", "8")
    greedy, other = (grant(world, "--allow", "echo.corp.test") for _ in range(2))
    tunnels = [gateway.connect(greedy, ECHO)[0] for _ in range(8)]
    assert all(map(echoes, tunnels))
    assert (gateway.status(greedy, ECHO), gateway.status(other, ECHO)) == (429, 200)
    tunnels.pop().close()
    eventually(lambda: gateway.status(greedy, ECHO) == 200)


def test_clients_without_a_grant_cannot_crowd_out_those_with_one(world: World) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    echo_origin(world)
    gateway = serve(world)
    token = grant(world, "--allow", "echo.corp.test")
    tunnel, _ = gateway.connect(token, ECHO)
    with contextlib.ExitStack() as silent:
        first, *_ = (
            silent.enter_context(socket.create_connection(("127.0.0.1", gateway.port), 20)) for _ in range(2500)
        )
        assert (echoes(tunnel), gateway.status(token, ECHO)) == (True, 200)
        assert select.select([first], [], [], 10)[0], "the oldest was not closed"


def test_no_grant_leads_to_the_gateway_s_own_ports(world: World) -> None:
    rules = ["127.0.0.1:*", "[::ffff:127.0.0.1]:*", "localhost:*", "0.0.0.0:*"]
    world.write("gateway.yaml", json.dumps({"allow": rules, "allow_private": ["127.0.0.0/8", "::1"]}))
    gateway = serve(world)
    token = grant(world, *(f"--allow={rule}" for rule in rules))
    for rule in rules:
        for port in (gateway.port, gateway.admin_port):
            assert gateway.status(token, rule.replace("*", str(port))) == 403, rule
    assert world.outside(f"curl -s -w %{{http_code}} {gateway.url}/metrics").out.endswith("407")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--listen", f"{OWN_ADDRESS}:3128", "--trusted-network"], "--keys"),
        (["--policy", "gateway.yaml"], "--keys"),
        (["--keys", "absent"], "postern keygen"),
        (["--listen", "3128"], "127.0.0.1:3128"),
        (["--tls-cert", "gateway.yaml"], "--tls-key"),
        (["--tls-cert", "gateway.yaml", "--tls-key", "api-key"], "holds no certificate"),
        (["--audit", "/dev/full"], "audit log"),
        (["--admin", "127.0.0.1:3128"], "already in use"),
    ],
)
def test_serve_refuses_what_would_be_unsafe_or_wrong(world: World, options: list[str], words: str) -> None:
    result = world.postern("serve", *options)
    assert result.code == 125
    assert words in result.err


def test_a_second_gateway_cannot_share_the_port(world: World) -> None:
    serve(world)
    assert "already in use" in world.postern("serve", "--threads", "2").err


@pytest.mark.parametrize(
    "options",
    [["--ttl", "10"], ["--ttl", "0"], ["--allow", "*.com"], ["--secret", f"KEY={SECRET}"], ["--subject", "\n"]],
)
def test_grant_refuses_bad_options(world: World, options: list[str]) -> None:
    result = world.postern("grant", "--keys", "keys", *options)
    assert (result.code, result.out) == (125, "")
    assert SECRET not in result.err


def test_sigterm_lets_a_stream_finish(world: World) -> None:
    go_on = threading.Event()

    def events() -> Iterator[bytes]:
        yield b"one\n"
        go_on.wait(PATIENCE)
        yield b"two\n"

    world.http("api.corp.test", lambda _: Response(events()))
    gateway = serve(world)
    script = f'eval "$(postern env --gateway {gateway.url})"; {CALL_API} -N'
    client = world.spawn("sh", "-c", script, env={"POSTERN_GRANT": grant(world, *WITH_KEY)})
    assert client.stdout.readline() == "one\n"
    gateway.process.terminate()
    eventually(lambda: not gateway.is_ready())
    assert gateway.admin("/healthz") == "ok\n"
    go_on.set()
    assert (client.stdout.read(), client.wait(), world.finish(gateway.process).code) == ("two\n", 0, 0)


def test_draining_has_an_end(world: World) -> None:
    echo_origin(world)
    gateway = serve(world, "--drain-timeout", "0")
    tunnel, _ = gateway.connect(grant(world, "--allow", "echo.corp.test"), ECHO)
    assert echoes(tunnel)
    assert "ending 1 connection" in stop(world, gateway)
    assert [line["event"] for line in world.json_lines("3128.jsonl")][-2:] == ["tunnel", "end"]


def test_the_gateway_stops_when_its_log_does(world: World) -> None:
    origin = world.http("api.corp.test")
    process = world.spawn(world.program, "serve", "--allow", "api.corp.test")
    assert json.loads(process.stdout.readline())["event"] == "start"
    process.stdout.close()
    world.outside("curl -s -x 127.0.0.1:3128 https://api.corp.test/")
    assert process.wait(PATIENCE) == 125
    assert "audit log" in process.stderr.read()
    assert not origin.connections


def test_idle_visitors_do_not_fail_a_probe(world: World) -> None:
    gateway = serve(world)
    with contextlib.ExitStack() as idle:
        for _ in range(100):
            idle.enter_context(socket.create_connection(("127.0.0.1", gateway.admin_port)))
        assert gateway.is_ready()
    probe = f"printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' | curl -s telnet://127.0.0.1:{gateway.admin_port}"
    assert world.outside(probe).out.startswith("HTTP/1.1 200")
