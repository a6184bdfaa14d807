"""No .env file in the workspace is readable without a word, however deep it lies or large the tree is."""

import pytest
from fence_support import GIT, prepare
from harness import World, eventually
from test_settings import OTHER

TEXT = f"PORT=3000\nA_KEY={OTHER}\n"


def is_filtered(world: World, *names: str) -> bool:
    out = world.sh(f"cat {' '.join(names)}").out
    return out.count("PORT=3000") == len(names) and OTHER not in out


def test_any_depth_and_dot_folders(world: World) -> None:
    names = ["a/b/c/d/e/f/g/h/.env", ".deploy/prod/.env.local", "crowded/zz.env"]
    prepare(world, "mkdir crowded; cd crowded; seq 5000 | xargs touch")
    for name in names:
        world.write(name, TEXT)
    assert is_filtered(world, *names)


def test_a_new_file_in_a_folder_that_was_searched_before(world: World) -> None:
    prepare(world, "mkdir -p $(seq -f packages/p%g/src/deep 100)")
    for _ in range(2):
        assert ".env" not in world.sh("true").err
    world.path("packages/p77/src/deep/.env").write_text(TEXT)
    assert is_filtered(world, "packages/p77/src/deep/.env")


def test_a_monorepo(world: World) -> None:
    prepare(world, "mkdir -p $(seq -f packages/p%g/src/deep 600)")
    first, later = "packages/p599/src/deep/.env.production", "packages/p300/src/deep/.env"
    world.write(first, TEXT)
    for _ in range(3):
        assert is_filtered(world, first)
    world.path(later).write_text(TEXT)
    result = world.sh(f"cat {later}")
    assert OTHER not in result.out or "far folders were searched for .env files" in result.err


@pytest.mark.slow
def test_far_folders_are_searched_again(world: World) -> None:
    prepare(world, "mkdir -p $(seq -f p%g/deep 1100)")
    for _ in range(2):
        world.sh("true")
    world.path("p5/deep/.env").write_text(TEXT)
    eventually(lambda: is_filtered(world, "p5/deep/.env"), 90)


def test_what_is_left_out_is_named_and_earlier_finds_stay_covered(world: World) -> None:
    world.write("a/b/.env", TEXT)
    for _ in range(2):
        assert is_filtered(world, "a/b/.env")
    prepare(world, "seq -f %g.env 10000 | xargs touch")
    result = world.sh("cat a/b/.env")
    assert (OTHER in result.out, "too large to search for .env files" in result.err) == (False, True)


def test_a_file_that_is_taken_out_of_git_is_filtered_again(world: World) -> None:
    world.write(".env", TEXT)
    prepare(world, f"{GIT} init -q; git add .env; git update-index --split-index")
    for _ in range(2):
        assert world.sh("cat .env").out == TEXT
    prepare(world, "git rm -q --cached .env; git update-index --no-split-index")
    assert is_filtered(world, ".env")
