"""Hugging Face's own client, against a mock Hub that bears the real names."""

import hashlib
import json

import pytest
from harness import SECRET, Request, Response, World, machine

pytestmark = pytest.mark.slow

COMMIT = "c" * 40
FILES = {"config.json": b"{}", "model.bin": b"weights"}
HF = f"{machine.TOOLS}/huggingface/bin/python -m huggingface_hub.cli.hf"


def hub(request: Request) -> Response:
    if request.headers["authorization"] != f"Bearer {SECRET}":
        return Response("{}", 401)
    name = request.path.rpartition("/")[2]
    if name in FILES:
        digest = f'"{hashlib.sha256(FILES[name]).hexdigest()}"'
        headers = {"X-Repo-Commit": COMMIT, "X-Linked-ETag": digest, "X-Linked-Size": str(len(FILES[name]))}
        return Response("", 302, {**headers, "Location": f"https://us.aws.cdn.hf.co/{name}"})
    if "/tree/" in request.path or "/paths-info/" in request.path:
        listing = [{"type": "file", "path": path, "size": len(body), "oid": COMMIT} for path, body in FILES.items()]
        return Response(json.dumps(listing))
    return Response(json.dumps({"id": "team/model", "sha": COMMIT, "siblings": [{"rfilename": n} for n in FILES]}))


def test_hf_downloads_a_private_model_and_cannot_upload(world: World) -> None:
    origin = world.http("huggingface.co", hub)
    world.http("us.aws.cdn.hf.co", lambda request: Response(FILES[request.path[1:]]))
    world.write("~/.cache/huggingface/token", SECRET)
    options = ("--preset", "huggingface", "--secret", "HF_TOKEN")
    listing = (
        "from huggingface_hub import get_paths_info as g; print(g('team/model', 'x', revision='refs/pr/1')[0].path)"
    )
    script = f'cat "$({HF} download --quiet team/model)/model.bin" && {HF.split()[0]} -c "{listing}"'
    result = world.sh(script, *options, env={"HF_HUB_CACHE": f"{world.home}/models"}, timeout=120)
    assert (result.code, result.out) == (0, "weightsconfig.json\n")

    world.write("notes.txt", "mine")
    assert "not-allowed" in world.sh(f"{HF} upload team/model notes.txt", *options, timeout=120).err
    assert all(request.method in ("GET", "HEAD") or "/paths-info/" in request.path for request in origin.requests)
