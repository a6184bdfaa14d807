"""Presets with their registry named, as npm@HOST, and the advice that leads to them."""

import json

import pytest
import yaml
from harness import SECRET, World, services

AUDIT = "/-/npm/v1/security/advisories/bulk"
URL = "https://corp.test/repository/npm-virtual"
NPM = "npm@corp.test/repository/npm-virtual"


def verdict(world: World, preset: str, request: str) -> int:
    return world.postern("explain", "--preset", preset, *request.split()).code


def learned(world: World, script: str, env: dict[str, str] | None = None) -> object:
    assert world.sh(script, "--learn-into", "ci.yaml", env=env or {}).code == 0
    return yaml.safe_load(world.read("ci.yaml"))


@pytest.mark.parametrize(
    "preset", ["npm", "pypi", "cargo", "go", "maven", "gradle", "rubygems", "nuget", "composer", "apt", "conda"]
)
def test_a_named_registry_can_only_be_read(world: World, preset: str) -> None:
    codes = [verdict(world, f"{preset}@corp.test", f"{method} https://corp.test/pad") for method in ("GET", "PUT")]
    assert codes == [0, 1]


def test_a_named_registry_takes_the_place_of_the_users(world: World) -> None:
    world.write("~/.npmrc", "registry=https://mirror.test/\n")
    assert verdict(world, "NPM@https://Corp.test:443/a/", f"POST https://corp.test/a{AUDIT}") == 0
    assert verdict(world, "npm@corp.test/a", f"POST https://corp.test/b{AUDIT}") == 1
    assert verdict(world, "npm@http://corp.test:4873", "http://corp.test:4873/pad") == 0
    assert verdict(world, "npm@corp.test", "https://mirror.test/pad") == 1


@pytest.mark.parametrize("host", ["", "*.corp.test", "corp.test/**", "corp.test/../a", f"me:{SECRET}@corp.test"])
def test_a_registry_is_one_plain_url(world: World, host: str) -> None:
    result = world.postern("run", "--preset", f"npm@{host}", "--", "true")
    assert (result.code, "write npm@HOST" in result.err, SECRET in result.err) == (125, True, False)


@pytest.mark.parametrize(
    ("preset", "file", "text"),
    [
        (NPM, ".npmrc", f"\ufeffregistry={URL}/\r\n"),
        (NPM, "web/.yarnrc.yml", f'npmRegistryServer: "{URL}"\n'),
        ("npm@corp.test", ".npmrc", "registry=https://corp.test/Zk83hTq0WcN5vLy27RbX/team/\n"),
        ("npm@corp.test", ".npmrc", "registry=https://corp.test/$(reboot)/\n"),
        ("pypi@corp.test", "requirements.txt", f"--index-url {URL}\npad\n"),
        ("pypi@corp.test", "pyproject.toml", f'[[tool.uv.index]]\nname = "corp"\nurl = "{URL}"\n'),
        ("cargo@corp.test", ".cargo/config.toml", f'[registries.corp]\nindex = "sparse+{URL}"\n'),
        ("maven@corp.test", "pom.xml", f"<repository>\n<id>corp</id><url>{URL}</url></repository>"),
        ("gradle@corp.test", "build.gradle.kts", f'maven("{URL}")'),
        ("rubygems@corp.test", "Gemfile", f'source "{URL}"\n'),
        ("nuget@corp.test", "NuGet.Config", f'<packageSources><add value="{URL}"/></packageSources>'),
        ("composer@corp.test", "composer.json", json.dumps({"repositories": [{"type": "composer", "url": URL}]})),
        ("conda@corp.test", "environment.yml", f"channels:\n  - {URL}\n"),
    ],
)
def test_a_projects_settings_give_advice(world: World, preset: str, file: str, text: str) -> None:
    world.write(file, text.encode())
    assert f"--preset {preset}\n" in world.postern("explain", URL).out


@pytest.mark.parametrize("place", ["project", "variable", "setup-node"])
def test_what_a_command_could_set_opens_nothing_and_is_learned_as_a_preset(world: World, place: str) -> None:
    world.http("corp.test")
    file = world.write(".npmrc" if place == "project" else "~/work/_temp/.npmrc", f"registry={URL}/\n")
    env = {"variable": {"NPM_CONFIG_REGISTRY": URL}, "setup-node": {"NPM_CONFIG_USERCONFIG": str(file)}}.get(place, {})
    blocked = world.sh(f"curl -s {URL}/pad; true", "--preset", "npm", env=env)
    assert (blocked.code, f"fix: --preset {NPM}\n" in blocked.err) == (77, True)
    assert learned(world, f"curl -sS {URL}/pad", env) == {"presets": [NPM]}
    assert world.postern("explain", "--policy", "ci.yaml", "PUT", f"{URL}/pad").code == 1


@pytest.mark.parametrize(
    ("file", "text", "preset"),
    [
        ("package-lock.json", json.dumps({"a": {"resolved": f"{URL}/@acme/pad/-/pad-1.0.0.tgz"}}), NPM),
        ("yarn.lock", f'pad@1:\n  resolved "{URL}/pad/-/pad-1.0.0.tgz#0a1b"\n', NPM),
        ("uv.lock", f'[[package]]\nsource = {{ registry = "{URL}" }}\n', "pypi@corp.test"),
    ],
)
def test_a_registry_that_only_a_lock_file_names_is_learned_as_a_preset(
    world: World, file: str, text: str, preset: str
) -> None:
    world.http("corp.test")
    world.write(file, text)
    assert f"fix: --preset {preset}\n" in world.sh(f"curl -s {URL}/pad").err
    assert learned(world, f"curl -sS {URL}/pad") == {"presets": [preset]}


def test_a_token_that_two_presets_want_needs_its_host(world: World) -> None:
    world.write("p.yaml", "presets: [npm@mirror.test]\n")
    words = ("run", "--policy", "p.yaml", "--preset", NPM, "--secret")
    refused = world.postern(*words, "NPM_TOKEN", "--", "true", env={"NPM_TOKEN": SECRET})
    assert (refused.code, "--secret NPM_TOKEN=corp.test" in refused.err) == (125, True)
    assert world.postern(*words, "NPM_TOKEN=corp.test", "--", "true", env={"NPM_TOKEN": SECRET}).code == 0


def test_learning_says_that_options_are_not_saved(world: World) -> None:
    assert "are not saved" in world.sh("true", "--learn-into", "ci.yaml", "--preset", NPM).err
    assert "are not saved" not in world.sh("true", "--learn-into", "ci.yaml").err


def test_a_learned_mirror_needs_no_settings(world: World) -> None:
    world.write("~/.config/pip/pip.conf", "[global]\nindex-url = https://corp.test/simple\n")
    world.write("requirements.txt", "--extra-index-url https://pypi.org/simple\n")
    for host in ("corp.test", "pypi.org"):
        world.http(host)
    assert learned(world, "curl -sS https://corp.test/ https://pypi.org/") == {"presets": ["pypi@corp.test"]}
    world.path("~/.config/pip/pip.conf").unlink()
    assert world.sh("curl -sS https://corp.test/", "--policy", "ci.yaml").out == "hello\n"


def test_learning_says_when_caches_may_have_hidden_hosts(world: World) -> None:
    def warns(script: str) -> bool:
        return "postern cache --clear" in world.sh(script, "--learn").err

    assert [warns("true"), warns("mkdir -p ~/.npm && echo x > ~/.npm/pad"), warns("true")] == [False, False, True]
    assert world.postern("cache", "--clear").code == 0
    assert not warns("true")


def private_registry(world: World) -> None:
    tarball = services.npm_tarball("pad", {"index.js": b""})
    needs = {"dependencies": {"pad": "1.0.0"}}
    pad = {"version": "1.0.0", "resolved": "https://corp.test/pad.tgz", "integrity": services.npm_integrity(tarball)}
    world.write("package.json", json.dumps(needs))
    lock = {"lockfileVersion": 3, "packages": {"": needs, "node_modules/pad": pad}}
    world.write("package-lock.json", json.dumps(lock))
    world.write("~/.npmrc", f"registry=https://corp.test/\n//corp.test/:_authToken={SECRET}\nupdate-notifier=false\n")
    world.http("corp.test", services.guarded(services.files({"/pad.tgz": tarball, AUDIT: "{}"}), SECRET))


def test_a_withheld_token_is_named_with_its_fix(world: World) -> None:
    private_registry(world)
    refused = world.sh("npm ci", "--quiet", "--preset", "npm")
    assert refused.code == 1
    assert ".npmrc is withheld from the command; fix: --secret NPMRC_CORP_TEST\n" in refused.err
    fixed = world.sh("npm ci && cat ~/.npmrc", "--preset", "npm", "--secret", "NPMRC_CORP_TEST")
    assert (fixed.code, "_authToken=" in fixed.out, SECRET in fixed.out) == (0, True, False)
    learning = world.sh("curl -s https://corp.test/", "--learn")
    assert "add --preset npm@corp.test --secret NPMRC_CORP_TEST\n" in learning.err


def test_each_registry_gets_its_own_token_and_only_to_read(world: World) -> None:
    first, scoped = world.http("a.test"), world.http("b.test")
    tokens = f"//a.test/:_authToken={SECRET[::-1]}\n//b.test/team/:_authToken={SECRET}\n"
    world.write("~/.npmrc", "registry=https://a.test/\n@team:registry=https://b.test/team/\n" + tokens)
    script = """
        token="Authorization: Bearer $(sed -n 's,^//b.test.*=,,p' ~/.npmrc)"
        curl -sS -H "$token" https://a.test/ https://b.test/team/pad; curl -sS -H "$token" -X PUT https://b.test/team/pad
    """
    world.sh(script, "--preset", "npm", "--allow", "b.test", "--secret", "NPMRC_A_TEST", "--secret", "NPMRC_B_TEST")
    real = [SECRET in request.headers["authorization"] for request in (*first.requests, *scoped.requests)]
    assert real == [False, True, False]
