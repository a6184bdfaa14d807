"""Settings files, which the command reads without their credentials."""

import json
import tomllib

import pytest
from harness import SECRET, World

OTHER = "Qm4Xw8Lr2Zt6Bn0Kc5Vd9"
MASKED = ("--allow", "api.test", "--secret", "API_KEY=api.test")
CALL = 'curl -sS -H "Authorization: Bearer $API_KEY" https://api.test/'
GIT = "git -c user.name=a -c user.email=a@a.test"


def test_a_login_shell_gets_placeholders_from_start_up_files_and_what_they_source(world: World) -> None:
    api = world.http("api.test")
    world.write("~/.profile", f'export API_KEY={SECRET}\nfor f in ~/.parts/*.sh; do . "$f"; done\n')
    world.write("~/.parts/a.sh", '. "${NOT_SET:-$HOME}/.secrets"\n')
    world.write("~/dotfiles/secrets", f"export A_TOKEN='{OTHER}' GREETING=hi\n")
    world.outside("ln -s dotfiles/secrets ~/.secrets")
    result = world.sh(f"bash -lc 'echo $GREETING ${{#A_TOKEN}}; env; {CALL}'", *MASKED, env={"API_KEY": SECRET})
    assert result.out.startswith(f"hi {len(OTHER)}\n")
    assert SECRET not in result.out
    assert OTHER not in result.out
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"


def test_a_file_that_a_start_up_file_reads_a_key_from(world: World) -> None:
    api = world.http("api.test")
    world.write("~/.profile", 'export API_KEY="$(cat ~/.key)" A_TOKEN=$(< "$HOME/.token")\n')
    world.write("~/.key", SECRET + "\n")
    world.write("~/.token", OTHER + "\n")
    result = world.sh(f"bash -lc 'env; {CALL}'", *MASKED, env={"API_KEY": SECRET})
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"
    assert not any(text in result.out + result.err for text in (SECRET, OTHER, "denied"))


def test_sourcing_opens_nothing_through_what_a_command_can_write(world: World) -> None:
    world.write("~/.profile", ". ~/project/env.sh\n. ~/project/link.sh\n. ~/.aws/env\n")
    for name in ("~/notes/a", "~/notes/b", "~/.aws/env"):
        world.write(name, "private\n")
    world.write("env.sh", ". ~/notes/a\n")
    world.outside("ln -s ~/notes/b link.sh")
    assert world.sh("cat ~/notes/a ~/notes/b link.sh ~/.aws/env").out == ""


def test_env_files_lose_their_keys_until_they_are_shown(world: World) -> None:
    text = f"PORT=3000\nA_KEY={OTHER}\n"
    names = [".env", ".env.production", "apps/web/.env.local", "a/b/c/prod.env", ".envrc"]
    for name in names:
        world.write(name, text)
    world.write("plain/.env", "PORT=1\n")
    result = world.sh(f"cat {' '.join(names)} && echo A=1 >> plain/.env")
    assert (result.code, result.out.count("PORT=3000\nA_KEY="), OTHER in result.out) == (0, len(names), False)
    assert "apps/web/.env.local" in result.err
    assert world.sh("cat .env", "--show", ".env").out == text
    assert "--show" in world.postern("run", "--write", ".env", "--", "true").err


@pytest.mark.parametrize(
    "clear",
    [
        "rm -r .next",
        "python3 -c 'import shutil; shutil.rmtree(\".next\")'",
        "node -e 'fs.rmSync(\".next\", {recursive: true})'",
    ],
)
def test_a_build_can_replace_its_copy_of_an_env_file_and_never_reads_it(world: World, clear: str) -> None:
    for name in (".env", ".next/standalone/apps/web/.env"):
        world.write(name, f"PORT=1\nDB_PASSWORD={OTHER}\n")
    result = world.sh(f"set -e; cat .next/*/*/*/.env; cp .env .next/standalone/apps/web; {clear}; ! rm .env")
    assert (result.code, "PORT=1" in result.out, OTHER in result.out) == (0, True, False), result
    assert (world.path(".next").exists(), OTHER in world.path(".env").read_text()) == (False, True)


def test_build_output_that_is_not_writable_cannot_be_cleared(world: World) -> None:
    kept = world.write("dist/.env", f"DB_PASSWORD={OTHER}\n")
    result = world.sh("cat dist/.env; rm -r dist", "--mode", "read-only")
    assert (result.code, OTHER in result.out, kept.exists()) == (1, False, True), result


def test_a_secret_comes_from_dotenv_when_its_variable_is_not_set(world: World) -> None:
    api = world.http("api.test")
    world.write(".env", f'\ufeffAPI_KEY=old\r\nexport API_KEY="{SECRET}" # mine\r\n')
    result = world.sh(f"cat .env; {CALL}", *MASKED)
    assert api.requests[0].headers["authorization"] == f"Bearer {SECRET}"
    assert SECRET not in result.out
    assert "masked: API_KEY (from .env)" in result.err

    world.write("~/other/.env", f"API_KEY={SECRET}\n")
    world.outside("ln -sf ~/other/.env .env")
    assert world.postern("run", *MASKED, "--", "true").code == 125


@pytest.mark.parametrize("how", ["shown", "tracked"])
def test_a_value_that_is_readable_is_not_called_masked(world: World, how: str) -> None:
    world.write(".env", f"API_KEY={SECRET}\n")
    if how == "tracked":
        world.outside("git init -q && git add .env")
    result = world.sh("cat .env", *MASKED, *(["--show", ".env"] if how == "shown" else []))
    assert SECRET in result.out
    assert "masked" not in result.err
    assert "API_KEY is readable in .env" in result.err


@pytest.mark.parametrize("version", [2, 4])
def test_tracked_files_stay_as_they_are_in_a_large_index(world: World, version: int) -> None:
    for name in (".env.example", "m/.env.example", "z/.env.example"):
        world.write(name, f"API_KEY=put-the-key-for-{name[0]}-here\n")
    many = "mkdir a n; for i in $(seq 700); do : > a/file-$i; : > n/$i; done"
    world.outside(f"{many}; git init -q; git add -A; {GIT} commit -qm a; git update-index --index-version {version}")
    result = world.sh("git status --short")
    assert (result.code, result.out) == (0, "")


def test_no_run_can_make_the_next_one_show_an_env_file(world: World) -> None:
    world.write("zz/web/.env", f"A_KEY={OTHER}\n")
    world.outside("git init -q")
    for trick in ("git add -f zz/web/.env", "mkdir $(seq 1500)", "chmod 0 zz"):
        assert world.sh(trick, "--keep-exit-code").code == 0
        assert OTHER not in world.sh("chmod 755 zz; cat zz/web/.env").out
    world.outside("chmod 755 zz")


def test_odd_files_are_hidden_and_named_and_the_run_goes_on(world: World) -> None:
    world.write("~/.bashrc", f"export A_TOKEN='{OTHER}\n")
    world.write("~/.m2/settings.xml", f"<settings><password>{OTHER}</settings>")
    world.write(".env.wide", f"A_KEY={OTHER}".encode("utf-16"))
    world.write(".env.huge", "#" * 2**20 + f"\nA_KEY={OTHER}")
    world.write(".env.shut", f"A_KEY={OTHER}", 0)
    world.outside("mkfifo .env.pipe; ln -s .env.loop .env.loop")
    names = ["~/.bashrc", "~/.m2/settings.xml", ".env.wide", ".env.huge", ".env.shut", ".env.pipe"]
    result = world.sh(f"chmod 600 .env.shut; cat {' '.join(names)}")
    assert (result.out, result.err.count("cat: ")) == ("", len(names))
    assert all(f"{name} (" in result.err.splitlines()[0] for name in names)


def test_agents_settings_lose_their_keys_and_still_parse(world: World) -> None:
    world.write("~/.claude/settings.json", json.dumps({"env": {"MY_TOKEN": OTHER}, "model": "opus"}))
    world.write("~/.codex/config.toml", f'model = "m"\n[shell_environment_policy]\nset = {{ A_KEY = "{OTHER}" }}\n')
    claude = world.sh("cat ~/.claude/settings.json", "--preset", "claude-code").out
    assert (json.loads(claude)["model"], OTHER in claude) == ("opus", False)
    show = ("--show", str(world.path("~/.codex/config.toml")))
    assert OTHER in world.sh("cat $CODEX_HOME/config.toml", "--preset", "codex", *show).out
    codex = world.sh("cat $CODEX_HOME/config.toml", "--preset", "codex").out
    assert (tomllib.loads(codex)["model"], OTHER in codex) == ("m", False)
