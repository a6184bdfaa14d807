"""Other projects' own tests, as a measure of ordinary work: what passes outside must pass inside, with no option."""

import errno
import re
from xml.etree import ElementTree

import pytest
from fence_support import LANDLOCK_CREATE_RULESET, needs_landlock, without_call
from harness import World

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]


def ways_to_run(world: World) -> dict[str, list[str]]:
    fence = ["postern", "run", "--keep-exit-code", "--"]
    older_kernel = without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    return {"outside": [], "inside": fence, "without Landlock": [*older_kernel, *fence]}


def compare(passed: dict[str, set[str]], need_datagrams: str) -> None:
    """`need_datagrams` matches the tests that give a Unix datagram socket a name, which takes Landlock 9."""
    print({way: len(names) for way, names in passed.items()})
    assert passed["outside"]
    for way, names in passed.items():
        excused = way == "without Landlock" or not has_landlock(9)
        lost = sorted(name for name in passed["outside"] - names if not (excused and re.search(need_datagrams, name)))
        assert not lost, f"{way}: {' '.join(lost)}"


def has_landlock(version: int) -> bool:
    return not needs_landlock(version).args[0]


@pytest.mark.parametrize(
    "module",
    [
        "socket",
        "socketserver",
        "multiprocessing_forkserver",
        "asyncio.test_unix_events",
        "asyncio.test_events",
        "logging",
    ],
)
def test_cpython(world: World, module: str) -> None:
    passed = {}
    for way, words in ways_to_run(world).items():
        world.path("results.xml").unlink(missing_ok=True)
        # Kernels without UDP-Lite crash the suite, and no network namespace holds VSOCK.
        chosen = ["-i", "*UDPLITE*", "-i", "*VSOCK*", *(["-u", "network"] if module == "socketserver" else [])]
        suite = ("/usr/bin/python3", "-m", "test", "--junit-xml", "results.xml", *chosen, f"test_{module}")
        world.call(*words, *suite, timeout=900)
        cases = ElementTree.parse(world.path("results.xml")).iter("testcase")
        passed[way] = {case.attrib["name"] for case in cases if not {"error", "failure", "skipped"} & {*tags(case)}}
    compare(passed, "UnixDatagram|UnixSysLog|unix_server_path_dgram")


def tags(case: ElementTree.Element) -> list[str]:
    return [child.tag for child in case]


def test_gos_net_package(world: World) -> None:
    built = world.outside(
        "go test -c -o net.test net && cp -rL $(go env GOROOT)/src/net/testdata .",
        env={"GOCACHE": "/tmp/go-build", "CGO_ENABLED": "0"},
        timeout=600,
    )
    assert built.code == 0, built
    passed = {}
    for way, words in ways_to_run(world).items():
        result = world.call(*words, "./net.test", "-test.short", "-test.v", timeout=600)
        passed[way] = set(re.findall(r"--- PASS: (\S+)", result.out))
    compare(passed, "(?i)unixgram|PacketConn|PacketDial|PacketListen|(Control|TestSplice|TestUnixConnSpecificMethods)$")
