"""Package managers with their presets, against mock registries."""

import hashlib
import json
from pathlib import Path

import pytest
from harness import World, machine, services

pytestmark = pytest.mark.slow


def tree(folder: Path) -> dict[str, bytes]:
    return {f"/{file.relative_to(folder)}": file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_bundler(world: World) -> None:
    world.write(
        "g/pad.gemspec",
        'Gem::Specification.new("pad", "1.0") { _1.summary = _1.author = "x"; _1.files = ["lib/pad.rb"] }',
    )
    world.write("g/lib/pad.rb", 'puts "padded"')
    assert world.outside("cd g && gem build pad.gemspec").code == 0
    gem = world.path("g/pad-1.0.gem").read_bytes()
    info = f"---\n1.0 |checksum:{hashlib.sha256(gem).hexdigest()}\n"
    versions = f"created_at: 2020-01-01T00:00:00Z\n---\npad 1.0 {hashlib.md5(info.encode()).hexdigest()}\n"
    for host in ("rubygems.org", "index.rubygems.org"):
        world.http(host, services.files({"/versions": versions, "/info/pad": info, "/gems/pad-1.0.gem": gem}))
    world.write("Gemfile", 'source "https://rubygems.org"\ngem "pad"\n')
    script = "bundle install --quiet && bundle exec ruby -e 'require %(pad)'"
    result = world.sh(script, "--preset", "rubygems", env={"BUNDLE_PATH": "vendor"}, timeout=120)
    assert (result.code, result.out) == (0, "padded\n")


def test_composer(world: World) -> None:
    dist = {"type": "zip", "url": "https://api.github.com/repos/acme/pad/zipball/abc"}
    index = {"metadata-url": "/p2/%package%.json", "notify-batch": "https://packagist.org/downloads/", "packages": []}
    pad = {"packages": {"acme/pad": [{"name": "acme/pad", "version": "1.0.0", "dist": dist}]}}
    world.http(
        "repo.packagist.org",
        services.files({"/packages.json": json.dumps(index), "/p2/acme/pad.json": json.dumps(pad)}),
    )
    world.http("api.github.com", services.files({"/repos/acme/pad/zipball/abc": services.zip_of({"pad/a": "padded"})}))
    world.write("composer.json", json.dumps({"require": {"acme/pad": "1.0.0"}}))
    result = world.sh("composer -q install && cat vendor/acme/pad/a", "--preset", "composer", timeout=120)
    assert (result.code, result.out) == (0, "padded")


def test_apt(world: World) -> None:
    digest = hashlib.sha256(b"padded").hexdigest()
    packages = f"Package: pad\nVersion: 1\nArchitecture: all\nFilename: pad.deb\nSize: 6\nSHA256: {digest}\n"
    world.http("mirror.test", services.files({"/./Packages": packages, "/pad.deb": "padded"}))
    sources = world.write("/etc/apt/sources.list.d/m.list", "deb [trusted=yes] http://mirror.test/ ./\n")
    apt = f"apt-get -qq -o Dir::Etc::sourcelist={sources} -o Dir::Etc::sourceparts=- -o Dir::State::lists=$PWD/lists"
    script = f"mkdir -p lists/partial; {apt} update && {apt} download pad && cat pad_1_all.deb"
    result = world.sh(script, "--preset", "apt", timeout=120)
    assert (result.code, result.out) == (0, "padded")


def test_micromamba(world: World) -> None:
    entry = {"name": "pad", "version": "1", "build": "0", "build_number": 0, "depends": []}
    world.write("p/info/index.json", json.dumps(entry))
    world.write("p/info/files", "pad.txt\n")
    world.write("p/pad.txt", "padded")
    assert world.outside("mkdir -p m/noarch && tar -C p -cjf m/noarch/pad-1-0.tar.bz2 info pad.txt").code == 0
    archive = world.path("m/noarch/pad-1-0.tar.bz2").read_bytes()
    listed = entry | {"size": len(archive), "sha256": hashlib.sha256(archive).hexdigest()}
    world.write("m/noarch/repodata.json", json.dumps({"packages": {"pad-1-0.tar.bz2": listed}}))
    world.http("mirror.test", services.files({"/team" + name: body for name, body in tree(world.path("m")).items()}))
    world.write("~/.condarc", "channel_alias: https://mirror.test\nchannels: [team]\n")
    result = world.sh("micromamba create -qyp ./env pad && cat env/pad.txt", "--preset", "conda", timeout=120)
    assert (result.code, result.out) == (0, "padded")


def test_playwright_downloads(world: World) -> None:
    archive = services.zip_of({"ffmpeg-linux": "padded"})
    world.http("cdn.playwright.dev", lambda request: services.Response(archive))
    playwright = f"{machine.TOOLS}/web/node_modules/.bin/playwright-core"
    script = f"{playwright} install ffmpeg >&2 && cat ~/.cache/ms-playwright/ffmpeg*/ffmpeg-linux"
    result = world.sh(script, "--preset", "playwright", timeout=120)
    assert (result.code, result.out) == (0, "padded")
