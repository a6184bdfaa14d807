"""What the tests of real clients share."""

import base64

import pytest
from harness import SECRET, Response, Result, World, services
from harness.origin import Origin

GIT_USER = "git config --global user.name Tester; git config --global user.email tester@example.test"
_IGNORE_PROXY = "unset HTTP_PROXY HTTPS_PROXY ALL_PROXY http_proxy https_proxy all_proxy\n"

# The client as it comes, and as one that knows nothing of proxies.
either_way = pytest.mark.parametrize("start", ["", _IGNORE_PROXY], ids=["told", "captured"])
either_version = pytest.mark.parametrize("protocols", [["http/1.1"], ["h2", "http/1.1"]], ids=["http1", "http2"])


def masked(world: World, script: str, host: str, *options: str) -> Result:
    """Runs `script` with a placeholder in $TOKEN, and insists that it succeeds without a block or a leak."""
    result = world.sh(f"set -e\n{script}", "--secret", f"TOKEN={host}", *options, env={"TOKEN": SECRET}, timeout=180)
    assert result.code == 0
    assert SECRET not in result.out + result.err
    return result


def check_http_client(world: World, get: str, start: str, protocols: list[str]) -> None:
    """`get URL` sends $TOKEN and prints the reply. It must reach a terminated and a tunnelled host, and no other."""
    world.http("api.test", services.guarded(lambda _: Response("welcome\n"), SECRET), protocols=protocols)
    tunnelled, other = world.http("cdn.test", protocols=protocols), world.http("other.test")
    script = f"{start}{get} https://api.test/; {get} https://cdn.test/"
    assert masked(world, script, "api.test", "--allow", "api.test", "--allow", "cdn.test").out == "welcome\nhello\n"
    assert SECRET not in str(tunnelled.requests[0])

    blocked = world.sh(f"{start}{get} https://other.test/", env={"TOKEN": None})
    assert blocked.code not in (0, 77), "the client itself must see the failure"
    assert "--allow other.test" in blocked.err
    assert not other.connections


def git_host(world: World, name: str) -> Origin:
    """A repository with one commit, at ~/remote.git, that only the real token can read or push to."""
    made = world.outside(f"""set -e; {GIT_USER}; git init -q -b main ~/seed; cd ~/seed
        echo first > README; git add .; git commit -qm First; git clone -q --bare . ~/remote.git""")
    assert made.code == 0
    handler = services.guarded(services.git(world, world.path("~/remote.git")), SECRET)
    return world.http(name, handler, protocols=["h2", "http/1.1"])


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
