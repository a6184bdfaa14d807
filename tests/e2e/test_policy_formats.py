"""The JSON Schema, the examples, and imported settings."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import pytest
import yaml
from harness import World

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "configs/policy.schema.json").read_text())
EXAMPLES = [path.read_text() for path in sorted((ROOT / "configs/examples").glob("*.yaml"))]
EXAMPLES += re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/policy.md").read_text(), re.DOTALL)


def maps_in(schema: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], set[str]]]:
    """Each place that takes fixed keys, and those keys."""
    if "$ref" in schema:
        _, section, name = schema["$ref"].split("/")
        schema = SCHEMA[section][name]
    if "properties" in schema:
        yield path, set(schema["properties"])
        for key, inner in schema["properties"].items():
            yield from maps_in(inner, (*path, key))
    elif "additionalProperties" in schema:
        yield from maps_in(schema["additionalProperties"], (*path, "NAME"))


def known_to_postern(world: World, path: tuple[str, ...], value: object) -> set[str]:
    for key in reversed(path):
        value = {key: value}
    message = world.postern("explain", "--policy", world.write("p.yaml", json.dumps(value))).err
    return set(message.partition("Known here: ")[2].strip().split(", "))


def test_the_schema_has_the_keys_that_postern_has(world: World) -> None:
    maps = dict(maps_in(SCHEMA))
    assert ("commands", "NAME", "secrets", "NAME", "from") in maps
    for path, keys in maps.items():
        assert known_to_postern(world, path, {"unheard-of": 1}) == keys, path


@pytest.mark.parametrize("text", EXAMPLES, ids=range(len(EXAMPLES)))
def test_examples_suit_both_the_schema_and_postern(world: World, text: str) -> None:
    jsonschema.validate(yaml.safe_load(text), SCHEMA)
    assert world.postern("explain", "--policy", world.write("p.yaml", text)).code == 0


def imported(world: World, name: str, settings: object) -> tuple[Any, str]:
    result = world.postern("import", world.write(name, ("\ufeff" + json.dumps(settings)).encode()))
    assert result.code == 0
    policy = yaml.safe_load(result.out)
    jsonschema.validate(policy, SCHEMA)
    return policy, result.err


def test_import_of_sandbox_runtime_settings(world: World) -> None:
    for name in ("out/file", "keys/x"):
        world.write(name, "")
    policy, notes = imported(
        world,
        "~/.srt-settings.json",
        {
            "network": {
                "allowedDomains": ["*.a.test", "b.test:22", "*.com", "x\nask: true"],
                "deniedDomains": ["c.test"],
            },
            "filesystem": {
                "allowWrite": ["out/**", f"{world.work}/keys/x"],
                "denyWrite": ["keys"],
                "allowRead": ["~/mail/x", "~/notes"],
                "denyRead": [{"path": "~/mail", "literal": True}, "**/*.pem", "~"],
            },
            "credentials": {
                "envVars": [
                    {"name": "API_KEY", "mode": "mask", "injectHosts": ["api.a.test"]},
                    {"name": "ANY_KEY", "mode": "mask"},
                ],
                "files": [{"path": "~/.login", "mode": "mask", "extract": r"key: (\S+)", "injectHosts": ["b.test"]}],
            },
            "allowPty": True,
        },
    )
    assert policy == {
        "version": 1,
        "allow": ["*.a.test", "b.test:22"],
        "deny": ["c.test"],
        "secrets": {
            "API_KEY": {"hosts": ["api.a.test"]},
            "~/.login": {"mask_file": "~/.login", "pattern": r"key: (\S+)", "hosts": ["b.test"]},
        },
        "files": {
            "mode": "read-only",
            "write": ["out"],
            "hide": ["~/mail", "**/*.pem", "~"],
            "show": ["~/notes"],
            "protect": ["keys"],
        },
    }
    for named in ("*.com", "ANY_KEY", "allowPty", "keys/x"):
        assert named in notes


def test_import_gives_a_policy_that_runs_and_is_no_wider(world: World) -> None:
    settings = {
        "permissions": {"allow": ["WebFetch(domain:b.test)"], "deny": ["WebFetch", "Read(**/.env)", "Read(./.env.*)"]},
        "sandbox": {
            "network": {"allowedDomains": ["a.test", "A.test"]},
            "filesystem": {"allowWrite": ["~/no", ".claude"]},
        },
    }
    policy, notes = imported(world, "s.json", settings)
    assert policy == {"version": 1, "allow": ["a.test"], "files": {"write": ["~/no"], "hide": ["**/.env", "./.env.*"]}}
    assert "b.test" in notes
    assert world.sh("true", "--policy", world.write("p.yaml", json.dumps(policy))).code == 0


def test_import_of_rules_on_requests(world: World) -> None:
    network = {
        "allowedDomains": ["c.test"],
        "allowRead": ["a.test", "c.test/docs", {"path": "d.test", "when": {"x": 1}}],
        "allowWrite": ["b.test/v*/x"],
        "denyWrite": [{"path": ["b.test/v1"], "unless": ["b.test/v1/x"]}],
        "askRead": ["a.test/admin", "*-upload.test"],
    }
    policy, notes = imported(world, "s.json", {"network": network})
    assert policy["allow"] == ["c.test", "GET,HEAD a.test", "GET,HEAD c.test/docs/**", "b.test/v*/x"]
    assert policy["deny"] == ["POST,PUT,PATCH,DELETE b.test/v1/**", "a.test/admin/**", "*-upload.test"]
    wider = "".join(line for line in notes.splitlines() if "WIDER" in line)
    assert all(named in wider for named in ("c.test/docs", "b.test/v1"))
    assert "d.test" in notes


def test_import_takes_no_secret_from_a_projects_settings(world: World) -> None:
    secret = {"name": "GH_TOKEN", "mode": "mask", "injectHosts": ["a.test"]}
    settings = {
        "permissions": {
            "allow": ["WebFetch(domain:a.test)", "WebFetch"],
            "deny": ["Read(./.env)", "Edit(//etc/x)", "Bash(rm:*)"],
        },
        "sandbox": {"enabled": True, "credentials": {"envVars": [secret]}},
    }
    policy, notes = imported(world, ".claude/settings.json", settings)
    assert policy == {"version": 1, "allow": ["a.test"], "files": {"hide": ["./.env"], "protect": ["/etc/x"]}}
    for named in ("GH_TOKEN", "'WebFetch'", "Bash(rm:*)"):
        assert named in notes
    assert "GH_TOKEN" in imported(world, "~/.claude/settings.json", settings)[0]["secrets"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{\n"network": }', "s.json:2"), ("[]", "none of the keys"), ('{"network": {"deniedDomains": "a"}}', "a list")],
)
def test_import_refuses_what_is_not_settings(world: World, text: str, cause: str) -> None:
    result = world.postern("import", world.write("s.json", text))
    assert (result.code, result.out) == (125, "")
    assert cause in result.err
