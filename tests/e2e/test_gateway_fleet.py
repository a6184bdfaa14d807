"""Three replicas behind HAProxy, and workers that are each fenced in a network namespace of their own."""

import socket
import subprocess
import threading

from gateways import WITH_KEY, Replica, grant, prepare, serve, stop, welcome
from harness import OWN_ADDRESS, Request, Response, World, eventually
from harness.processes import PATIENCE

PORTS = (3131, 3132, 3133)
URL = f"https://{OWN_ADDRESS}:3128"

POST = 'curl -fsS -d x -H "Authorization: Bearer $API_KEY" https://api.corp.test'

HAPROXY = f"""
global
    maxconn 400
    stats socket 127.0.0.1:9128
defaults
    mode tcp
    timeout connect 10s
    timeout client 2m
    timeout server 2m
    timeout check 10s
    retries 3
    option redispatch 1
listen gateway
    bind {OWN_ADDRESS}:3128
    # Not in turn: a job makes two connections, so of two replicas one would get every request.
    balance random(1)
    option httpchk GET /readyz
    default-server weight 100 check inter 100ms fall 1 rise 1 addr 127.0.0.1
"""

# POST, which nobody may retry. Each connection carries `sys.argv[1]` requests. It ends when its input does.
LOAD = """
import http.client, os, select, ssl, sys
context, lost = ssl.create_default_context(), []
for count in range(100_000):
    if select.select([sys.stdin], [], [], 0.002)[0]:
        break
    if count % int(sys.argv[1]) == 0:
        connection = http.client.HTTPSConnection("api.corp.test", context=context)
    try:
        connection.request("POST", "/", b"x", {"Authorization": "Bearer " + os.environ["API_KEY"]})
        reply = connection.getresponse()
        if not (body := reply.read()).startswith(b"welcome"):
            lost.append(body)
    except (OSError, http.client.HTTPException) as error:
        lost.append(error)
        connection.close()
for loss in lost:
    print(repr(loss))
"""


# A worker keeps its connection to one replica. New workers spread over all of them.
SHORT_JOBS = f"""
for _ in $(seq 5000); do
    [ -e enough ] && break
    postern run --quiet --gateway {URL} -- sh -c '{POST}/' >/dev/null 2>&1 || echo "a job ended with $?"
done
"""


class Fleet:
    def __init__(self, world: World) -> None:
        self.world = world
        self.release = threading.Event()
        self.api = world.http("api.corp.test", self.answer)
        prepare(world)
        world.write("load.py", LOAD)
        self.replicas = {port: self.start(port) for port in PORTS}
        servers = "".join(f"    server r{port} 127.0.0.1:{port} port {port + 6000}\n" for port in PORTS)
        world.spawn("haproxy", "-db", "-f", world.write("haproxy.cfg", HAPROXY + servers), stderr=subprocess.DEVNULL)
        eventually(lambda: world.outside(f"postern env --gateway {URL}", env=self.grant("probe")).code == 0)
        self.load = [self.work(f"load {size}", "/usr/bin/python3", "load.py", size) for size in ("1", "100000")]
        self.load.append(world.spawn("sh", "-c", SHORT_JOBS, env=self.grant("short jobs")))
        self.carry_load()

    def answer(self, request: Request) -> Response:
        if request.path == "/held":
            self.release.wait(PATIENCE)
        return welcome(request)

    def start(self, port: int) -> Replica:
        options = ("--public-address", OWN_ADDRESS, "--drain-delay", "1s")
        return serve(self.world, *options, port=port, address="0.0.0.0")

    def grant(self, subject: str) -> dict[str, str]:
        return {"POSTERN_GRANT": grant(self.world, *WITH_KEY, "--subject", subject)}

    def work(self, subject: str, *command: str) -> subprocess.Popen:
        return self.world.spawn(self.world.program, "run", "--gateway", URL, "--", *command, env=self.grant(subject))

    def is_up(self, port: int) -> bool:
        with socket.create_connection(("127.0.0.1", 9128)) as stats:
            stats.sendall(b"show stat\n")
            return any(f",r{port}," in line and ",UP," in line for line in stats.makefile())

    def carry_load(self) -> None:
        """Waits until every live replica has served some more requests."""
        for replica in self.replicas.values():
            enough = replica.metrics()["secret_uses_total"] + 2
            eventually(lambda: replica.metrics()["secret_uses_total"] >= enough)  # noqa: B023

    def losses(self) -> list[list[str]]:
        self.world.write("enough", "")
        return [self.world.finish(worker).out.splitlines() for worker in self.load]


def test_a_rolling_restart_loses_no_request(world: World) -> None:
    fleet = Fleet(world)
    for port in PORTS:
        stop(world, fleet.replicas[port])
        fleet.replicas[port] = fleet.start(port)
        eventually(lambda port=port: fleet.is_up(port))
        fleet.carry_load()
    assert fleet.losses() == [[], [], []]


def test_a_killed_replica_loses_only_its_requests_in_flight(world: World) -> None:
    fleet = Fleet(world)
    held = {f"held {number}": fleet.work(f"held {number}", "sh", "-c", POST + "/held") for number in range(6)}
    eventually(lambda: sum(request.path == "/held" for request in fleet.api.requests) == len(held))

    def held_on(port: int) -> set[str]:
        lines = [line for line in world.read(f"{port}.jsonl").splitlines() if '"event":"contact"' in line]
        return {subject for subject in held if any(f'"{subject}"' in line for line in lines)}

    victim = min((port for port in PORTS if held_on(port)), key=lambda port: len(held_on(port)))
    fleet.replicas.pop(victim).process.kill()
    fleet.carry_load()
    fleet.release.set()
    assert {subject for subject, worker in held.items() if world.finish(worker).code != 0} == held_on(victim)
    assert all(len(lost) <= 1 for lost in fleet.losses())  # each has one request in flight at a time
