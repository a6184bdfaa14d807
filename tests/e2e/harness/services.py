"""Handlers that stand in for git hosts and package registries."""

import base64
import gzip
import hashlib
import http.client
import io
import json
import subprocess
import tarfile
import urllib.parse
import zipfile
from collections.abc import Mapping
from pathlib import Path

from .messages import Handler, Request, Response
from .world import World


def guarded(handler: Handler, secret: str) -> Handler:
    """Answers only requests whose Authorization holds `secret`, in any scheme."""

    def check(request: Request) -> Response | None:
        scheme, _, value = request.headers.get("Authorization", "").rpartition(" ")
        words = base64.b64decode(value).decode().split(":") if scheme.lower() == "basic" else [value]
        if secret in words:
            return handler(request)
        return Response("who are you?\n", 401, {"WWW-Authenticate": 'Basic realm="test"'})

    return check


def files(contents: Mapping[str, bytes | str], kind: str = "application/octet-stream") -> Handler:
    def serve(request: Request) -> Response:
        content = contents.get(urllib.parse.unquote(request.path))
        return Response("not here\n", 404) if content is None else Response(content, headers={"Content-Type": kind})

    return serve


def git(world: World, repository: Path) -> Handler:
    """git's own smart HTTP backend. Every URL leads to `repository`."""

    def serve(request: Request) -> Response:
        env = {
            "GIT_PROJECT_ROOT": str(repository),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "tester",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": "/info/refs" if request.method == "GET" else "/" + request.path.rpartition("/")[2],
            "QUERY_STRING": request.target.partition("?")[2],
            "CONTENT_TYPE": request.headers["Content-Type"],
            "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"],
            "GIT_PROTOCOL": request.headers["Git-Protocol"],
        }
        backend = world.spawn("git", "http-backend", env=env, encoding=None, errors=None, stderr=subprocess.DEVNULL)
        output = io.BytesIO(backend.communicate(request.body)[0])
        headers = http.client.parse_headers(output)
        pieces = iter(lambda: output.read(1 << 16), b"")
        return Response(pieces, int(headers.get("Status", "200")[:3]), headers.items())

    return serve


def tar_gz(contents: Mapping[str, bytes]) -> bytes:
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w") as archive:
        for name, content in contents.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return gzip.compress(output.getvalue(), 6)


def zip_of(contents: Mapping[str, str]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return output.getvalue()


def npm_tarball(name: str, contents: Mapping[str, bytes]) -> bytes:
    manifest = json.dumps({"name": name, "version": "1.0.0"}).encode()
    return tar_gz({f"package/{file}": content for file, content in {"package.json": manifest, **contents}.items()})


def npm_integrity(tarball: bytes) -> str:
    return "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode()
