"""The recipes of docs/agents.md, taken from the page itself. test_clients_agents.py runs the real agents."""

import re
from pathlib import Path

from harness import Response, World

CHECKOUT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```\w+\n(.*?)```", (CHECKOUT / "docs/agents.md").read_text(), re.DOTALL)
REVIEWER = "configs/reviewers/by_list.py"
REVIEWER_SOURCE = (CHECKOUT / REVIEWER).read_bytes()


def recipe(holding: str) -> str:
    (block,) = (block for block in BLOCKS if holding in block)
    return block


def test_a_reviewer_and_a_lock_for_each_command(world: World) -> None:
    world.http("docs.example.org")
    github, evil = world.http("github.com"), world.http("evil.example.com")
    world.write(REVIEWER, REVIEWER_SOURCE, 0o755)
    assert world.outside(recipe("install -D")).out == "hello\n"

    world.write("~/.config/postern/policy.yaml", recipe("lock:"))
    world.outside("git init -q && git remote add origin https://github.com/a/b")
    result = world.outside(recipe("--request"))
    assert (result.code, result.out, evil.connections) == (125, "hello\n", [])
    assert github.requests


def test_an_agent_of_your_own(world: World) -> None:
    line = "curl -s https://docs.example.org/; curl -s https://model.example.com/stolen"
    model = world.http("model.example.com", lambda _: Response(line))
    world.http("docs.example.org")
    said = world.outside(recipe("agent.yaml")).out
    assert said.startswith("hello\n")
    assert "blocked model.example.com" in said
    assert [request.target for request in model.requests] == ["/next"]
