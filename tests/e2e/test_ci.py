"""The recipes of docs/ci.md, taken from the page itself, and the GitHub Action in a runner's folder layout."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml
from harness import SECRET, World, machine, services

BLOCKS = re.findall(r"```\w+\n(.*?)```", (machine.CHECKOUT / "docs/ci.md").read_text(), re.DOTALL)
ACTION = {file.name: file.read_bytes() for file in (machine.CHECKOUT / "packaging/action").iterdir()}
FILE_COMMANDS = ("OUTPUT", "ENV", "PATH", "STATE", "STEP_SUMMARY")


def recipe(holding: str) -> str:
    (block,) = (block for block in BLOCKS if holding in block)
    return block


def step(world: World, shell: str, script: str) -> tuple[int, str, dict[str, str]]:
    """Runs a `run:` step as the runner does. Gives its exit code, its output and what it left in each file."""
    program = world.write("~/bin/postern-step", ACTION["postern-step"], 0o755)
    files = {name: world.write(f"~/work/_temp/_runner_file_commands/{name.lower()}_1", "") for name in FILE_COMMANDS}
    env = {f"GITHUB_{name}": str(file) for name, file in files.items()} | {"RUNNER_TEMP": f"{world.home}/work/_temp"}
    words = shlex.split(shell.format(world.write("~/work/_temp/script-1", script)))
    result = world.call(program, *words[1:], env=env, timeout=120)
    return result.code, result.out, {name: Path(file).read_text() for name, file in files.items()}


def test_a_learned_policy_serves_an_npm_project_until_it_calls_a_new_host(world: World) -> None:
    tarball = services.npm_tarball("pad", {"index.js": b""})
    world.http("mirror.test", services.files({"/pad.tgz": tarball, "/-/npm/v1/security/advisories/bulk": "{}"}))
    world.write("~/.npmrc", "registry=https://mirror.test/\n")
    needs = {"dependencies": {"pad": "1.0.0"}}
    pad = {"version": "1.0.0", "resolved": "https://mirror.test/pad.tgz", "integrity": services.npm_integrity(tarball)}
    world.write("package.json", json.dumps({**needs, "scripts": {"test": "sh test.sh"}}))
    world.write(
        "package-lock.json", json.dumps({"lockfileVersion": 3, "packages": {"": needs, "node_modules/pad": pad}})
    )
    world.write("test.sh", "ls node_modules/pad/index.js")
    assert world.outside(recipe("--learn-into"), timeout=120).code == 0
    assert yaml.safe_load(world.read("ci-policy.yaml")) == {"presets": ["npm"]}

    github = yaml.safe_load(recipe("postern-step"))[-1]
    assert step(world, github["shell"], github["run"])[0] == 0

    world.write("test.sh", "curl -s https://new.test/; true")
    (gitlab,) = yaml.safe_load(recipe("artifacts:"))["test"]["script"]
    assert world.outside(gitlab, timeout=120).code == 77
    assert [line["host"] for line in world.json_lines("postern.jsonl") if line["event"] == "block"] == ["new.test"]


def test_a_build_uses_a_token_that_it_cannot_read(world: World) -> None:
    api = world.http("api.example.com")
    world.write("ci-policy.yaml", "")
    world.write("deploy.sh", '#!/bin/sh\ncurl -H "X-Api-Key: $DEPLOY_TOKEN" https://api.example.com/', 0o755)
    assert world.outside(recipe("DEPLOY_TOKEN"), env={"DEPLOY_TOKEN": SECRET}).code == 0
    assert api.requests[0].headers["x-api-key"] == SECRET


@pytest.mark.parametrize("mode", ["workspace-write", "full-access"])
def test_a_step_has_outputs_and_cannot_take_over_a_later_one(world: World, mode: str) -> None:
    script = """
        echo version=1 >> $GITHUB_OUTPUT; echo '<!--' >> $GITHUB_STEP_SUMMARY
        echo BASH_ENV=planted >> $GITHUB_ENV || true
        rm -f $GITHUB_PATH || true; echo planted >> $GITHUB_PATH || true
        curl -s https://evil.test/ || printf unended
    """
    code, output, files = step(world, f"postern-step --mode {mode} {{0}}", script)
    assert (code, files["OUTPUT"], files["ENV"], files["PATH"]) == (77, "version=1\n", "", "")
    assert re.search(r"^::error title=postern::blocked evil.test:443: .*--allow evil.test$", output, re.MULTILINE)
    assert files["STEP_SUMMARY"].index("evil.test") < files["STEP_SUMMARY"].index("<!--")


@pytest.mark.root
@pytest.mark.unsanitized
def test_the_action_installs_only_a_release_that_matches_its_checksum(world: World) -> None:
    for name, content in ACTION.items():
        world.write(f"action/{name}", content, 0o755)
    name = world.outside(
        "mkdir -p p/bin && printf '#!/bin/sh\\necho $1 ran' > p/bin/postern && chmod +x p/bin/postern"
        " && name=postern-linux-$(uname -m).tar.gz && tar czf $name p && sha256sum $name > SHA256SUMS && echo $name"
    ).out.strip()
    release = {f"/v1/{file}": world.path(file).read_bytes() for file in (name, "SHA256SUMS")}
    world.http("github.com", services.files(release))
    install = "unshare --mount sh -c 'mount -t tmpfs none /usr/local && action/install && ls /usr/local/bin'"
    env = {"ARCHIVE": "", "RELEASE_URL": "https://github.com/v1"}
    assert world.outside(install, env=env).out == "doctor ran\npostern\npostern-step\n"
    release[f"/v1/{name}"] += b"\0"
    assert "does not match its checksum" in world.outside(install, env=env).out
