"""The temporary folder that the GitHub Action gives to fenced steps."""

from harness import World
from test_ci import annotations, step


def test_a_link_in_its_place_stops_the_step(world: World) -> None:
    assert world.outside("mkdir -p ~/work/_temp ~/other && ln -s ~/other ~/work/_temp/fenced").code == 0
    code, output, _ = step(world, "postern-step {0}", "touch $RUNNER_TEMP/new")
    (line,) = annotations(output)
    assert (code, "is a link" in line, world.path("~/other/new").exists()) == (125, True, False)
