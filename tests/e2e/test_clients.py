"""Real programs do their everyday work with a masked token."""

import json

import pytest
from clients import basic, check_http_client, either_version, either_way, git_host, masked
from harness import SECRET, World, services
from harness.messages import Handler
from harness.origin import Origin

HTTP_CLIENTS = {
    "curl": 'curl -fsS -H "Authorization: Bearer $TOKEN"',
    "wget": 'wget -q --tries=1 -O- --header "Authorization: Bearer $TOKEN"',
    "python": "/usr/bin/python3 get.py",
    "node": "node get.mjs",
}


@either_way
@either_version
@pytest.mark.parametrize("client", HTTP_CLIENTS)
def test_http_client(world: World, client: str, start: str, protocols: list[str]) -> None:
    world.write(
        "get.py",
        """
        import os, sys, urllib.request
        request = urllib.request.Request(sys.argv[1], headers={"Authorization": f"Bearer {os.getenv('TOKEN')}"})
        sys.stdout.buffer.write(urllib.request.urlopen(request).read())
        """,
    )
    world.write(
        "get.mjs",
        """
        const reply = await fetch(process.argv[2], { headers: { authorization: `Bearer ${process.env.TOKEN}` } });
        if (!reply.ok) process.exit(1);
        process.stdout.write(await reply.text());
        """,
    )
    world.env["NODE_EXTRA_CA_CERTS"] = str(world.ca.file)  # Node.js has roots of its own
    check_http_client(world, HTTP_CLIENTS[client], start, protocols)


def test_curl_over_socks5(world: World) -> None:
    get = 'curl -fsS --proxy "socks5h://${ALL_PROXY#http://}" -H "Authorization: Bearer $TOKEN"'
    check_http_client(world, get, "", ["http/1.1"])


@either_way
def test_git_clones_and_pushes(world: World, start: str) -> None:
    host = git_host(world, "git.test")
    script = """
        git clone -q "https://tester:$TOKEN@git.test/app.git"; cd app; cat README
        head -c 3000000 /dev/urandom > large; git add large; git commit -qm Second
        git push -q; git rev-parse HEAD"""
    readme, commit = masked(world, start + script, "git.test", "--allow", "git.test").out.split()
    assert readme == "first"
    assert world.outside("git -C ~/remote.git rev-parse main").out.strip() == commit
    assert host.requests[-1].headers["authorization"] == basic("tester", SECRET)
    assert SECRET not in world.read("app/.git/config")


def npm_registry(world: World) -> Origin:
    tarball = services.npm_tarball("@team/pad", {"index.js": b"module.exports = 'padded';"})
    dist = {"tarball": "https://npm.test/@team/pad/-/pad-1.0.0.tgz", "integrity": services.npm_integrity(tarball)}
    versions = {"1.0.0": {"name": "@team/pad", "version": "1.0.0", "dist": dist}}
    contents = {
        "/@team/pad": json.dumps({"name": "@team/pad", "dist-tags": {"latest": "1.0.0"}, "versions": versions}),
        "/@team/pad/-/pad-1.0.0.tgz": tarball,
        "/-/npm/v1/security/advisories/bulk": "{}",
    }
    world.write("package.json", json.dumps({"name": "app", "version": "1.0.0"}))
    return world.http("npm.test", services.guarded(services.files(contents, "application/json"), SECRET))


def test_npm_installs_with_its_preset(world: World) -> None:
    registry = npm_registry(world)
    world.write("~/.npmrc", "registry=https://npm.test/\n//npm.test/:_authToken=${TOKEN}\n")
    script = "npm install @team/pad >&2; npm ci >&2; node -p 'require(\"@team/pad\")'"
    assert masked(world, script, "npm.test", "--preset", "npm").out == "padded\n"
    assert "/@team%2fpad" in [request.target for request in registry.requests]


def test_npm_uses_a_token_that_its_masked_file_holds(world: World) -> None:
    npm_registry(world)
    world.write("~/.npmrc", f"registry=https://npm.test/\n//npm.test/:_authToken={SECRET}\ncafile={world.ca.file}\n")
    world.write(
        "~/policy.yaml",
        r"""
        presets: [npm]
        secrets:
          npmrc: {mask_file: ~/.npmrc, pattern: '_authToken=(\S+)', hosts: [npm.test]}
        """,
    )
    result = world.sh("cat ~/.npmrc && npm install @team/pad", "--policy", world.path("~/policy.yaml"))
    assert result.code == 0
    assert "_authToken=" in result.out
    assert SECRET not in result.out
    assert world.path("node_modules/@team/pad/index.js").exists()


def test_the_npm_preset_does_not_publish(world: World) -> None:
    registry = npm_registry(world)
    world.write("~/.npmrc", "registry=https://npm.test/\n//npm.test/:_authToken=${NPM_TOKEN}\n")
    result = world.sh("npm publish", "--preset", "npm", "--secret", "NPM_TOKEN", env={"NPM_TOKEN": SECRET})
    assert result.code not in (0, 77)
    assert "403" in result.err
    assert "PUT" not in [request.method for request in registry.requests]


WHEEL = services.zip_of(
    {
        "pad.py": "print('padded')\n",
        "pad-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: pad\nVersion: 1.0\n",
        "pad-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "pad-1.0.dist-info/RECORD": "",
    }
)
PIP_INSTALL = "/usr/bin/python3 -m pip install -q --disable-pip-version-check --target site"


def package_index(downloads: str) -> Handler:
    link = f'<a href="https://{downloads}/pad-1.0-py3-none-any.whl">pad-1.0-py3-none-any.whl</a>'
    return services.files({"/simple/pad/": f"<!DOCTYPE html>{link}", "/pad-1.0-py3-none-any.whl": WHEEL}, "text/html")


def test_pip_installs_from_a_private_index(world: World) -> None:
    world.http("pypi.test", services.guarded(package_index("pypi.test"), SECRET))
    script = f'{PIP_INSTALL} --index-url "https://__token__:$TOKEN@pypi.test/simple" pad; /usr/bin/python3 site/pad.py'
    assert masked(world, script, "pypi.test", "--allow", "pypi.test").out == "padded\n"


def test_pip_installs_with_its_preset(world: World) -> None:
    for name in ("pypi.org", "files.pythonhosted.org"):
        world.http(name, package_index("files.pythonhosted.org"))
    result = world.sh(f"{PIP_INSTALL} pad && /usr/bin/python3 site/pad.py", "--preset", "pypi")
    assert (result.code, result.out) == (0, "padded\n")
    assert "WARNING" not in result.err, "pip warns when it cannot write its cache"
