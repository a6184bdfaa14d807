"""Names and addresses inside the fence: the command's own servers, stand-in addresses, and records other than those."""

import struct

import gateways
import pytest
from harness import SECRET, World

SRV, TXT = 33, 16

OWN_SERVER = """
    import http.server, os, socket, subprocess, threading, urllib.request
    class Echo(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            body += f" {self.path} {self.headers['Authorization']}\\n".encode()
            self.send_response(200); self.send_header("Content-Length", len(body)); self.end_headers()
            self.wfile.write(body)
    class Server(http.server.ThreadingHTTPServer): address_family = socket.AF_INET6
    threading.Thread(target=Server(("::", 8123), Echo).serve_forever, daemon=True).start()
"""


def test_the_commands_own_server_answers_by_all_its_names(world: World) -> None:
    client = """
    for host in ("0.0.0.0", "127.0.0.2", "[::1]", "[::]", "app.localhost", socket.gethostname()):
        print(urllib.request.urlopen(f"http://{host}:8123/a?b", b"sent").read().decode(), end="", flush=True)
    for way in ("--proxytunnel", "--socks5-hostname 127.0.0.1:61080"):
        subprocess.run(f"curl -sS {way} -d sent 'http://0.0.0.0:8123/a?b'", shell=True)"""
    result = world.python(OWN_SERVER + client)
    assert (result.code, result.out) == (0, "sent /a?b None\n" * 8)


def test_the_commands_own_server_never_gets_a_secret(world: World) -> None:
    client = """
    subprocess.run('curl -sS --noproxy "" -d x -H "Authorization: $KEY" http://localhost:8123/', shell=True)
    print("x /", os.environ["KEY"])"""
    options = ("--allow", "localhost:8123", "--allow-private", "127.0.0.1", "--secret", "KEY=localhost")
    echoed, placeholder = world.python(OWN_SERVER + client, *options, env={"KEY": SECRET}).out.splitlines()
    assert echoed == placeholder
    assert SECRET not in echoed


def test_a_loopback_port_with_no_server_inside_is_still_blocked(world: World) -> None:
    outside = world.http("machine.test", at="127.0.0.1", port=8123)
    result = world.sh("curl -s http://0.0.0.0:8123/")
    assert (result.code, "not-allowed" in result.out, outside.connections) == (77, True, [])


def test_a_public_name_looks_public(world: World) -> None:
    source = "import ipaddress, socket; print(ipaddress.ip_address(socket.gethostbyname('api.test')).is_global)"
    assert world.python(source).out == "True\n"


def look_up(world: World, name: str, kind: str, *options: str) -> tuple[int, str, str]:
    script = f"dns.resolve('{name}', '{kind}', (error, found) => console.log(error?.code ?? JSON.stringify(found)))"
    result = world.postern("run", *options, "--", "node", "-e", script)
    return result.code, result.out, result.err


@pytest.mark.parametrize("rule", ["cluster.test", "cluster.test:27017"])
def test_the_service_records_of_an_allowed_name_resolve(world: World, rule: str) -> None:
    world.dns.other_records["_mongodb._tcp.cluster.test", SRV] = [struct.pack("!3H", 0, 0, 27017) + b"\2db\4test\0"]
    code, out, _ = look_up(world, "_mongodb._tcp.cluster.test", "SRV", "--allow", rule)
    assert (code, '"name":"db.test"' in out, '"port":27017' in out) == (0, True, True)


def test_a_long_answer_comes_over_tcp(world: World) -> None:
    world.dns.other_records["cluster.test", TXT] = [b"\xc8" + letter * 200 for letter in (b"X", b"Y", b"Z")]
    _, out, _ = look_up(world, "cluster.test", "TXT", "--allow", "cluster.test")
    assert [out.count(letter) for letter in "XYZ"] == [200] * 3


def test_a_missing_record_is_missing(world: World) -> None:
    assert look_up(world, "cluster.test", "TXT", "--allow", "cluster.test")[:2] == (0, "ENOTFOUND\n")


@pytest.mark.parametrize("name", ["evil.test", "data.cluster.test", "_a._b._c.cluster.test"])
def test_a_blocked_name_is_never_looked_up(world: World, name: str) -> None:
    code, out, said = look_up(world, name, "TXT", "--allow", "cluster.test")
    assert (code, out, world.dns.lookups) == (77, "EREFUSED\n", [])
    assert "not-allowed" in said


def test_a_server_that_is_not_published_gets_a_hint(world: World) -> None:
    source = "import socket, sys; servers = [socket.create_server(('', p)) for p in (0, 3000, 3001)]; sys.stdin.read()"
    run = world.spawn("postern", "run", "--publish-port", "3000", "--", "/usr/bin/python3", "-c", source)
    run.stderr.readline()
    assert "--publish-port 3001" in run.stderr.readline()
    assert "--publish-port" not in world.finish(run).err


def test_through_a_gateway_a_service_lookup_is_a_block(world: World) -> None:
    gateways.prepare(world)
    gateway = gateways.serve(world)
    world.env["POSTERN_GRANT"] = gateways.grant(world, "--allow", "db.corp.test")
    code, out, said = look_up(world, "_mongodb._tcp.db.corp.test", "SRV", "--gateway", gateway.url)
    assert (code, out, world.dns.lookups) == (77, "EREFUSED\n", [])
    assert "cannot be looked up through a gateway" in said
    gateways.stop(world, gateway)
