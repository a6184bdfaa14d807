"""The work that is measured, and the targets."""

from dataclasses import dataclass
from typing import Literal

import projects
from contenders import Job
from meters import (
    IDLE_CPU,
    RATE,
    Meter,
    bulk,
    command,
    efficiency,
    first_request,
    from_inside,
    idle,
    loopback_connect,
    requests,
    verdict,
)
from stage import API, FILES, INDEX, LARGE_BYTES


@dataclass(frozen=True)
class Target:
    """postern's figure is held against `limit` itself, or `limit` times the reference's, or `limit` more than it."""

    form: Literal["at most", "times at most", "times at least", "more at most"]
    limit: float
    reference: str = ""
    unit: str = ""  # default: the row's main one


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    meter: Meter
    contenders: str
    targets: tuple[Target, ...] = ()
    job: Job = Job()
    once: bool = False  # a single round is enough
    charted: bool = False


def within(limit: float, reference: str) -> Target:
    return Target("times at most", limit, reference)


ENTRIES = "postern postern-socks5 postern-captured"
KERNELS = "postern postern-no-landlock"
RIVALS = "squid mitmproxy sandbox-runtime varlock"
SMALL = f"--host={API} --path=/small"
MANY = f"{SMALL} --connections=32"
RECONNECT = f"{SMALL} --connections=8 --reconnect"
PLAIN = f"--host={FILES} --path=/small --port=80 --connections=32"
LARGE = f"--host={API} --path=/large"
LEVEL = (within(1.15, "nginx"),)
NO_IDLE_CPU = Target("at most", 1, unit=IDLE_CPU)
CLONE = f"git -c 'http.extraHeader=Authorization: Bearer '$GIT_KEY clone -q https://{projects.GIT}/ clone"
PIP_INSTALL = (
    "python3 -m pip install -q --disable-pip-version-check --no-cache-dir --target site -r requirements.txt"
    f" --index-url https://__token__:$INDEX_KEY@{INDEX}/simple"
)
NPM_CI = command(
    "npm ci --silent --prefix app --cache app/cache",
    prepare="rm -rf app/node_modules app/cache",
    setup=projects.serve_packages,
)

# fmt: off
ROWS = (
    Row("launch", "Start `true` with a secret and a preset", command("true", runs=20),
        f"{KERNELS} packaged bubblewrap codex sandbox-runtime varlock", (within(2, "bubblewrap"),),
        Job(options=("--preset", "pypi")), charted=True),
    Row("first", "First HTTPS request of a run", first_request(SMALL),
        f"{ENTRIES} postern-no-landlock packaged direct sandbox-runtime varlock",
        (Target("more at most", 5, "direct"),)),

    Row("request", "Masked request", requests(MANY),
        f"{ENTRIES} packaged nginx {RIVALS}", (within(0.8, "nginx"), Target("times at least", 3, "squid", RATE)),
        charted=True),
    Row("request-16", "Masked request, 16 secrets", requests(MANY),
        f"{ENTRIES} nginx varlock", LEVEL, Job(secrets=16)),
    Row("request-fields", "Masked request, 30 more header fields", requests(f"{MANY} --more-fields=30"),
        f"{ENTRIES} nginx squid varlock", LEVEL),
    Row("request-single", "Masked request, one connection", requests(SMALL), f"{ENTRIES} nginx squid varlock", LEVEL),
    Row("http2", "Masked request over HTTP/2", requests(f"{SMALL} --connections=4 --streams=8"),
        f"{ENTRIES} nginx", (within(1.3, "nginx"),), Job(http2=True)),
    Row("plain", "Plain HTTP request", requests(PLAIN),
        f"{ENTRIES} nginx {RIVALS} codex", (within(1.3, "nginx"),), Job("plain")),
    Row("connection", "New terminated connection", requests(RECONNECT),
        f"{ENTRIES} postern-no-landlock packaged nginx {RIVALS}", (within(0.8, "nginx"), within(0.2, "squid"))),

    Row("download", "Masked download", bulk(LARGE), f"{ENTRIES} packaged nginx {RIVALS}", LEVEL, charted=True),
    Row("download-16", "Masked download, 16 secrets", bulk(LARGE),
        f"{ENTRIES} nginx varlock", LEVEL, Job(secrets=16)),
    Row("download-chunked", "Masked download, chunked", bulk(f"--host={API} --path=/chunked"),
        f"{ENTRIES} nginx squid varlock", LEVEL),
    Row("download-gzip", "Masked download, gzip", bulk(f"--host={API} --path=/compressed"), f"{ENTRIES} nginx", LEVEL),
    Row("upload", "Masked upload", bulk(f"--host={API} --path=/uploads/file --upload={LARGE_BYTES}"),
        f"{ENTRIES} nginx squid sandbox-runtime varlock", (*LEVEL, within(0.4, "squid"))),
    Row("tunnel", "Tunnelled download", bulk(f"--host={FILES} --path=/large"),
        f"{ENTRIES} haproxy {RIVALS} codex", (within(1.1, "haproxy"),), Job("tunnel")),
    Row("tunnel-raw", "Tunnelled download without TLS", bulk(f"--host={FILES} --port=8080 --path=/large"),
        f"{ENTRIES} haproxy varlock", (within(1.1, "haproxy"),), Job("raw", options=("--allow", f"{FILES}:8080"))),

    Row("idle-tunnel", "Idle tunnel", idle(f"--host={FILES} --path=/small"),
        f"{ENTRIES} haproxy {RIVALS}", (Target("at most", 4), NO_IDLE_CPU), Job("tunnel"), once=True),
    Row("idle-terminated", "Idle terminated connection", idle(SMALL),
        f"{ENTRIES} nginx {RIVALS}", (Target("at most", 32), NO_IDLE_CPU), once=True),

    Row("gateway", "Gateway with 1,000 live grants: masked request", requests(MANY),
        "postern-gateway run", (within(1.1, "run"),)),
    Row("gateway-connection", "Gateway: new terminated connection", requests(RECONNECT), "postern-gateway run"),
    Row("gateway-threads", "Gateway on two threads", efficiency(f"{SMALL} --connections=64"),
        "two-threads one-thread", (Target("times at least", 0.95, "one-thread"),), Job(grants=64)),
    Row("gateway-idle", "Gateway: idle terminated connection", idle(SMALL), "postern-gateway", once=True),

    Row("verdict", "Verdict with 100,000 rules", verdict,
        "postern 10-rules", (within(1.2, "10-rules"),), Job(rules=100_000)),
    Row("rules", "Plain request on a new connection, 100,000 rules", requests(f"{PLAIN} --reconnect"),
        "postern 10-rules", (within(1.2, "10-rules"),), Job("plain", rules=100_000)),
    Row("rules-load", "Start `true` with 100,000 rules", command("true"),
        "postern 10000-rules", (within(12, "10000-rules"),), Job(rules=100_000)),

    Row("git", "`git clone`", command(f'sh -c "{CLONE}"', prepare="rm -rf clone", setup=projects.serve_repository),
        f"{KERNELS} direct varlock", (within(1.03, "direct"),), Job(key=("GIT_KEY", projects.GIT))),
    Row("npm", "`npm ci`", NPM_CI, f"{KERNELS} direct", (within(1.03, "direct"),), Job(hosts=(API,))),
    Row("npm-mixed", "`npm ci`, with a tunnelled host allowed too", NPM_CI,
        f"{KERNELS} direct", (within(1.03, "direct"),)),
    Row("pip", "`pip install`", command(f'sh -c "{PIP_INSTALL}"', prepare="rm -rf site", setup=projects.serve_wheels),
        f"{KERNELS} direct", (within(1.03, "direct"),), Job(key=("INDEX_KEY", INDEX))),

    Row("read", "Reading 25,000 files (`grep -r`)", command("grep -rc open tree", 3, setup=projects.make_tree),
        f"{KERNELS} direct", (within(1.02, "direct"),)),
    Row("unpack", "Unpacking 25,000 files",
        command("tar xf tree.tar.gz", prepare="rm -rf tree", setup=projects.make_tree),
        f"{KERNELS} direct", (within(1.25, "direct"),)),
    Row("build", "A C++ build", command("sh -c 'cd program && g++ -c *.cpp'", setup=projects.make_program),
        f"{KERNELS} direct", (within(1.03, "direct"),)),
    Row("tests", "A test suite", command("python3 -m pytest -q suite", setup=projects.make_tests),
        f"{KERNELS} direct", (within(1.03, "direct"),)),
    Row("connect", "`connect` on loopback", loopback_connect,
        f"{KERNELS} direct", (Target("more at most", 15, "direct"),)),

    # Last, since they leave the home folder full.
    Row("launch-home", "Start in a lived-in home, with three presets", command("true", 20, setup=projects.live_in_home),
        f"{KERNELS} packaged bubblewrap", (within(1.5, "bubblewrap"),),
        Job(options=("--preset=claude-code,npm,github",))),
    Row("command", "One command of an agent", from_inside("true", 20),
        f"{KERNELS} packaged bubblewrap", (within(1, "bubblewrap"),), Job(options=("--preset=claude-code",))),
)
# fmt: on
