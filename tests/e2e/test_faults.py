"""One fault or one client never takes the rest down, in a run or in a gateway."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gateways
import pytest
import stress
import wire
from harness import SECRET, Request, Response, World, eventually, live_processes
from harness.processes import PATIENCE
from test_proxy_limits import resident_kib

POLICY = """
allow: ["*.corp.test"]
secrets:
  API_KEY: {from: {file: ~/api-key}, hosts: [api.corp.test]}
  AWS_SECRET_ACCESS_KEY: {from: {file: ~/aws.json}, sign: aws-sigv4, hosts: [aws.corp.test]}
"""
ORIGIN = """
const [pem, address] = [require('fs').readFileSync(process.argv[2]), process.argv[3]];
const piece = Buffer.alloc(1 << 16);
const flood = (out, bytes) => { const more = () => { while (out.write(bytes)); }; out.on('drain', more); more(); };
// zstd blocks of one repeated byte: four bytes for 128 KiB.
const zstd = (window, blocks) => Buffer.from('28b52ffd00' + window + '02001000'.repeat(blocks) + '010000', 'hex');
const bombs = {'/bomb': zstd('38', 250000), '/windows': zstd('68', 20000)};
const server = require('http2').createSecureServer({key: pem, cert: pem, allowHTTP1: true, maxSessionMemory: 1000});
server.on('request', (request, reply) => {
    if (request.url == '/endless') return flood(reply, piece);
    if (bombs[request.url]) reply.setHeader('content-encoding', 'zstd');
    if (request.url == '/grpc') reply.setHeader('content-type', 'application/grpc');
    const body = bombs[request.url] || Buffer.from('\\0\\0\\0\\0\\2hi');
    request.resume().on('end', () => { reply.setHeader('content-length', body.length); reply.end(body); });
});
server.on('upgrade', (request, socket) => {
    socket.on('error', () => {});
    socket.write('HTTP/1.1 101 Switching\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\n\\r\\n');
    if (request.url == '/echo') socket.pipe(socket);
    else flood(socket, Buffer.concat([Buffer.from('827f0000000000010000', 'hex'), piece]));
});
server.listen(443, address, 4096, () => console.log('up'));
"""
MIB = 1024  # in KiB


def prepare(world: World) -> None:
    gateways.prepare(world, POLICY)
    world.write("~/api-key", SECRET)
    keys = {"AccessKeyId": stress.AWS_KEY_ID, "SecretAccessKey": "k7Rw/Xq2Lm9Zt4+Bn8Vc1Hd6Fs3Jp0YgAe5Uo/Ti"}
    world.write("~/aws.json", json.dumps(keys))
    for module in (stress, wire):
        world.write(f"{module.__name__}.py", Path(str(module.__file__)).read_bytes())


def fast_origin(world: World) -> None:
    address = world.host("api.corp.test")
    world.dns.records["aws.corp.test"] = world.dns.records["api.corp.test"]
    pem = world.write("~/origin.pem", world.ca.issue("api.corp.test", "aws.corp.test").read_bytes())
    with world.network.far_side():
        origin = world.spawn("node", world.write("~/origin.js", ORIGIN), pem, address, user=0)
    assert line_of(origin) == "up"


def line_of(process: subprocess.Popen) -> str:
    assert process.stdout
    return str(process.stdout.readline()).strip()


def go_on(process: subprocess.Popen) -> None:
    print(file=process.stdin, flush=True)


def worker(world: World, url: str, *scenario: str) -> subprocess.Popen:
    """With a grant of its own."""
    token = gateways.grant(world, "--allow", "*.corp.test", "--secret", "API_KEY", "--secret", "AWS_SECRET_ACCESS_KEY")
    proxy = url.replace("//", f"//grant:{token}@")
    return world.spawn("python3", "stress.py", *scenario, env={"HTTPS_PROXY": proxy})


@dataclass
class Stressed:
    client: subprocess.Popen
    postern: subprocess.Popen


def stressed(world: World, door: str, *scenario: str) -> Stressed:
    prepare(world)
    if door == "gateway":
        replica = gateways.serve(world, threads=1)
        return Stressed(worker(world, replica.url, *scenario), replica.process)
    run = world.spawn(world.program, "run", "--policy", "gateway.yaml", "--", "python3", "stress.py", *scenario)
    return Stressed(run, run)


both_doors = pytest.mark.parametrize("door", ["run", "gateway"])


def test_an_http2_origin_that_stops_answering_gets_no_new_requests_and_keeps_its_old_ones(world: World) -> None:
    flowing, asked = threading.Event(), threading.Event()
    real = world.http("real.test", protocols=["h2"], tls=world.ca.context("api.test"), at="loopback")

    def relay(client: socket.socket) -> None:
        is_first = len(front.connections) == 1

        def copy(source: socket.socket, sink: socket.socket) -> None:
            with contextlib.suppress(OSError):
                while data := source.recv(1 << 16):
                    if is_first and not flowing.is_set():
                        asked.set()
                        flowing.wait()
                    sink.sendall(data)

        with socket.create_connection((real.address, 443)) as origin:
            threading.Thread(target=copy, args=(origin, client), daemon=True).start()
            copy(client, origin)

    front = world.tcp("api.test", 443, relay)
    flowing.set()
    call = "curl -s -d x https://api.test/"
    script = f"{call}; read x; {call} & for n in $(seq 40); do {call} -m 1 && break; done; wait $!"
    options = ("--allow", "api.test", "--inspect")
    run = world.spawn(world.program, "run", *options, "--", "sh", "-c", script)
    assert line_of(run) == "hello"
    flowing.clear()
    go_on(run)
    try:
        assert asked.wait(PATIENCE)
        eventually(lambda: len(real.requests) > 1)  # which only another connection can have carried
        assert line_of(run) == "hello"
    finally:
        flowing.set()
    assert line_of(run) == "hello"


@pytest.mark.slow
@pytest.mark.parametrize("protocol", ["h2", "http/1.1"])
def test_a_get_on_a_connection_whose_path_has_gone_is_sent_again(world: World, protocol: str) -> None:
    api = world.http("api.test", protocols=[protocol])
    script = "curl -s https://api.test/; read x; curl -s -m 25 https://api.test/"
    run = world.spawn(world.program, "run", "--allow", "api.test", "--inspect", "--", "sh", "-c", script)
    assert line_of(run) == "hello"
    sockets = subprocess.check_output(["ss", "-Htn", "state", "established", "dst", api.address], text=True)
    port = sockets.split()[2].rpartition(":")[2]

    def black_hole(verb: str) -> None:
        subprocess.run(["ip", "rule", verb, "ipproto", "tcp", "sport", port, "blackhole"], check=True)
        with world.network.far_side():
            subprocess.run(["ip", "rule", verb, "ipproto", "tcp", "dport", port, "blackhole"], check=True)

    black_hole("add")
    try:
        assert world.finish(run, "\n").out == "hello\n"
    finally:
        black_hole("del")


@both_doors
def test_a_full_pool_gives_up_its_oldest_connection(world: World, door: str) -> None:
    together = threading.Barrier(530)

    def in_a_burst(_: Request) -> Response:
        together.wait(PATIENCE)
        return Response("hello")

    world.http("cdn.corp.test", in_a_burst)
    calm = world.http("docs.corp.test")
    assert line_of(stressed(world, door, "burst_then_calm", "cdn.corp.test", "docs.corp.test").client) == "{200}"
    assert len(calm.connections) == 1


def test_a_revoked_grant_keeps_no_origin_connection(world: World) -> None:
    closed = threading.Event()

    def talk(connection: socket.socket) -> None:
        wire.head(connection)
        connection.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")
        connection.recv(1)
        closed.set()

    world.tcp("cdn.corp.test", 80, talk)
    prepare(world)
    replica = gateways.serve(world)
    token = gateways.grant(world, "--allow", "cdn.corp.test")
    assert world.outside(f"curl -fs -x grant:{token}@127.0.0.1:3128 http://cdn.corp.test/").code == 0
    world.write("gateway.yaml", f"{POLICY}revoked: [{gateways.claims(token)['jti']}]")
    replica.reload()
    assert closed.wait(20)  # an idle connection lasts for 30 s


def settled(measure: Iterator[int]) -> int:
    """The first value that the next five repeat."""
    last, repeats = next(measure), 0
    while repeats < 5:
        time.sleep(0.1)
        last, repeats = (value, 0) if (value := next(measure)) != last else (last, repeats + 1)
    return last


@pytest.mark.unsanitized
def test_unread_downloads_stay_within_a_grants_share_and_the_memory_goes_back(world: World) -> None:
    fast_origin(world)
    prepare(world)
    replica = gateways.serve(world, "--buffer-memory", "128")
    pid, before = replica.process.pid, resident_kib(replica.process.pid)
    hog = worker(world, replica.url, "unread", "api.corp.test", "/endless", "3")
    assert line_of(hog) == "holding"
    eventually(lambda: replica.metrics()["buffered_bytes"] > 20 << 20)
    assert settled(iter(lambda: replica.metrics()["buffered_bytes"], None)) <= 64 << 20
    assert world.finish(worker(world, replica.url, "ordinary", "api.corp.test"), "\n").code == 0
    assert resident_kib(pid) - before < 100 * MIB
    go_on(hog)
    eventually(lambda: replica.metrics()["buffered_bytes"] < 1 << 20)
    eventually(lambda: resident_kib(pid, "VmRSS") - before < 20 * MIB)


def test_a_grant_past_its_share_loses_a_connection_and_the_log_says_why(world: World) -> None:
    fast_origin(world)
    prepare(world)
    replica = gateways.serve(world, "--buffer-memory", "32")
    assert line_of(worker(world, replica.url, "unread", "api.corp.test", "/windows", "1")) == "holding"
    eventually(lambda: "closed to free memory" in world.read("3128.jsonl"))
    assert world.finish(worker(world, replica.url, "ordinary", "api.corp.test"), "\n").code == 0
    gateways.stop(world, replica)


@pytest.mark.unsanitized
def test_uploads_that_must_be_hashed_take_turns(world: World) -> None:
    fast_origin(world)
    prepare(world)
    replica = gateways.serve(world, "--buffer-memory", "64")
    before = resident_kib(replica.process.pid)
    assert line_of(worker(world, replica.url, "hashed_uploads", "aws.corp.test", "10", "10")) == "{200}"
    assert resident_kib(replica.process.pid) - before < 64 * MIB


@pytest.mark.slow
@pytest.mark.unsanitized
@both_doors
@pytest.mark.parametrize(
    "scenario",
    [("unread", "api.corp.test", "/endless", "8"), ("hashed_uploads", "aws.corp.test", "10", "60")],
    ids=["2000 downloads", "ten uploads"],
)
def test_one_client_takes_at_most_half_of_the_default_memory(world: World, door: str, scenario: tuple) -> None:
    fast_origin(world)
    subject = stressed(world, door, *scenario)
    assert line_of(subject.client) in ("holding", "{200}")
    time.sleep(5)
    peak = settled(iter(lambda: resident_kib(subject.postern.pid), None))
    print(f"peak {peak // MIB} MiB")
    assert peak < 300 * MIB


@both_doors
def test_a_reply_that_decodes_to_gigabytes_holds_up_no_other(world: World, door: str) -> None:
    fast_origin(world)
    result = world.finish(stressed(world, door, "bomb", "api.corp.test", "/bomb").client)
    assert result.out == "{200} under way\n"


@both_doors
def test_abandoned_lookups_hold_up_no_other(world: World, door: str) -> None:
    released = threading.Event()
    world.http("cdn.corp.test")
    world.dns.before_answer = lambda name: ".slow." in name and released.wait(PATIENCE)
    world.env["RES_OPTIONS"] = "timeout:5 attempts:5"
    try:
        subject = stressed(world, door, "abandoned_lookups", "cdn.corp.test", "300")
        assert line_of(subject.client) == "200"
        assert len(list(Path(f"/proc/{subject.postern.pid}/task").iterdir())) > 256  # they are under way still
    finally:
        released.set()


def gateway_with_unread_log(world: World) -> gateways.Replica:
    world.http("cdn.corp.test")
    world.write("gateway.yaml", "allow: [cdn.corp.test]")
    listen = ("--listen", "127.0.0.1:3128", "--admin", "127.0.0.1:9128", "--policy", "gateway.yaml")
    replica = gateways.Replica(world.spawn(world.program, "serve", *listen, stderr=subprocess.STDOUT), 3128)
    eventually(replica.is_ready)
    world.spawn("curl", "-s", "-o", "/dev/null", "-x", replica.url, f"http://cdn.corp.test/{'x' * 1500}[1-1000]")
    eventually(lambda: not replica.is_ready())
    return replica


def test_a_gateway_whose_stdout_is_not_read_is_not_ready_and_obeys_signals(world: World) -> None:
    replica = gateway_with_unread_log(world)
    replica.process.send_signal(signal.SIGTERM)
    replica.process.send_signal(signal.SIGINT)
    assert replica.process.wait(12) == 125  # it would end by itself later


@pytest.mark.slow
def test_a_gateway_whose_stdout_is_not_read_ends_by_itself(world: World) -> None:
    assert gateway_with_unread_log(world).process.wait(PATIENCE) == 125


@pytest.mark.slow
def test_a_run_whose_log_is_not_read_is_stopped(world: World) -> None:
    world.http("cdn.corp.test")
    os.mkfifo(world.path("~/log"))
    world.own()
    reader = os.open(world.path("~/log"), os.O_RDONLY | os.O_NONBLOCK)
    script = f"curl -s -o /dev/null 'http://cdn.corp.test/{'x' * 1500}[1-1000]'"
    result = world.postern("run", "--allow", "cdn.corp.test", "--audit", world.path("~/log"), "--", "sh", "-c", script)
    os.close(reader)
    assert (result.code, "nobody has read the audit log" in result.err) == (125, True)


HANGING_SOURCE = "secrets: {API_KEY: {hosts: [api.corp.test], from: {command: [sh, -c, 'sleep 987; true']}}}"


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_source_that_hangs_does_not_outlive_postern(world: World, how: int) -> None:
    world.write("p.yaml", HANGING_SOURCE)
    run = world.spawn(world.program, "run", "--policy", "p.yaml", "--", "true")
    eventually(lambda: len(live_processes("sleep 987")) == 2)
    run.send_signal(how)
    eventually(lambda: not live_processes("sleep 987"))


def test_a_reload_that_waits_for_a_source_does_not_hold_up_the_drain(world: World) -> None:
    prepare(world)
    replica = gateways.serve(world)
    world.write("gateway.yaml", HANGING_SOURCE)
    replica.process.send_signal(signal.SIGHUP)
    eventually(lambda: live_processes("sleep 987"))
    gateways.stop(world, replica)
    eventually(lambda: not live_processes("sleep 987"))


def test_a_refresh_that_hangs_does_not_hold_up_the_exit(world: World) -> None:
    source = world.write("~/keys/key", SECRET)
    world.write("p.yaml", "secrets: {API_KEY: {hosts: [api.corp.test], from: {file: ~/keys/key}, refresh: 1s}}")
    run = world.spawn(world.program, "run", "--policy", "p.yaml", "--", "sh", "-c", "echo up; read x")
    assert line_of(run) == "up"
    source.unlink()
    os.mkfifo(source)
    source.chmod(0o666)

    def silent_writer() -> int:
        with contextlib.suppress(OSError):  # until postern has it open
            return os.open(source, os.O_WRONLY | os.O_NONBLOCK)
        return 0

    writer = eventually(silent_writer)
    assert world.finish(run, "\n").code == 0
    os.close(writer)


@pytest.mark.slow
@pytest.mark.unsanitized
def test_ordinary_grants_lose_nothing_while_hostile_ones_share_a_gateway_of_512_mib(world: World) -> None:
    """With half of that for buffers, as the gateway would choose in such a control group."""
    fast_origin(world)
    prepare(world)
    pem = world.write("~/listener.pem", world.ca.issue("gateway.test").read_bytes())
    listen = ("--listen", "127.0.0.1:3128", "--admin", "127.0.0.1:9128", "--threads", "2", "--buffer-memory", "256")
    files = ("--policy", "gateway.yaml", "--keys", "keys", "--audit", "log.jsonl")
    plain = gateways.serve(world, "--buffer-memory", "256", port=3130)
    limited = ("prlimit", "--nofile=900", world.program, "serve", *listen, *files, "--tls-cert", pem, "--tls-key", pem)
    secure = gateways.Replica(world.spawn(*limited), 3128)
    eventually(secure.is_ready)
    secure_url = "https://127.0.0.1:3128"
    ordinary = [worker(world, url, "ordinary", "api.corp.test") for url in (plain.url, plain.url, secure_url)]
    assert [line_of(each) for each in ordinary] == ["started"] * 3

    for _ in range(int(os.environ.get("SOAK_LAPS", "5"))):
        hostile = [
            worker(world, plain.url, "unread", "api.corp.test", "/endless", "8"),
            worker(world, plain.url, "unread", "api.corp.test", "/endless", "4"),
            worker(world, plain.url, "unread", "api.corp.test", "/windows", "2"),
            worker(world, plain.url, "hashed_uploads", "aws.corp.test", "4", "30"),
            worker(world, plain.url, "unread_websockets", "api.corp.test", "50"),
            worker(world, secure_url, "unread_websockets", "api.corp.test", "50"),
        ]
        assert all([line_of(each) for each in hostile][-2:])
        hostile.append(worker(world, secure_url, "crowd_in", "1000"))  # more than it has descriptors for
        assert line_of(hostile[-1]) == "holding"
        time.sleep(5)
        for each in hostile:
            each.kill()
        eventually(lambda: plain.metrics()["buffered_bytes"] < 4 << 20)

    assert [world.finish(each, "\n").code for each in ordinary] == [0] * 3
    peaks = [resident_kib(replica.process.pid) // MIB for replica in (plain, secure)]
    print(f"peaks {peaks} MiB")
    assert max(peaks) < 400
    eventually(lambda: resident_kib(plain.process.pid, "VmRSS") < 80 * MIB)
    assert "no file descriptors are left" in gateways.stop(world, secure)
