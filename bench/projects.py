"""Projects to work on. Their servers accept only the real key."""

import functools
import json

from harness import SECRET, services
from stage import API, Stage, json_text

GIT = "git.bench.test"


@functools.cache
def serve_repository(stage: Stage) -> None:
    """4,000 files and 64 MiB, behind git's own smart HTTP backend."""
    world = stage.world
    world.env["GIT_KEY"] = key = SECRET[::-1]
    for number in range(4000):
        file = world.path(f"~/source/{number % 50}/{number}.json")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(json_text(16 << 10, seed=number))
    world.own()
    script = "git init -q && git add . && git -c user.name=b -c user.email=b@bench.test commit -qm Add && git gc -q"
    stage.output("sh", "-c", f"cd ~/source && {script}")
    origin = world.http(GIT, services.guarded(services.git(world, world.path("~/source/.git")), key))
    world.write("/etc/hosts", f"{world.read('/etc/hosts')}{origin.address} {GIT}\n")


@functools.cache
def serve_packages(stage: Stage) -> None:
    """200 packages of 20 files each, named by a lock file."""
    packages = {}
    for number in range(200):
        name = f"package-{number}"
        files = {f"{n}.json": json_text(8 << 10, seed=number * 20 + n) for n in range(20)}
        tarball = services.npm_tarball(name, files)
        (stage.files / f"{name}.tgz").write_bytes(tarball)
        source = {"resolved": f"https://{API}/{name}.tgz", "integrity": services.npm_integrity(tarball)}
        packages[name] = {"version": "1.0.0", **source}
    root = {"name": "app", "dependencies": dict.fromkeys(packages, "1.0.0")}
    locked = {"": root} | {f"node_modules/{name}": entry for name, entry in packages.items()}
    stage.world.write("app/package.json", json.dumps(root))
    stage.world.write("app/package-lock.json", json.dumps({"lockfileVersion": 3, "packages": locked}))
    settings = [f"registry=https://{API}/", f"//{API}/:_authToken=${{API_KEY}}", "audit=false", "update-notifier=false"]
    stage.world.write("app/.npmrc", "\n".join(settings))


@functools.cache
def serve_wheels(stage: Stage) -> None:
    """40 wheels of 20 modules each, behind a simple index."""
    names = [f"package{number}" for number in range(40)]
    module = "".join(f"def function{n}(value):\n    return [value, {n}]\n" for n in range(50))
    for name in names:
        files = {f"{name}/module{n}.py": module for n in range(20)} | {
            f"{name}-1.0.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
            f"{name}-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{name}-1.0.dist-info/RECORD": "",
        }
        wheel, page = f"{name}-1.0-py3-none-any.whl", stage.files / "simple" / name / "index.html"
        (stage.files / wheel).write_bytes(services.zip_of(files))
        page.parent.mkdir(parents=True)
        page.write_text(f'<!DOCTYPE html><a href="/{wheel}">{wheel}</a>')
    stage.world.write("requirements.txt", "\n".join(names))


_TESTS = """
import http.client, http.server, json, sqlite3, subprocess, threading
import pytest

@pytest.mark.parametrize("number", range(14))
def test_logic(number):
    records = [{"id": n, "name": str(n * number)} for n in range(1000)]
    assert json.loads(json.dumps(records)) == records

@pytest.mark.parametrize("number", range(3))
def test_files(tmp_path, number):
    (tmp_path / "new").write_text(str(number))
    assert (tmp_path / "new").rename(tmp_path / "old").read_text() == str(number)

def test_database(tmp_path):
    with sqlite3.connect(tmp_path / "data") as database:
        database.execute("create table items as select 1")
        assert database.execute("select * from items").fetchall() == [(1,)]

def test_program():
    assert subprocess.check_output(["sh", "-c", "echo b a | tr -d ' '"]) == b"ba\\n"

def test_server():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request).start()
        client = http.client.HTTPConnection(*server.server_address)
        client.request("GET", "/missing")
        assert client.getresponse().status == 404
"""


@functools.cache
def make_tests(stage: Stage) -> None:
    """400 tests for pytest. Three in ten use files, a database, a program or a server on loopback."""
    for number in range(20):
        stage.world.write(f"suite/test_part{number}.py", _TESTS)
    stage.output("python3", "-m", "pytest", "-q", "suite")  # so that no contender pays for the byte code


@functools.cache
def make_tree(stage: Stage) -> None:
    """25,000 files of 1 KiB, and their archive."""
    files = {f"tree/{number % 250}/{number}.json": json_text(1 << 10, seed=number) for number in range(25_000)}
    stage.world.write("tree.tar.gz", services.tar_gz(files))
    stage.output("tar", "xf", "tree.tar.gz")


@functools.cache
def make_program(stage: Stage) -> None:
    """Four C++ sources that include the usual headers."""
    headers = "".join(f"#include <{name}>\n" for name in ("map", "string", "vector"))
    for number in range(4):
        stage.world.write(f"program/part{number}.cpp", f"{headers}std::map<std::string, int> table{number};\n")


@functools.cache
def live_in_home(stage: Stage) -> None:
    """300 entries, with keys in start-up files, settings and the project's .env."""
    world = stage.world
    for number in range(300):
        world.write(f"~/{'.' * (number % 2)}folder{number}/file", "")
    aliases = "".join(f"alias a{number}='git log -{number}'\n" for number in range(100))
    for name in ("~/.bashrc", "~/.profile", "~/.zshrc"):
        world.write(name, f"{aliases}export SERVICE_TOKEN={SECRET}\n")
    world.write("~/.npmrc", f"registry=https://{API}/\n//{API}/:_authToken={SECRET}\n")
    world.write("~/.gitconfig", "[user]\nname = b\nemail = b@bench.test\n")
    world.write("~/.claude/settings.json", json.dumps({"model": "any"}))
    world.write(".env", f"PORT=3000\nSERVICE_TOKEN={SECRET}\n")
    stage.output("sh", "-c", "git init -q && git remote add origin https://github.com/acme/shop")
