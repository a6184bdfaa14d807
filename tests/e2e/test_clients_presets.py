"""Real tools with their presets and no other host, against mocks that bear the real names."""

import hashlib
import json
import platform
import shutil
from pathlib import Path

import pytest
from clients import git_host
from harness import SECRET, Request, Response, World, eventually, machine, services
from harness.messages import Handler
from test_clients_caches import serve_npm_package, use
from test_clients_toolchains import trust_in_java

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

HTML = {"Content-Type": "text/html"}


def fenced(world: World, preset: str, script: str, *options: str) -> str:
    """Insists that it succeeds, and that postern has nothing to say."""
    result = world.sh(f"set -e; {script}", "--quiet", "--preset", preset, *options, timeout=300)
    assert (result.code, "postern:" in result.err) == (0, False)
    return result.out


def redirect(prefix: str) -> Handler:
    return lambda request: Response("", 302, {"Location": prefix + request.path})


@pytest.mark.parametrize("in_home", [False, True])
def test_dotnet_restores_and_cannot_push(world: World, in_home: bool) -> None:
    about = "<id>Pad</id><version>1.0.0</version><authors>x</authors><description>x</description>"
    package = services.zip_of({"Pad.nuspec": f"<package><metadata>{about}</metadata></package>", "pad.txt": "padded"})
    resources = {
        "PackageBaseAddress/3.0.0": "https://api.nuget.org/v3-flatcontainer/",
        "PackagePublish/2.0.0": "https://www.nuget.org/api/v2/package",
    }
    index = {"version": "3.0.0", "resources": [{"@type": kind, "@id": url} for kind, url in resources.items()]}
    contents = {
        "/v3/index.json": json.dumps(index),
        "/v3-flatcontainer/pad/index.json": '{"versions": ["1.0.0"]}',
        "/v3-flatcontainer/pad/1.0.0/pad.1.0.0.nupkg": package,
    }
    world.http("api.nuget.org", services.files(contents))
    gallery = world.http("www.nuget.org")
    world.write(
        "app.csproj",
        """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework></PropertyGroup>
        <ItemGroup><PackageReference Include="Pad" Version="1.0.0"/></ItemGroup></Project>""",
    )
    root = machine.TOOLS / "dotnet/lib/dotnet"
    if in_home:  # where dotnet-install.sh puts it
        assert world.outside(f"cp -r {root} ~/.dotnet", timeout=120).code == 0
        root = world.path("~/.dotnet")
    world.env |= {"PATH": f"{machine.PATH}:{root}", "DOTNET_ROOT": str(root)}
    script = "dotnet restore >&2; cat ~/.nuget/packages/pad/1.0.0/pad.txt"
    assert fenced(world, "nuget", script) == "padded"

    world.write("pad.nupkg", package)
    pushed = world.sh("dotnet nuget push pad.nupkg -k key -s nuget.org", "--preset", "nuget", timeout=120)
    assert "blocked www.nuget.org" in pushed.err
    assert not gallery.connections


def test_rustup_installs_a_toolchain(world: World) -> None:
    rustup = shutil.which("rustup", path=f"{machine.PATH}:{Path.home()}/.cargo/bin")
    if not rustup:
        pytest.skip("Debian 12 and conda-forge have no rustup")
    world.write("~/.cargo/bin/rustup", Path(rustup).read_bytes(), 0o755)
    world.write("~/.rustup/settings.toml", 'version = "12"\n')
    world.env["PATH"] += f":{world.home}/.cargo/bin"
    target = f"{platform.machine()}-unknown-linux-gnu"
    parts = {"components": "rustc\n", "rust-installer-version": "3\n", "rustc/manifest.in": "file:pad.txt\n"}
    archive = services.tar_gz(
        {f"r/{name}": text.encode() for name, text in {**parts, "rustc/pad.txt": "padded"}.items()}
    )
    download = f"""available = true
        url = "https://static.rust-lang.org/dist/rustc.tar.gz"
        hash = "{hashlib.sha256(archive).hexdigest()}" """
    manifest = f"""manifest-version = "2"
        date = "2026-01-01"
        profiles = {{minimal = ["rustc"], default = ["rustc"]}}
        pkg.rust.version = "1.90.0"
        pkg.rustc.version = "1.90.0"
        [pkg.rustc.target.{target}]
        {download}
        [pkg.rust.target.{target}]
        {download}
        components = [{{pkg = "rustc", target = "{target}"}}]"""
    contents = {
        "/dist/channel-rust-stable.toml": manifest,
        "/dist/channel-rust-stable.toml.sha256": hashlib.sha256(manifest.encode()).hexdigest(),
        "/dist/rustc.tar.gz": archive,
    }
    world.http("static.rust-lang.org", services.files(contents))
    fenced(world, "rustup", "rustup toolchain install stable --no-self-update", "--write", "~/.rustup")
    assert world.read(f"~/.rustup/toolchains/stable-{target}/pad.txt") == "padded"


def maven_module(group: str, name: str, jar: bytes = b"") -> dict[str, bytes | str]:
    start = f"/{group}/{name}/1/{name}-1"
    about = f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>1</version>"
    return {f"{start}.pom": f"<project><modelVersion>4.0.0</modelVersion>{about}</project>", f"{start}.jar": jar}


def test_gradle_resolves_from_its_repositories_and_a_mirror(world: World) -> None:
    def repository(host: str, folder: str, name: str) -> None:
        module = maven_module("test", name, services.zip_of({"name": name}))
        world.http(host, services.files({folder + path: content for path, content in module.items()}))

    world.http("plugins.gradle.org", redirect("https://plugins-artifacts.gradle.org"))
    repository("plugins-artifacts.gradle.org", "/m2", "plugin")
    repository("repo.maven.apache.org", "/maven2", "central")
    repository("dl.google.com", "/dl/android/maven2", "google")
    repository("mirror.test", "/team", "mirrored")
    world.write("~/.gradle/init.gradle", 'allprojects { repositories { maven { url = "https://mirror.test/team" } } }')
    world.write("settings.gradle", "")
    world.write(
        "build.gradle",
        """
        repositories { gradlePluginPortal(); mavenCentral(); google() }
        configurations { wanted }
        dependencies { wanted "test:plugin:1", "test:central:1", "test:google:1", "test:mirrored:1" }
        println configurations.wanted*.name.join(" ")
        """,
    )
    trust_in_java(world)
    world.env["PATH"] += f":{machine.TOOLS}/gradle/bin"
    said = fenced(world, "gradle", "gradle --no-daemon -q wrapper --gradle-version 9.0.0 --no-validate-url")
    assert said == "plugin-1.jar central-1.jar google-1.jar mirrored-1.jar\n"

    # The wrapper follows two redirects. This distribution lacks Gradle, so the wrapper stops after unpacking it.
    assets = "https://release-assets.githubusercontent.com/github-production-release-asset"
    world.http("services.gradle.org", redirect("https://github.com/gradle/gradle-distributions/releases/download"))
    world.http("github.com", redirect(assets))
    world.http(
        "release-assets.githubusercontent.com", lambda _: Response(services.zip_of({"g/": "", "g/pad": "padded"}))
    )
    assert fenced(world, "gradle", "./gradlew >&2 || cat ~/.gradle/wrapper/dists/*/*/g/pad") == "padded"


def data_set(request: Request) -> Response:
    commit, table = "c" * 40, "word\npadded\n"
    entry = {"type": "file", "path": "train.csv", "size": len(table), "oid": commit}
    if request.path.endswith("/train.csv") and "/resolve/" in request.path:
        headers = {"X-Repo-Commit": commit, "X-Linked-ETag": f'"{commit}"', "X-Linked-Size": str(len(table))}
        return Response("", 302, {**headers, "Location": "https://us.aws.cdn.hf.co/train.csv"})
    if "/paths-info/" in request.path:
        return Response(json.dumps([entry] if b"train.csv" in request.body else []))
    if request.path.endswith(f"/tree/{commit}"):
        return Response(json.dumps([entry]))
    if "/resolve/" in request.path or "/tree/" in request.path:
        return Response("", 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
    return Response(json.dumps({"id": "team/words", "sha": commit, "siblings": [{"rfilename": "train.csv"}]}))


def test_a_data_set_loads_without_its_download_counter(world: World) -> None:
    world.http("huggingface.co", data_set)
    world.http("us.aws.cdn.hf.co", lambda _: Response("word\npadded\n"))
    viewer = world.http("datasets-server.huggingface.co", lambda _: Response("{}", 404))
    world.write("load.py", "import datasets; print(datasets.load_dataset('team/words')['train'][0]['word'])")
    assert fenced(world, "huggingface", f"{machine.TOOLS}/datasets/bin/python load.py") == "padded\n"
    assert viewer.requests


def test_chromiums_background_calls_are_expected(world: World) -> None:
    world.http("app.test", lambda _: Response("<form><input name=email><input type=password></form>", headers=HTML))
    world.write(
        "browse.js",
        """
        (async () => {
            const browser = await require("playwright-core").chromium.launch({executablePath: "/usr/bin/chromium"});
            await (await browser.newPage()).goto("http://app.test/");
            await new Promise(resolve => process.stdin.once("data", resolve));
            await browser.close();
            process.exit();
        })()
        """,
    )
    env = {"NODE_PATH": f"{machine.TOOLS}/web/node_modules"}
    options = ("--quiet", "--preset", "playwright", "--allow", "app.test", "--audit", "audit.jsonl")
    world.write("audit.jsonl", "")
    browser = world.spawn("postern", "run", *options, "--", f"{machine.TOOLS}/node/bin/node", "browse.js", env=env)
    eventually(lambda: all(host in world.read("audit.jsonl") for host in ("update.google", "content-autofill.")))
    browser.stdin.write("end\n")
    result = world.finish(browser)
    assert (result.code, result.err) == (0, "")


def test_git_clones_from_the_hub_and_cannot_push(world: World) -> None:
    git_host(world, "huggingface.co")
    world.env["HF_TOKEN"] = SECRET
    script = "git clone -q https://me:$HF_TOKEN@huggingface.co/datasets/team/words; cat words/README"
    assert fenced(world, "huggingface", script, "--secret", "HF_TOKEN") == "first\n"
    script = "cd words; git commit -q --allow-empty -m Second; git push https://me:$HF_TOKEN@huggingface.co/team/words"
    assert "git-receive-pack" in world.sh(script, "--preset", "huggingface", "--secret", "HF_TOKEN").err
    assert world.outside("git -C ~/remote.git log -1 --format=%s").out == "First\n"


def test_git_clones_a_gist(world: World) -> None:
    git_host(world, "gist.github.com")
    world.env["GH_TOKEN"] = SECRET
    script = "git clone -q git@gist.github.com:abc123.git; cat abc123/README"
    assert fenced(world, "github", script, "--secret", "GH_TOKEN") == "first\n"


def test_node_gyp_downloads_its_headers(world: World) -> None:
    archive, name = services.tar_gz({"node/include/node/node.h": b"padded"}), "node-v22.0.0-headers.tar.gz"
    contents = {name: archive, "SHASUMS256.txt": f"{hashlib.sha256(archive).hexdigest()}  {name}\n"}
    world.http("nodejs.org", services.files({f"/dist/v22.0.0/{file}": body for file, body in contents.items()}))
    world.write("~/.npmrc", "registry=https://npm.test/\n")
    use(world, "node/bin")
    node_gyp = f"node {machine.TOOLS}/node/lib/node_modules/npm/node_modules/node-gyp/bin/node-gyp.js"
    script = f"{node_gyp} install 22.0.0 >&2; cat ~/.cache/node-gyp/22.0.0/include/node/node.h"
    assert fenced(world, "npm", script) == "padded"


@pytest.mark.parametrize("install", ["pnpm install", "yarn install", "bun install"])
def test_other_installers_work_with_the_npm_preset(world: World, install: str) -> None:
    use(world, "managers/node_modules/.bin", "node/bin")
    requests = serve_npm_package(world)
    fenced(world, "npm", install)
    assert any(request.path.endswith(".tgz") for request in requests)
