import os
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import World, machine
from harness.internet import Internet


def pytest_addoption(parser: pytest.Parser) -> None:
    default = os.environ.get("POSTERN", machine.CHECKOUT / "build/postern")
    parser.addoption("--postern", type=Path, default=default, help="the binary to test (default: $POSTERN, or build/)")


def pytest_configure(config: pytest.Config) -> None:
    program = Path(config.getoption("--postern"))
    if not program.is_file():
        raise pytest.UsageError(f"{program} is not built; name another binary with --postern=FILE")
    machine.enter(["-m", "pytest", *config.invocation_params.args])
    machine.furnish(program)


@pytest.fixture(scope="session")
def internet() -> Internet:
    return Internet()


@pytest.fixture(scope="session")
def is_sanitized() -> bool:
    return b"__sanitizer_" in (machine.SHARED / "bin/postern").read_bytes()


@pytest.fixture
def world(internet: Internet, is_sanitized: bool, request: pytest.FixtureRequest) -> Iterator[World]:
    if request.node.get_closest_marker("many_users") and not machine.has_many_users():
        pytest.skip("needs a second user, so the tests must be started by root")
    if request.node.get_closest_marker("unsanitized") and is_sanitized:
        pytest.skip("a sanitizer's own memory or descriptors would be measured")
    made = World(internet, as_root=request.node.get_closest_marker("root") is not None)
    yield made
    made.close()
