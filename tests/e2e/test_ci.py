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


def step(world: World, shell: str, script: str, cwd: str = ".", **variables: str) -> tuple[int, str, dict[str, str]]:
    """Runs a `run:` step as the runner does. Gives its exit code, its output and what it left in each file."""
    program = world.write("~/bin/postern-step", ACTION["postern-step"], 0o755)
    files = {name: world.write(f"~/work/_temp/_runner_file_commands/{name.lower()}_1", "") for name in FILE_COMMANDS}
    env = {f"GITHUB_{name}": str(file) for name, file in files.items()} | {"RUNNER_TEMP": f"{world.home}/work/_temp"}
    env |= {"GITHUB_WORKSPACE": str(world.work), **variables}
    words = shlex.split(shell.format(world.write("~/work/_temp/script-1", script)))
    result = world.call(program, *words[1:], env=env, cwd=world.path(cwd), timeout=120)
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
    assert yaml.safe_load(world.read("ci-policy.yaml")) == {"presets": ["npm@mirror.test"]}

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


def annotations(output: str) -> list[str]:
    return [line.replace(" title=postern::", " ") for line in output.splitlines() if line.startswith("::")]


@pytest.mark.parametrize("mode", ["workspace-write", "full-access"])
@pytest.mark.parametrize("name", ["$GITHUB_ENV", "$GITHUB_PATH"])
def test_a_refused_command_file_gets_one_annotation(world: World, name: str, mode: str) -> None:
    code, output, _ = step(world, f"postern-step --mode {mode} {{0}}", f"echo A=1 >> {name}")
    (line,) = annotations(output)
    assert code == 1
    assert line.startswith(f"::warning refused to write {name}: it would let this step take over a later one")
    assert "$GITHUB_OUTPUT" in line


@pytest.mark.parametrize(("options", "cause"), [("--policy absent.yaml", "absent.yaml"), ("--alow a.test", "")])
def test_a_step_that_postern_refuses_gets_an_annotation(world: World, options: str, cause: str) -> None:
    code, output, _ = step(world, f"postern-step {options} {{0}}", "true")
    (line,) = annotations(output)
    assert (code, line.startswith("::error exit 125: "), cause in line) == (125, True, True)


def test_failures_and_held_files_get_annotations_and_a_steps_own_exit_code_none(world: World) -> None:
    world.host("down.test")
    script = "curl -s https://down.test/ || true; echo {} > .mcp.json; exit 125"
    code, output, _ = step(world, "postern-step --allow down.test {0}", script)
    held, failed = annotations(output)
    assert code == 125
    assert re.match(r"::error held .*\.mcp\.json", held)
    assert failed.startswith("::warning down.test:443 was allowed but failed: ")


def test_fenced_steps_share_a_temporary_folder_and_read_the_event(world: World) -> None:
    variables = {
        "GITHUB_EVENT_PATH": str(world.write("~/work/_temp/_github_workflow/event.json", '{"number": 7}')),
        "GITHUB_ACTION_PATH": str(world.write("~/work/_actions/me/a/v1/name", "composite\n").parent),
        "NPM_CONFIG_USERCONFIG": str(world.write("~/work/_temp/.npmrc", f"fund=false\n//a.test/:_authToken={SECRET}")),
    }
    script = "(jq .number $GITHUB_EVENT_PATH; cat $GITHUB_ACTION_PATH/name $NPM_CONFIG_USERCONFIG) > $RUNNER_TEMP/kept"
    assert step(world, "postern-step {0}", script, **variables)[:2] == (0, "\n")
    code, output, _ = step(world, "postern-step {0}", "cat kept", cwd="~/work/_temp")
    assert (code, output.split()[:3], SECRET in output) == (0, ["7", "composite", "fund=false"], False)

    code, output, _ = step(world, "postern-step {0}", "touch ~/work/_temp/new")
    (line,) = annotations(output)
    assert (code, "fix: write to $RUNNER_TEMP" in line) == (1, True)


@pytest.mark.parametrize("options", ["", "--write ~/work/_temp", "--mode full-access"])
def test_a_step_cannot_change_an_earlier_log(world: World, options: str) -> None:
    step(world, "postern-step {0}", "true")
    (log,) = world.path("~/work/_temp/postern").glob("*/audit.jsonl")
    before = log.read_text()
    script = f"echo changed >> {log} || mv ~/work/_temp/postern ~/work/_temp/moved || echo refused"
    code, output, _ = step(world, f"postern-step {options} {{0}}", script)
    assert (code, output.split()[0], log.read_text()) == (0, "refused", before)


def test_a_working_directory_leaves_the_policy_and_the_workspace_as_they_are(world: World) -> None:
    world.http("api.test")
    world.write("ci-policy.yaml", "allow: [api.test]")
    world.write("packages/my api/ci-policy.yaml", "deny: [api.test]")
    script = "pwd; curl -sS https://api.test/ > ../../fetched"
    code, output, _ = step(world, "postern-step --policy ci-policy.yaml {0}", script, cwd="packages/my api")
    assert (code, output.strip(), world.read("fetched")) == (0, f"{world.work}/packages/my api", "hello\n")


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
