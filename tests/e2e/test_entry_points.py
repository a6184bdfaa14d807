"""CONNECT, SOCKS5 and captured connections share one verdict, one tunnel and one record."""

import contextlib
import hashlib
import socket
import ssl
import threading
import time

import pytest
import wire
from harness import SECRET, SILENT_ADDRESS, Authority, World, eventually

CURL = {
    "connect": "curl -p",
    "socks5-by-name": 'curl -x "socks5h://${HTTPS_PROXY#http://}"',
    "socks5-by-address": 'curl -x "socks5://u:p@${HTTPS_PROXY#http://}"',
    "captured": "curl --noproxy '*'",
}
every_entry = pytest.mark.parametrize("curl", CURL.values(), ids=CURL.keys())
MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")
KEY = {"API_KEY": SECRET}


def banner_then_count(connection: socket.socket) -> None:
    connection.sendall(b"banner\n")
    connection.sendall(b"got %d" % len(wire.rest(connection)))


@every_entry
def test_the_same_rules_and_record_apply(world: World, curl: str) -> None:
    api, cdn, evil = world.http("api.test"), world.http("cdn.test"), world.http("evil.test")
    urls = (
        "https://api.test/ https://cdn.test/ http://cdn.test/ https://evil.test/ http://evil.test/ http://cdn.test:81/"
    )
    options = (*MASKED, "--allow", "cdn.test", "--report", "report.json")
    result = world.sh(f'{curl} -fs -H "Authorization: Bearer $API_KEY" {urls}; true', *options, env=KEY)
    assert (result.code, result.out) == (77, "hello\n" * 3)
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"
    assert not any(SECRET in str(request) for request in cdn.requests)
    assert (evil.connections, "evil.test" in world.dns.lookups) == ([], False)
    blocked = {(entry["host"], entry["port"]) for entry in world.json("report.json")["blocked"]}
    assert blocked == {("evil.test", 443), ("evil.test", 80), ("cdn.test", 81)}


@every_entry
def test_an_outage_is_an_error_and_no_block(world: World, curl: str) -> None:
    world.host("down.test")
    script = f"for u in https://down http://down https://missing; do {curl} -fs $u.test/ || echo failed; done"
    result = world.sh(script, "--allow", "down.test", "--allow", "missing.test", "--report", "report.json")
    assert (result.code, result.out) == (0, "failed\n" * 3)
    assert len(world.json("report.json")["failed"]) == 3


@every_entry
def test_a_cleartext_host_field_cannot_name_another_site(world: World, curl: str) -> None:
    shared = world.http("cdn.test")
    result = world.sh(f"{curl} -s -H 'Host: evil.test' http://cdn.test/", "--allow", "cdn.test")
    assert (result.code, "name-mismatch" in result.out, shared.requests) == (77, True, [])


def test_a_captured_client_is_told_in_its_own_protocol(world: World) -> None:
    def client() -> None:
        web = socket.create_connection(("evil.test", 80))
        web.sendall(b"GET / HTTP/1.1\r\nHost: evil.test\r\n\r\n")
        status, body = wire.reply(web)
        assert (status, b"--allow evil.test" in body) == (403, True)
        context = ssl.create_default_context()
        with pytest.raises(ssl.SSLError, match="ACCESS_DENIED"):
            context.wrap_socket(socket.create_connection(("evil.test", 443)), server_hostname="evil.test")
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("evil.test", 22))

    assert wire.inside(world, client).code == 77


def test_a_connection_made_just_before_the_exit_still_counts(world: World) -> None:
    result = world.sh("exec bash -c 'exec 3<>/dev/tcp/evil.test/443'")
    assert (result.code, "--allow evil.test" in result.err) == (77, True)


def test_bytes_written_just_before_the_exit_arrive(world: World) -> None:
    sizes: list[int] = []

    def slow_reader(connection: socket.socket) -> None:
        time.sleep(0.5)
        sizes.append(len(wire.rest(connection)))

    world.tcp("db.test", 5432, slow_reader)
    world.sh("exec bash -c 'head -c 1000000 /dev/zero > /dev/tcp/db.test/5432'", "--allow", "db.test:5432")
    eventually(lambda: sizes == [1_000_000])


@pytest.mark.parametrize(
    "options", [(), ("--secret", "API_KEY=db.test"), ("--inspect",)], ids=["plain", "bound", "inspect"]
)
def test_the_origin_may_speak_first_and_half_close_is_passed_on(world: World, options: tuple[str, ...]) -> None:
    world.tcp("db.test", 5432, banner_then_count)

    def client() -> None:
        for connection in (socket.create_connection(("db.test", 5432)), wire.tunnel("db.test", 5432)):
            assert wire.exactly(connection, 7) == b"banner\n"
            connection.sendall(bytes(3_000_000))
            connection.shutdown(socket.SHUT_WR)
            assert wire.rest(connection) == b"got 3000000"

    assert wire.inside(world, client, "--allow", "db.test:5432", *options, env=KEY).code == 0


def test_a_path_rule_lets_no_other_protocol_through(world: World) -> None:
    origin = world.tcp("api.test", 443, banner_then_count)

    def client() -> None:
        connection = wire.tunnel("api.test")
        connection.sendall(b"SSH-2.0-client\r\n")
        with pytest.raises(ConnectionResetError):
            connection.recv(1)

    assert wire.inside(world, client, "--allow", "GET api.test/docs/**").code == 77
    assert not origin.connections


def test_a_reset_is_passed_on_after_the_data(world: World) -> None:
    def talk(connection: socket.socket) -> None:
        connection.sendall(b"part")
        wire.exactly(connection, 2)
        wire.reset(connection)

    world.tcp("db.test", 5432, talk)

    def client() -> None:
        connection = socket.create_connection(("db.test", 5432))
        assert wire.exactly(connection, 4) == b"part"
        connection.sendall(b"ok")
        with pytest.raises(ConnectionResetError):
            connection.recv(1)

    wire.inside(world, client, "--allow", "db.test:5432")


def test_a_large_download_is_tunnelled_whole_to_a_slow_reader(world: World) -> None:
    data = bytes(range(251)) * 200_000
    world.tcp("db.test", 9000, lambda connection: connection.sendall(data))
    result = world.sh("bash -c '(sleep 0.3; sha256sum) < /dev/tcp/db.test/9000'", "--allow", "db.test:9000")
    assert result.out.split()[0] == hashlib.sha256(data).hexdigest()


def test_the_last_bytes_of_a_long_transfer_arrive_while_its_connection_stays_open(world: World) -> None:
    def talk(connection: socket.socket) -> None:
        for _ in range(2):
            connection.sendall(bytes(9_000_001))
            assert len(wire.exactly(connection, 9_000_001)) == 9_000_001

    world.tcp("db.test", 9000, talk)

    def client() -> None:
        connection = wire.tunnel("db.test", 9000)
        for _ in range(2):
            connection.sendall(wire.exactly(connection, 9_000_001))
        assert wire.rest(connection) == b""

    wire.inside(world, client, "--allow", "db.test:9000")


def test_no_hello_for_another_name_reaches_the_origin(world: World) -> None:
    arrived: list[bytes] = []
    origin = world.tcp("cdn.test", 443, lambda connection: arrived.append(connection.recv(1)))

    def client() -> None:
        evil = wire.client_hello("evil.test")
        in_pieces = b"".join(b"\x16\x03\x01\x00\x01" + bytes([byte]) for byte in evil[5:])
        after_an_alert = b"\x15\x03\x03\x00\x02\x01\x5a" + evil
        for opening in (evil, in_pieces, after_an_alert, wire.client_hello(None), b"\x80\x2e\x01\x03\x01"):
            connection = wire.tunnel("cdn.test")
            connection.sendall(opening)
            assert wire.rest(connection)[:1] == b"\x15"
        connection = wire.tunnel("cdn.test")
        connection.sendall(wire.client_hello("CDN.test"))
        with contextlib.suppress(ConnectionError):
            wire.rest(connection)

    assert wire.inside(world, client, "--allow", "cdn.test").code == 77
    eventually(lambda: len(arrived) == len(origin.connections) == 6)
    assert b"".join(arrived) == b"\x16"


def test_socks5_refuses_what_it_cannot_do(world: World) -> None:
    def client() -> None:
        for request, status in ((b"\3\0\1\0\0\0\0\0\0", 7), (b"\1\0\x09", 8), (b"\1\0\3\4a..b\0\x50", 1)):
            connection = wire.proxy()
            connection.sendall(b"\5\1\0\5" + request)
            assert wire.rest(connection)[:4] == bytes([5, 0, 5, status])

    assert wire.inside(world, client, "--allow", "*").code == 77


def test_lookups_stay_inside_and_udp_fails_at_once(world: World) -> None:
    def client() -> None:
        address = socket.gethostbyname("payload.api.test")
        assert address == socket.gethostbyname("PAYLOAD.api.test.") != socket.gethostbyname("other.test")
        assert socket.gethostbyname("app.localhost") == "127.0.0.1"
        with pytest.raises(OSError, match="unreachable|permitted"):
            socket.socket(type=socket.SOCK_DGRAM).sendto(b"quic", (address, 443))

    assert wire.inside(world, client, "--allow", "*.api.test").code == 0
    assert not world.dns.lookups


def test_ipv6_origins_and_names_with_a_dead_address_work(world: World) -> None:
    world.http("six.test", at="public6")
    world.host("mixed.test", at=SILENT_ADDRESS)
    world.host("mixed.test", at="public")
    world.http("mixed.test", at="public")
    result = world.sh("curl -sS https://six.test/ https://mixed.test/", "--allow", "six.test", "--allow", "mixed.test")
    assert result.out == "hello\n" * 2


def test_a_slow_lookup_holds_up_nobody_else(world: World) -> None:
    asked, release = threading.Event(), threading.Event()

    def stall(name: str) -> None:
        if name.startswith("slow"):
            asked.set()
            release.wait(wire.PATIENCE)

    world.dns.before_answer = stall
    world.http("api.test")
    script = "curl -s https://slow.test/ & read x; curl -sS https://api.test/"
    run = world.spawn(world.program, "run", "--allow", "slow.test", "--allow", "api.test", "--", "sh", "-c", script)
    assert asked.wait(wire.PATIENCE)
    assert world.finish(run, "\n").out == "hello\n"
    release.set()


def test_a_private_address_is_blocked_whatever_the_name(world: World) -> None:
    inner = world.http("api.test", at="private")
    result = world.sh("curl -s http://api.test/ https://api.test/", *MASKED, env=KEY)
    assert (result.code, result.out.count("private-address"), inner.connections) == (77, 2, [])


@pytest.mark.parametrize("fault", ["other name", "expired", "unknown authority"])
def test_an_origin_with_a_bad_certificate_gets_no_request(world: World, fault: str) -> None:
    certificate = {
        "other name": lambda: world.ca.context("other.test"),
        "expired": lambda: world.ca.context("api.test", days=-1),
        "unknown authority": lambda: Authority().context("api.test"),
    }[fault]()
    api = world.http("api.test", tls=certificate)
    result = world.sh("curl -sk -w '%{http_code}' https://api.test/", *MASKED, env=KEY)
    assert (result.out[-3:], "certificate" in result.out, api.requests) == ("502", True, [])


def test_a_client_that_rejects_the_authority_is_named(world: World) -> None:
    world.http("api.test")
    world.write("pinned.pem", world.ca.file.read_bytes())
    result = world.sh("curl -s --cacert pinned.pem --capath /nonexistent https://api.test/", *MASKED, env=KEY)
    assert "rejected postern's certificate" in result.err


def test_last_words_wait_for_a_slow_lookup(world: World) -> None:
    heard: list[bytes] = []
    world.tcp("db.test", 8125, lambda connection: heard.append(wire.rest(connection)))
    world.dns.before_answer = lambda _: time.sleep(0.3)
    world.sh("exec bash -c 'echo metric > /dev/tcp/db.test/8125'", "--allow", "db.test:8125")
    eventually(lambda: heard == [b"metric\n"])


@pytest.mark.parametrize("options", [MASKED, MASKED[:2]], ids=["terminated", "tunnelled"])
def test_a_host_that_the_client_gave_up_on_is_reported_as_failed(world: World, options: tuple[str, ...]) -> None:
    world.host("api.test", at=SILENT_ADDRESS)
    script = "curl -s https://api.test/ & read x; kill $!"
    run = world.spawn(world.program, "run", *options, "--", "sh", "-c", script, env=KEY)
    eventually(lambda: "api.test" in world.dns.lookups)
    assert "api.test:443 was allowed but failed" in world.finish(run, "\n").err


def test_a_published_port_delivers_all_that_the_command_sent_before_it_ended(world: World) -> None:
    server = "import socket; s = socket.create_server(('127.0.0.1', 4173)); print(flush=True); "
    server += "s.accept()[0].sendall(bytes(8_000_000))"
    run = world.spawn(world.program, "run", "--publish-port", "4173", "--", "python3", "-c", server)
    assert run.stdout
    run.stdout.readline()
    with socket.create_connection(("127.0.0.1", 4173), wire.PATIENCE) as client:
        client.shutdown(socket.SHUT_WR)
        time.sleep(0.7)
        assert len(wire.rest(client)) == 8_000_000
    assert world.finish(run).code == 0


def test_mail_under_tls_works_on_a_host_with_a_secret(world: World) -> None:
    world.tcp("api.test", 993, lambda connection: connection.sendall(b"* OK"), tls=True)

    def client() -> None:
        assert wire.exactly(wire.tls("api.test", 993), 4) == b"* OK"

    assert wire.inside(world, client, *MASKED, "--allow", "api.test:993", env=KEY).code == 0
