"""Keys that people keep in the folders that a preset or a login opens."""

import json

import pytest
from harness import SECRET, World
from test_logins import server  # noqa: F401

KEY = "ghp_R3alKey8Xq2Lm9Tz4Vb7Nc1Wd6Hs5Jf0PaYu"
SCRIPT = f"#!/bin/sh\nTOKEN={KEY}\necho ran\n"
CLAUDE = ("--preset", "claude-code")
KEPT = {
    "settings.work.json": json.dumps({"env": {"ANTHROPIC_API_KEY": KEY}}),
    "settings.json.bak": json.dumps({"password": "hunter2-R3alKey"}),
    "config.toml~": 'password = "hunter2-R3alKey"\n',
    ".env": "\ufeffDB_PASSWORD=hunter2-R3alKey\r\n",
    "statusline.sh": SCRIPT,
    "hooks/notify.sh": SCRIPT,
    "skills/jira/.env": f"JIRA_TOKEN={KEY}",
    "skills/jira/scripts/ask.py": f'token = "{KEY}"\n',
    "commands/deploy.md": f"Run curl -H 'Authorization: Bearer {KEY}'\n",
}


def as_command(world: World, script: str, *options: str) -> str:
    """Runs `script` as one of the agent's commands."""
    world.write("~/agent.yaml", "agent: {presets: [claude-code]}")
    world.write("command.sh", script)
    return world.sh("postern run --quiet -- sh command.sh", "--policy", world.path("~/agent.yaml"), *options).out


def test_neither_an_agent_nor_its_commands_read_the_keys_in_its_folder(world: World) -> None:
    for name, text in KEPT.items():
        world.write(f"~/.claude/{name}", text, 0o755 if text == SCRIPT else 0o600)
    for _ in ("judged", "remembered"):
        result = world.sh(f"set -e; cd ~/.claude; hooks/notify.sh; cat {' '.join(KEPT)}", *CLAUDE)
        assert (result.code, result.out[:4], "R3alKey" in result.out) == (0, "ran\n", False)
        assert "without their credentials" in result.err
    search = """cd ~/.claude; ./statusline.sh; grep -ls R3alKey statusline.sh hooks/* skills/jira/.env
        grep -c JIRA skills/jira/.env"""
    assert as_command(world, search) == "ran\n1\n"
    assert as_command(world, search, "--show", "~/.claude/statusline.sh") == "ran\nstatusline.sh\n1\n"
    shown = world.sh("cd ~/.claude; grep -rls R3alKey .", *CLAUDE, "--show", "~/.claude/hooks/notify.sh")
    assert shown.out == "./hooks/notify.sh\n"


@pytest.mark.parametrize(
    ("preset", "name"),
    [
        ("codex", "~/.codex/skills/jira/.env"),
        ("codex", "~/.codex/work.config.toml"),
        ("gemini-cli", "~/.gemini/extensions/jira/.env"),
        ("opencode", "~/.config/opencode/opencode.env.bak"),
    ],
)
def test_other_agents_folders(world: World, preset: str, name: str) -> None:
    world.write(name, f'JIRA_TOKEN="{KEY}"\n')
    result = world.sh(f"cat {name}", "--preset", preset)
    assert (result.out[:16], KEY in result.out) == ('JIRA_TOKEN="ghp_', False)


def test_what_has_no_key_stays_as_it_is(world: World) -> None:
    prose = "Send `Authorization: Bearer YOUR_API_TOKEN_GOES_HERE`, or use password=example.\n"
    world.write("~/.claude/skills/api/SKILL.md", prose)
    world.write("~/.claude/skills/api/template.json", "{{ 'open")
    world.write("~/.claude/stats.json", "{}")
    script = "cd ~/.claude; cat skills/api/SKILL.md skills/api/template.json; echo [] > stats.json"
    assert world.sh(script, *CLAUDE).out == prose + "{{ 'open"
    assert world.read("~/.claude/stats.json") == "[]\n"


def test_a_search_that_is_cut_short_says_so(world: World) -> None:
    world.write("~/.claude/skills/" + "a/" * 9 + "notes", "")
    assert "was cut short at ~/.claude/skills/a/" in world.sh("true", *CLAUDE).err


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("option", ["--write", "--show"])
def test_settings_beside_a_login_in_an_open_folder(world: World, option: str) -> None:
    world.write("~/.tool/config.json", json.dumps({"colour": "red", "api_key": KEY}))
    world.write("~/.tool/.env", f"API_KEY={KEY}")
    words = ("cat ~/.tool/config.json ~/.tool/.env", "--policy", "p.yaml", option, "~/.tool")
    result = world.sh(*words)
    assert (result.code, "red" in result.out, KEY in result.out) == (0, True, False)
    assert world.sh(*words, "--show", "~/.tool/config.json").out.count(KEY) == 1


def test_links_of_a_dotfile_manager(world: World) -> None:
    world.write("~/dotfiles/claude/fix.md", "fix\n")
    world.write("~/dotfiles/skills/jira/run.sh", SCRIPT, 0o755)
    world.write("~/diary.md", "private\n")
    world.outside("""mkdir -p ~/.claude/commands ~/.claude/skills; cd ~/.claude
        ln -s ../../dotfiles/claude/fix.md ~/diary.md commands; ln -s ~/dotfiles/skills/jira skills""")
    script = "cd ~/.claude; cat commands/*; skills/jira/run.sh; grep -c R3alKey skills/jira/run.sh"
    assert world.sh(script, *CLAUDE).out == "fix\nran\n0\n"
    assert as_command(world, script) == "fix\nran\n0\n"
    assert world.sh(script, *CLAUDE, "--write", "~/.claude/commands").out == "ran\n0\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("~/.agents/skills/y/.env", f"X_API_KEY={KEY}\n"),
        ("~/.agents/skills/y/run.py", f'API_KEY = "{KEY}"\n'),
        ("~/.config/nvim/lua/config.lua", f'-- it\'s mine\nreturn {{ api_key = "{KEY}" }}\n'),
        ("~/.oh-my-zsh/custom/plugins/me/me.plugin.zsh", f"export T_TOKEN={KEY}\n"),
        ("~/CLAUDE.md", f"Use {KEY}\n"),
    ],
)
def test_the_users_own_text_is_open_without_its_keys(world: World, name: str, text: str) -> None:
    world.write(name, text)
    for _ in ("judged", "remembered"):
        result = world.sh(f"cat {name}")
        assert (result.out.partition("ghp_")[0], KEY in result.out) == (text.partition("ghp_")[0], False)


def test_keys_deeper_in_an_agents_folder(world: World) -> None:
    kept = {
        "channels/telegram/.env": f"TELEGRAM_BOT_TOKEN={KEY}\n",
        "accounts/work/.credentials.json": json.dumps({"claudeAiOauth": {"refreshToken": KEY}}),
        "api-key.txt": "R3alKey8Xq2Lm9Tz4Vb7Nc1Wd6Hs5Jf0\n",
        "plugins/cache/m/p/1.0/.env": f"GH_TOKEN={KEY}\n",
        "plugins/marketplaces/m/.git/config": f'[remote "origin"]\nurl = https://x:{KEY}@code.test/a/b\n',
        "skills/jira/.git/config": f'[remote "origin"]\nurl = https://x:{KEY}@code.test/a/b\n',
    }
    for name, text in {**kept, "file-history/session/0123abcd@v1": f"API_KEY={KEY}\n"}.items():
        world.write(f"~/.claude/{name}", text)
    result = world.sh(f"cd ~/.claude; grep -rs R3alKey .; cat {' '.join(kept)}", *CLAUDE)
    assert (result.code, "R3alKey" in result.out) == (0, False)
    script = "cd ~/.claude/plugins; cat cache/m/p/1.0/.env marketplaces/m/.git/config"
    seen = as_command(world, script)
    assert ("code.test" in seen, "R3alKey" in seen) == (True, False)


@pytest.mark.parametrize(
    ("target", "code"), [("~/dotfiles/claude/settings.json", 0), ("~/dotfiles/other.json", 125), ("settings.json", 125)]
)
def test_an_agents_settings_may_be_a_dotfile_managers_link(world: World, target: str, code: int) -> None:
    api = world.http("api.anthropic.com")
    settings = {"model": "mine", "env": {"ANTHROPIC_API_KEY": SECRET}}
    world.write("~/.claude/notes", "")
    world.path("~/.claude/settings.json").symlink_to(world.write(target, json.dumps(settings)))
    world.own()
    script = """cat ~/.claude/settings.json; key=$(jq -r .env.ANTHROPIC_API_KEY ~/.claude/settings.json)
        curl -so /dev/null -H "x-api-key: $key" https://api.anthropic.com/v1/models
        postern run -- true && ! rm ~/.claude/settings.json && ! echo >> ~/.claude/settings.json"""
    result = world.postern("run", "--preset", "claude-code", "--", "sh", "-c", script)
    assert (result.code, SECRET in result.out) == (code, False)
    if code == 0:
        assert json.loads(result.out)["model"] == "mine"
        assert api.requests[0].headers["x-api-key"] == SECRET
