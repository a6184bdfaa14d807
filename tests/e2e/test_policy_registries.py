"""Presets that follow the user's own settings, presets of one's own, and what learning and importing make of them."""

import json
import os

import pytest
from harness import SECRET, World

MIRRORS = {
    "pip": (
        "pypi",
        "~/.config/pip/pip.conf",
        "[global]\n# index-url = {no}\nextra-index-url =\n  https://a.test/\n  {yes}",
    ),
    "uv": ("pypi", "~/.config/uv/uv.toml", '[[index]]\nurl = "{yes}"\npublish-url = "{no}"\n'),
    "maven": ("maven", "~/.m2/settings.xml", "<!-- <url>{no}</url>\n--><mirror><url>\n {yes}</url></mirror>"),
    "gradle": ("gradle", "~/.gradle/init.d/m.gradle.kts", '// maven("{no}")\nmaven {{ url = uri("{yes}") }}'),
    "cargo": ("cargo", "~/.cargo/config.toml", '[source.m]\nregistry = "sparse+{yes}"\n[http]\nproxy = "{no}"'),
    "go": ("go", "~/.config/go/env", "GOPROXY=https://a.test,{yes}|direct\nGOAUTH={no}\n"),
    "yarn": ("npm", "~/.yarnrc.yml", 'npmRegistryServer: "{yes}"\nnpmPublishRegistry: "{no}"\n'),
    "pnpm": ("npm", "~/.config/pnpm/rc", "@team:registry={yes}\nproxy={no}\n"),
    "gem": ("rubygems", "~/.gemrc", ":sources:\n- {yes}\n:http_proxy: {no}\n"),
    "bundler": ("rubygems", "~/.bundle/config", 'BUNDLE_MIRROR__HTTPS://OTHER__TEST/: "{yes}"\n'),
    "nuget": ("nuget", "~/.nuget/NuGet/NuGet.Config", '<packageSources><add value="{yes}"/></packageSources>{no}'),
    "composer": ("composer", "~/.config/composer/config.json", '{{"repositories": [{{"url": "{yes}"}}]}}'),
    "apt": ("apt", "/etc/apt/sources.list.d/m.list", "#deb {no} x main\ndeb [arch=amd64 trusted=yes] {yes} x main"),
    "deb822": ("apt", "/etc/apt/sources.list.d/m.sources", "Types: deb\n# {no}\nURIs: {yes}\nSuites: x\n"),
    "conda": ("conda", "~/.condarc", "channels:\n  - {yes}\nproxy_servers:\n  https: {no}\n"),
}


def verdict(world: World, *arguments: str) -> int:
    return world.postern("explain", *arguments).code


@pytest.mark.parametrize("tool", MIRRORS)
def test_a_preset_downloads_from_the_users_mirror(world: World, tool: str) -> None:
    preset, file, text = MIRRORS[tool]
    text = text.format(yes=f"https://me:{SECRET}@mirror.test/all/", no="https://other.test/")
    world.write(file, ("\ufeff" + text).replace("\n", "\r\n").encode())
    assert verdict(world, "--preset", preset, "https://mirror.test/all/pad") == 0
    assert verdict(world, "--preset", preset, "PUT", "https://mirror.test/all/pad") == 1
    listing = world.postern("explain", "--preset", preset).out
    assert "other.test" not in listing
    assert SECRET not in listing


@pytest.mark.parametrize(
    ("preset", "allowed", "blocked"),
    [
        ("huggingface", "POST huggingface.co/api/models/gpt2/paths-info/main", "POST huggingface.co/api/repos/create"),
        ("huggingface", "POST huggingface.co/gpt2/git-upload-pack", "POST huggingface.co/gpt2/git-receive-pack"),
        ("huggingface", "GET datasets-server.huggingface.co/info", "POST datasets-server.huggingface.co/info"),
        ("nuget", "GET azuresearch-usnc.nuget.org/query", "PUT www.nuget.org/api/v2/package"),
        ("gradle", "GET plugins.gradle.org/m2/a.pom", "POST plugins.gradle.org/api/v1/publish/versions/new"),
        ("rustup", "GET static.rust-lang.org/dist/a.toml", "PUT static.rust-lang.org/dist/a.toml"),
    ],
)
def test_a_preset_reads_and_does_not_publish(world: World, preset: str, allowed: str, blocked: str) -> None:
    requests = (request.replace(" ", " https://").split() for request in (allowed, blocked))
    assert [verdict(world, "--preset", preset, *request) for request in requests] == [0, 1]


def test_settings_that_a_command_could_have_written_open_nothing(world: World) -> None:
    world.write("pip.conf", "[global]\nindex-url = https://planted.test/\n")
    world.outside("mkdir ~/.pip && ln -s $PWD/pip.conf ~/.pip/")
    assert verdict(world, "--preset", "pypi", "https://planted.test/") == 1


def test_a_preset_with_no_registry_to_open_says_so(world: World) -> None:
    preset = "registries: [{files: ~/.tool, patterns: '(.+)'}]\neach_registry: {allow: ['GET {host}']}"
    world.write("~/.config/postern/presets/tool.yaml", preset)
    result = world.postern("run", "--preset", "tool", "--", "true")
    assert (result.code, "name no registry" in result.err) == (125, True)


def test_users_and_companies_have_presets_of_their_own(world: World) -> None:
    world.write("/etc/postern/presets/corp.yaml", "about: Ours.\nallow: [GET corp.test]\n")
    world.write("~/.config/postern/presets/Mine.yml", "presets: [corp]\nallow: [mine.test]\nenv: {WORD: set}\n")
    world.http("corp.test")
    assert world.sh("echo $WORD; curl -sS https://corp.test/", "--preset", "mine").out == "set\nhello\n"
    assert "corp: Ours." in world.postern("presets").out


@pytest.mark.parametrize(
    ("name", "text", "administrators", "cause"),
    [
        ("npm", "allow: [a.test]", "", "has the name of a built-in preset"),
        ("mine", "state: ~/.ssh", "", "state"),
        ("mine", "allow: [a.test]", "lock: {allow_within: [b.test]}", "beyond the lock"),
        ("mine", "allow: [a.test]", "presets: [mine]", "cannot use a user's preset"),
    ],
)
def test_a_users_preset_lifts_no_bound(world: World, name: str, text: str, administrators: str, cause: str) -> None:
    world.write("/etc/postern/policy.yaml", administrators)
    world.write(f"~/.config/postern/presets/{name}.yaml", text)
    result = world.postern("run", "--preset", name, "--", "true")
    assert result.code == 125
    assert cause in result.err


def test_learning_proposes_a_preset_in_place_of_its_hosts(world: World) -> None:
    world.write("~/.npmrc", "registry=https://mirror.test/\n")
    world.write("ci.yaml", "# ours\nallow: [a.test]\n")
    hosts = ("mirror.test", "proxy.golang.org", "storage.googleapis.com", "b.test")
    for host in hosts:
        world.http(host)
    world.sh("curl -sS " + " ".join(f"https://{host}/" for host in hosts), "--learn-into", "ci.yaml")
    assert world.read("ci.yaml") == '# ours\nallow: ["b.test", a.test]\npresets:\n  - go\n  - npm@mirror.test\n'
    assert verdict(world, "--policy", "ci.yaml", "https://mirror.test/pad") == 0
    assert verdict(world, "--policy", "ci.yaml", "PUT", "https://mirror.test/pad") == 1


def test_a_path_with_two_stars_is_hidden_at_every_depth(world: World) -> None:
    for name in ("top.pem", "a/b/c/deep.pem", "a/secrets/x", "secrets/x", "a/open.txt"):
        world.write(name, name + "\n")
    result = world.sh(
        "cat top.pem a/b/c/deep.pem a/secrets/x secrets/x a/open.txt", "--hide", "**/*.pem", "--hide", "a/**/secrets/**"
    )
    assert result.out == "secrets/x\na/open.txt\n"


@pytest.mark.parametrize("pattern", ["*/a.pem", "certs/[a].pem", "c*/*.pem"])
def test_a_wildcard_works_in_any_part_of_a_path(world: World, pattern: str) -> None:
    for name in ("certs/a.pem", "certs/old/a.pem"):
        world.write(name, name)
    assert world.sh("cat certs/a.pem certs/old/a.pem", "--hide", pattern).out == "certs/old/a.pem"


@pytest.mark.slow
def test_a_tree_too_large_for_two_stars_stops_the_run(world: World) -> None:
    seed = world.write("big/seed", "")
    for number in range(1_000_000):
        os.link(seed, f"{seed}{number}")
    result = world.postern("run", "--hide", "**/*.pem", "--", "echo", "ran")
    assert (result.code, result.out, "over 1000000 entries" in result.err) == (125, "", True)


def test_import_leaves_out_what_no_run_would_start_with(world: World) -> None:
    world.write("a/key.pem", SECRET)
    rules = ["Read(//**/*.pem)", "Read(**)", "Read(//**)", "Read(~/**)", "Edit(//**)", "Edit(~/**)"]
    world.write(
        "s.json", json.dumps({"permissions": {"deny": rules, "allow": ["Edit(//proc/x)", "Edit(//etc/postern/**)"]}})
    )
    result = world.postern("import", "s.json")
    assert "WIDER" in result.err
    run = world.sh("cat a/key.pem", "--policy", world.write("p.yaml", result.out))
    assert "Permission denied" in run.err


def test_import_takes_harden_runners_endpoints(world: World) -> None:
    workflow = """
        on: push
        env: {MORE: "c.test:22"}
        jobs:
          build:
            steps:
              - uses: step-security/harden-runner@v2
                with:
                  allowed-endpoints: >
                    a.test:443
                    *.b.test:443
                    ${{ env.MORE }} ${{ vars.HOSTS }}
    """
    result = world.postern("import", world.write("ci.yml", workflow))
    assert "vars.HOSTS" in result.err
    world.write("p.yaml", result.out)
    codes = [verdict(world, "--policy", "p.yaml", host) for host in ("a.test", "x.b.test", "c.test:22", "c.test:443")]
    assert codes == [0, 0, 0, 1]
