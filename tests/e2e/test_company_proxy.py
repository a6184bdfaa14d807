"""Going out through the proxy that postern itself was started with."""

import base64
import contextlib
import socket
import threading
import urllib.parse

import pytest
import wire
from harness import SECRET, Authority, World

LOGIN = b"Proxy-Authorization: Basic " + base64.b64encode(b"corp:p@ss-word")
MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")


def copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)


class CompanyProxy:
    """Knows one origin, whatever name it is asked for."""

    def __init__(self, world: World, origin: str, tls: bool = False) -> None:
        self.origin = origin
        self.heads: list[bytes] = []
        world.tcp("proxy.corp.test", 3128, self.talk, tls=tls, at="private")
        url = f"http{'s' * tls}://corp:p%40ss-word@proxy.corp.test:3128"
        self.env = {"HTTPS_PROXY": url, "HTTP_PROXY": url, "API_KEY": SECRET}

    def talk(self, client: socket.socket) -> None:
        head = wire.head(client)
        self.heads.append(head)
        if LOGIN not in head:
            client.sendall(b"HTTP/1.1 407 Login\r\nContent-Length: 0\r\n\r\n")
        elif b"/broken" in head:
            page = head + urllib.parse.quote(head).encode()
            client.sendall(b"HTTP/1.1 503 Broken\r\nContent-Length: %d\r\n\r\n%s" % (len(page), page))
        elif not head.startswith(b"CONNECT"):
            client.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nforwarded\n")
        else:
            with socket.create_connection((self.origin, 443)) as origin:
                client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                threading.Thread(target=copy, args=(origin, client), daemon=True).start()
                copy(client, origin)


def test_only_allowed_hosts_reach_it_and_its_password_stays_outside(world: World) -> None:
    api = world.http("api.test")
    company = CompanyProxy(world, api.address)
    script = 'env; curl -s -H "Authorization: Bearer $API_KEY" https://api.test/ http://api.test/a?b https://evil.test/'
    result = world.sh(script, *MASKED, env=company.env)
    assert "hello\nforwarded\n" in result.out
    assert "ss-word" not in result.out + result.err
    assert [head.split(b" HTTP")[0] for head in company.heads] == [b"CONNECT api.test:443", b"GET http://api.test/a?b"]
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"


def test_a_name_that_only_the_proxy_can_resolve_works_with_the_companys_authority(world: World) -> None:
    authority = Authority()
    company = CompanyProxy(world, world.http("hidden.test", tls=authority.context("api.test")).address)
    world.write("~/company.pem", authority.file.read_bytes())
    env = {**company.env, "SSL_CERT_FILE": str(world.path("~/company.pem"))}
    assert world.sh("curl -sS https://api.test/", *MASKED, env=env).out == "hello\n"


def test_a_proxy_that_speaks_tls(world: World) -> None:
    company = CompanyProxy(world, world.http("api.test").address, tls=True)
    assert world.sh("curl -sS http://api.test/", *MASKED, env=company.env).out == "forwarded\n"


@pytest.mark.parametrize("exceptions", ["api.test", "other.test, .TEST", "*"])
def test_no_proxy_is_honoured(world: World, exceptions: str) -> None:
    company = CompanyProxy(world, world.http("api.test").address)
    result = world.sh("curl -sS https://api.test/", *MASKED, env={**company.env, "NO_PROXY": exceptions})
    assert (result.out, company.heads) == ("hello\n", [])


def test_a_private_address_is_not_asked_of_it(world: World) -> None:
    company = CompanyProxy(world, world.http("api.test", at="private").address)
    result = world.sh("curl -s https://api.test/", *MASKED, env=company.env)
    assert (result.code, "private-address" in result.out, company.heads) == (77, True, [])


def test_a_refused_login_is_a_failure_that_says_so(world: World) -> None:
    world.http("api.test")
    CompanyProxy(world, "")
    url = "proxy.corp.test:3128"
    env = {"https_proxy": url, "http_proxy": url, "API_KEY": SECRET}
    result = world.sh("curl -s -w '[%{http_code}]' https://api.test/ http://api.test/", *MASKED, env=env)
    assert (result.code, result.out.count("[502]"), result.out.count("login")) == (0, 2, 2)


def test_a_proxy_url_that_cannot_be_used_stops_the_run(world: World) -> None:
    result = world.postern("run", "--", "true", env={"HTTPS_PROXY": "socks4://corp:private-word@proxy.corp.test"})
    assert (result.code, "HTTPS_PROXY" in result.err, "private-word" in result.err) == (125, True, False)


def test_it_is_asked_for_the_judged_host_whatever_the_host_field_says(world: World) -> None:
    address = world.http("api.test").address
    company = CompanyProxy(world, address)
    script = f"curl -s --noproxy '*' -H 'Host: evil.test' http://{address}/x"
    assert world.sh(script, "--allow", address, env=company.env).out == "forwarded\n"
    assert company.heads[0].startswith(f"GET http://{address}/x HTTP/1.1\r\nHost: {address}\r\n".encode())


@pytest.mark.parametrize("options", [MASKED, MASKED[:2]], ids=["bound", "plain"])
def test_an_error_page_that_quotes_the_login_is_masked(world: World, options: tuple[str, ...]) -> None:
    company = CompanyProxy(world, world.http("api.test").address)
    result = world.sh("curl -s http://api.test/broken", *options, env=company.env)
    assert result.out.count("Proxy-Authorization") == 2
    assert LOGIN.split()[-1][:16].decode() not in result.out
