"""Measures how the proxy's CPU time and memory grow when one thing is made ten times as large.

Run it as: PYTHONPATH=tests/e2e /usr/bin/python3 bench/growth.py
"""

import os
import re
import statistics
import sys
from pathlib import Path

from harness import SECRET, World, machine
from harness.internet import Internet

ROUNDS = 3
WARM_UP = """
import os, resource, socket, sys, wire
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
def get(connection, host="api.test", fields=""):
    connection.sendall(f"GET http://{host}/ HTTP/1.1\\r\\nHost: {host}\\r\\n{fields}\\r\\n".encode())
    return wire.reply(connection)[0]
first = wire.proxy()
get(first)
size = int(sys.argv[1])
print(flush=True)
input()
"""
WORK = {
    ("Bytes in a head, 2,000 requests", 6000): """
        field = "Cookie: " + "a" * size + "\\r\\n"
        assert all(get(first, fields=field) == 200 for _ in range(2000))""",
    ("Fields in a head, 2,000 requests", 9): """
        fields = "".join(f"X-{n}: value\\r\\n" for n in range(size))
        assert all(get(first, fields=fields) == 200 for _ in range(2000))""",
    ("Open connections", 1000): """
        held = [wire.proxy() for _ in range(size)]
        assert all(get(connection) == 200 for connection in held)""",
    ("Names looked up", 6000): """
        for n in range(size): socket.gethostbyname(f"n{n}.test")""",
    ("Blocked hosts in the report", 1000): """
        assert all(get(first, f"n{n}.test") == 403 for n in range(size))""",
}


def spent(pid: int) -> tuple[float, float]:
    """Milliseconds of CPU, and KiB of anonymous memory."""
    status = Path(f"/proc/{pid}/status").read_text()
    nanoseconds = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])
    return nanoseconds / 1e6, int(re.findall(r"RssAnon:\s*(\d+)", status)[0])


def cost(world: World, size: int) -> tuple[float, float]:
    options = ("--allow", "api.test", "--secret", "API_KEY=api.test", "--keep-exit-code")
    command = ("python3", "work.py", str(size))
    with open(os.devnull, "w") as nowhere:
        run = world.spawn(world.program, "run", *options, "--", *command, env={"API_KEY": SECRET}, stderr=nowhere)
    readings = []
    for _ in range(2):
        if not (run.stdin and run.stdout and run.stdout.readline()):
            sys.exit("the work failed")
        readings.append(spent(run.pid))
        print(file=run.stdin, flush=True)
    run.wait()
    return readings[1][0] - readings[0][0], readings[1][1] - readings[0][1]


def main() -> None:
    machine.enter(sys.argv)
    machine.furnish(machine.CHECKOUT / "build/postern")
    world = World(Internet())
    world.http("api.test")
    world.write("wire.py", (machine.CHECKOUT / "tests/e2e/wire.py").read_bytes())
    print("| Of what | Sizes | CPU, ms | Memory, KiB |\n|---|---|---|---|")
    for (name, size), work in WORK.items():
        steps = "\n".join(line.strip() for line in work.splitlines())
        world.write("work.py", f"{WARM_UP}{steps}\nprint(flush=True)\ninput()\n")
        samples = [[cost(world, each) for _ in range(ROUNDS)] for each in (size, 10 * size)]
        cpu, memory = (" → ".join(f"{statistics.median(s[at] for s in of):,.0f}" for of in samples) for at in (0, 1))
        print(f"| {name} | {size:,} → {10 * size:,} | {cpu} | {memory} |", flush=True)
    world.close()


if __name__ == "__main__":
    main()
