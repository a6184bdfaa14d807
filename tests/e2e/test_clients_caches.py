"""Real tools with their private caches. What they install inside must work outside."""

import json

import pytest
from fence_support import GIT, prepare
from harness import World, machine, services
from test_clients import package_index

pytestmark = pytest.mark.slow

PRINT_PAD = "-p \"require('pad')\""


def use(world: World, *folders: str) -> None:
    world.env["PATH"] = ":".join([*(f"{machine.TOOLS}/{folder}" for folder in folders), machine.PATH])
    world.env |= dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "DENO_CERT"), str(world.ca.file))


def inside(world: World, script: str, *options: str) -> str:
    """Insists that it succeeds, and that nothing was refused."""
    result = world.sh(f"set -e; {script}", "--quiet", *options, timeout=300)
    assert (result.code, "postern:" in result.err, "Read-only" in result.err) == (0, False, False)
    return result.out


def serve_npm_package(world: World) -> list[object]:
    tarball = services.npm_tarball("pad", {"index.js": b"module.exports = 'padded'"})
    dist = {"tarball": "https://npm.test/pad/-/pad-1.0.0.tgz", "integrity": services.npm_integrity(tarball)}
    versions = {"1.0.0": {"name": "pad", "version": "1.0.0", "dist": dist}}
    listing = {"name": "pad", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
    listing["time"] = {"1.0.0": "2020-01-01T00:00:00.000Z"}
    contents = {"/pad": json.dumps(listing), "/pad/-/pad-1.0.0.tgz": tarball}
    world.write("~/.npmrc", "registry=https://npm.test/\nupdate-notifier=false\naudit=false\n")
    world.write("~/.yarnrc.yml", "npmRegistryServer: https://npm.test\nenableTelemetry: false\n")
    world.write("package.json", '{"name": "app", "dependencies": {"pad": "1.0.0"}}')
    return world.http("npm.test", services.files(contents, "application/json")).requests


@pytest.mark.parametrize(
    ("tool", "node"), [("npm", "node"), ("pnpm", "node"), ("yarn", "yarn node"), ("bun", "bun"), ("deno", "node")]
)
def test_javascript_installs_need_only_their_host(world: World, tool: str, node: str) -> None:
    use(world, "managers/node_modules/.bin", "deno/bin", "node/bin")
    world.env |= {"DENO_NO_UPDATE_CHECK": "1", "pnpm_config_update_notifier": "false"}
    requests = serve_npm_package(world)
    assert inside(world, f"{tool} install >&2; {node} {PRINT_PAD}", "--allow", "npm.test") == "padded\n"
    inside(world, f"rm -rf node_modules .pnp.cjs .yarn; {tool} install", "--allow", "npm.test")
    assert sum(request.path.endswith(".tgz") for request in requests) == 1
    assert not world.path(".pnpm-store").exists()
    assert world.outside(f"{node} {PRINT_PAD}").out == "padded\n"
    assert world.outside("deno install" if tool == "deno" else f"{tool} add pad@1.0.0").code == 0
    assert inside(world, f"{node} {PRINT_PAD}") == "padded\n"


def test_uv_and_pdm(world: World) -> None:
    use(world, "uv/bin", "pdm/bin")
    for name in ("pypi.org", "files.pythonhosted.org"):
        world.http(name, package_index("files.pythonhosted.org"))
    world.write("pyproject.toml", '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n')
    world.env |= {"UV_PYTHON": "/usr/bin/python3", "PDM_CHECK_UPDATE": "false"}
    script = "uv venv -q; uv pip install -q -p .venv pad; uvx -q --with pad python -m pad; python -m pdm lock >&2"
    assert inside(world, script, "--preset", "pypi") == "padded\n"
    assert world.outside(".venv/bin/python -m pad").out == "padded\n"


def test_ccache_keeps_its_results(world: World) -> None:
    world.write("a.c", "int a;\n")
    stats = [inside(world, "ccache cc -c a.c; ccache --print-stats | grep ^direct_cache_hit") for _ in range(2)]
    assert [line.split()[1] for line in stats] == ["0", "1"]
    assert not world.path("~/.cache/ccache").exists()


def test_pre_commit_clones_a_hook_or_uses_the_one_cloned_outside(world: World) -> None:
    use(world, "pre-commit/bin")
    world.write("hook/.pre-commit-hooks.yaml", "[{id: hi, name: hi, entry: echo, language: system, always_run: true}]")
    world.write(".pre-commit-config.yaml", "repos: [{repo: ./hook, rev: v1.0, hooks: [{id: hi}]}]")
    prepare(world, f"cd hook; {GIT} init -q; git add -A; {GIT} commit -qm 1; git tag v1.0; cd ..; {GIT} init -q")
    run = "python -m pre_commit run --all-files"
    assert "Initializing" in inside(world, run)
    prepare(world, f"{run}; rm -rf hook; postern cache --clear")
    assert "Passed" in inside(world, run)


def test_gradle_builds(world: World) -> None:
    use(world, "gradle/bin")
    world.write("settings.gradle", "")
    world.write("build.gradle", "plugins { id 'java' }")
    world.write("src/main/java/A.java", "class A {}")
    inside(world, "gradle --offline --no-daemon -q compileJava")
    assert world.path("build/classes/java/main/A.class").exists()
    assert not world.path("~/.gradle").exists()
