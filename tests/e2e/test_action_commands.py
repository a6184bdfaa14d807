"""Entries of `commands:` in a step of the GitHub Action."""

import pytest
from harness import World
from test_ci import step

SHELL = "postern-step --policy p.yaml {0}"


@pytest.mark.parametrize("folder", [".", "my app"])
def test_an_entry_goes_to_its_command_alone(world: World, folder: str) -> None:
    api = world.http("api.test")
    world.write("p.yaml", "commands: {curl -sS: {allow: [api.test]}}")
    world.write(f"{folder}/name", "")
    script = "# fetch\nword=unlogged\ncurl -sS https://api.test/ -o got\ncat got\ncurl -s https://api.test/ || true\n"
    code, output, files = step(world, SHELL, script, cwd=folder)
    assert (code, output.split()[0], world.read(f"{folder}/got"), len(api.requests)) == (77, "hello", "hello\n", 1)
    records = [file.read_text() for file in world.path("~/work/_temp/postern").glob("step-*/*")]
    assert "unlogged" not in "".join([*records, files["STEP_SUMMARY"]])


def test_a_tightening_entry_applies(world: World) -> None:
    world.write("p.yaml", "commands: {cat: {files: {hide: [notes]}}}")
    world.write("notes", "private\n")
    code, output, _ = step(world, SHELL, "cat notes")
    assert (code != 0, "private" in output) == (True, False)


def test_a_step_with_an_entry_keeps_its_meaning(world: World) -> None:
    world.write("p.yaml", "commands: {cat: {allow: [api.test]}}")
    script = 'basename "$0"; echo $# $LINENO\ncat <<< a=1 >> "$GITHUB_OUTPUT"\ncat absent | true\necho went on'
    code, output, files = step(world, SHELL, script)
    assert (code, output.split(), files["OUTPUT"]) == (1, ["script-1", "0", "1"], "a=1\n")
