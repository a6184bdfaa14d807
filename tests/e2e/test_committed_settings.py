"""What git gets of a file that the command reads without its credentials."""

import pytest
from harness import World

OTHER = "Qm4Xw8Lr2Zt6Bn0Kc5Vd9"
GIT = "git -c user.name=a -c user.email=a@a.test"
SAMPLE = "API_KEY=your-api-key-here\nDB_PASSWORD=changeme\n"
NAMED = "with placeholders for its credentials"


def commit_sample(world: World, name: str) -> None:
    world.write(name, SAMPLE)
    world.outside(f"git init -q -b main; git add -A; {GIT} commit -qm a")


@pytest.mark.parametrize("name", [".env.example", "web/.env.test"])
def test_an_edited_file_keeps_the_values_that_the_user_committed(world: World, name: str) -> None:
    commit_sample(world, name)
    for line in ("PORT=1", "OLD_PASSWORD=changeme"):
        world.outside(f"echo {line} >> {name}")
        assert world.sh(f"{GIT} commit -qam b").code == 0
        assert world.outside(f"git show HEAD:{name}").out == world.read(name)


def test_the_values_are_those_of_the_branch_in_use(world: World) -> None:
    commit_sample(world, ".env")
    world.sh("true")
    world.outside(f"git checkout -qb b; echo A=1 > .env; {GIT} commit -qam b; git checkout -q main; echo B=1 >> .env")
    assert world.sh("cat .env").out == SAMPLE + "B=1\n"


def test_a_new_credential_in_a_tracked_file_is_replaced_and_its_commit_named(world: World) -> None:
    commit_sample(world, ".env")
    world.write(".env", f"{SAMPLE}A_TOKEN={OTHER}\n")
    seen = world.sh("cat .env; git diff")
    assert (seen.code, seen.out.startswith(SAMPLE), OTHER in seen.out) == (0, True, False)
    result = world.sh(f"{GIT} commit -qam b")
    assert (result.code, result.err.count(NAMED)) == (77, 1)
    assert "git reset COMMIT -- .env" in result.err


@pytest.mark.parametrize(
    ("before", "script", "code"),
    [
        ("git init -q", "git add -A", 77),
        ("true", "git init -q; git add -A", 77),
        ("git init -q", f"git add -A; {GIT} commit -qm a; git rm -q --cached .env", 77),
        ("git init -q", "git add -A; git rm -q --cached .env", 0),
        ("git init -q; echo .env > .gitignore", f"git add -A; {GIT} commit -qm a", 0),
    ],
)
def test_adding_an_untracked_copy_is_named(world: World, before: str, script: str, code: int) -> None:
    world.write(".env", f"A_TOKEN={OTHER}\n")
    world.outside(before)
    result = world.sh(script)
    assert (result.code, NAMED in result.err) == (code, code == 77)


def test_the_values_of_a_hidden_repository_are_replaced(world: World) -> None:
    commit_sample(world, ".env")
    world.outside("echo B=1 >> .env")
    result = world.sh("cat .env", "--hide", ".git")
    assert ("B=1" in result.out, "changeme" in result.out) == (True, False)


def test_a_value_that_only_a_command_committed_is_still_replaced(world: World) -> None:
    commit_sample(world, ".env")
    world.write(".env", "DB_PASSWORD=sunshine\n")
    blob = "$(printf 'A_PASSWORD=letmein\\nB_PASSWORD=sunshine\\n' | git hash-object -w --stdin)"
    assert world.sh(f"git update-index --cacheinfo 100644,{blob},.env && {GIT} commit -qm b").code == 0
    assert "sunshine" not in world.sh("cat .env").out
