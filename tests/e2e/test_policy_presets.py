"""What presets open, mask and keep. The tests of clients run the real tools with them."""

import json
import shutil

from harness import SECRET, World


def verdict(world: World, *request: str, **how: object) -> int:
    return world.postern("explain", "--preset", "npm", *request, **how).code


def test_npm_opens_only_the_users_own_registries(world: World) -> None:
    world.write("~/.npmrc", "registry=https://mirror.test/npm/\n@team:registry=https://team.test/\n")
    world.write(".npmrc", "registry=https://project.test/\n")
    world.write("package.json", "{}")
    variable = {"npm_config_registry": "https://variable.test/"}
    assert verdict(world, "https://variable.test/pad", env=variable) == 1
    assert verdict(world, "https://project.test/pad") == 1
    assert verdict(world, "https://mirror.test/npm/pad") == 0
    assert verdict(world, "https://team.test/pad") == 0
    assert verdict(world, "PUT", "https://mirror.test/npm/pad") == 1


def test_npm_is_asked_again_only_after_a_change(world: World) -> None:
    npm = shutil.which("npm", path=world.env["PATH"])
    world.write("~/bin/npm", f'#!/bin/sh\necho >> ~/asked\nexec {npm} "$@"', 0o755)
    world.write("bin/npm", "#!/bin/sh\ntouch ~/planted", 0o755)
    world.env["PATH"] = f"{world.work}/bin:{world.home}/bin:{world.env['PATH']}"
    world.write("~/.npmrc", "registry=https://one.test/\n")
    assert [verdict(world, "one.test"), verdict(world, "two.test")] == [0, 1]
    assert world.read("~/asked") == "\n"
    world.path("~/.npmrc").write_text("registry=https://two.test/\n")
    assert [verdict(world, "one.test"), verdict(world, "two.test")] == [1, 0]
    assert world.read("~/asked") == "\n\n"
    assert not world.path("~/planted").exists()


def test_listing_presets_needs_no_npm(world: World) -> None:
    result = world.postern("presets", env={"PATH": "/nowhere"})
    assert result.code == 0
    assert "GET,HEAD files.pythonhosted.org" in result.out
    assert "GH_TOKEN (with --secret)" in result.out


def test_a_model_key_is_masked_unasked_and_a_github_token_only_on_request(world: World) -> None:
    model, github = world.http("api.anthropic.com"), world.http("api.github.com")
    script = """
        curl -s -H "x-api-key: $ANTHROPIC_API_KEY" https://api.anthropic.com/
        curl -s -H "Authorization: token $GH_TOKEN" https://api.github.com/
        env
    """
    keys = {"ANTHROPIC_API_KEY": SECRET, "GH_TOKEN": SECRET[::-1]}
    for more in ([], ["--secret", "GH_TOKEN"]):
        result = world.sh(script, "--preset", "anthropic,github", *more, env=keys)
        assert not any(key in result.out for key in keys.values())
    assert [request.headers["x-api-key"] for request in model.requests] == [SECRET] * 2
    assert [request.headers["authorization"].split()[1:] for request in github.requests] == [[], [SECRET[::-1]]]


def test_an_agent_keeps_its_state_but_not_its_settings_or_login(world: World) -> None:
    world.write("~/.claude/.credentials.json", f'{{"claudeAiOauth": {{"accessToken": "{SECRET}"}}}}')
    for name in ("settings.json", "status.sh"):
        world.write(f"~/.claude/{name}", "mine")
    script = "cd ~/.claude; cat .credentials.json; for f in settings.json status.sh history; do echo new >> $f; done"
    result = world.sh(script, "--preset", "claude-code")
    assert "accessToken" in result.out
    assert SECRET not in result.out
    assert [world.read(f"~/.claude/{name}") for name in ("settings.json", "status.sh", "history")] == [
        "mine",
        "mine",
        "new\n",
    ]


def test_an_agent_that_writes_to_its_settings_gets_a_copy(world: World) -> None:
    def seen(*options: str) -> str:
        return world.sh('cd "$CODEX_HOME"; cat config.toml AGENTS.md', "--preset", "codex", *options).out

    world.write("~/.codex/AGENTS.md", b"notes")
    settings = world.write("~/.codex/config.toml", b"one ")
    world.sh('for f in "$CODEX_HOME"/*.md "$CODEX_HOME"/*.toml ~/.codex/*; do echo x >> $f; done', "--preset", "codex")
    assert (settings.read_text(), world.read("~/.codex/AGENTS.md")) == ("one ", "notes")
    settings.write_text("two ")
    assert seen() == "two notes"
    settings.write_text(f'key="{SECRET}" ')
    assert seen("--hide", str(settings)) == "notes"
    world.write("p.yaml", "secrets: {K: {mask_file: ~/.codex/config.toml, pattern: 'key=(\\S+)', hosts: a.test}}")
    masked = seen("--policy", "p.yaml")
    assert (masked[:4], SECRET in masked) == ("key=", False)


def test_geminis_copy_has_the_users_settings_and_no_update_check(world: World) -> None:
    world.write("~/.gemini/settings.json", '{"general": {"vimMode": true}} // mine')
    result = world.sh('cat "$GEMINI_CLI_HOME/.gemini/settings.json"', "--preset", "gemini-cli")
    assert json.loads(result.out) == {"general": {"vimMode": True, "enableAutoUpdateNotification": False}}


def test_cargo_keeps_the_users_settings(world: World) -> None:
    world.write("~/rust/config.toml", "[build]\njobs = 1\n")
    result = world.sh('cat "$CARGO_HOME/config.toml"', "--preset", "cargo", env={"CARGO_HOME": f"{world.home}/rust"})
    assert result.out == "[build]\njobs = 1\n"


def test_a_preset_adds_to_a_variable_without_bringing_back_its_password(world: World) -> None:
    def seen(inherited: str) -> str:
        options, env = ("--preset", "github", "--audit", "log"), {"GIT_CONFIG_PARAMETERS": inherited}
        result = world.sh('echo "$GIT_CONFIG_PARAMETERS"', *options, env=env)
        assert "hunter2" not in result.out + result.err + world.read("log")
        return result.out

    assert seen("'a.b=c'").startswith("'a.b=c' 'url.")
    assert seen("'a.b=https://me:hunter2@a.test/'").startswith("'url.")


def test_a_key_that_a_lower_layers_preset_masks_goes_nowhere_else(world: World) -> None:
    world.write("p.yaml", "presets: [openai]")
    elsewhere, key = ("--secret", "OPENAI_API_KEY=a.test"), {"OPENAI_API_KEY": SECRET}
    assert "cannot go to a.test" in world.postern("explain", "--policy", "p.yaml", *elsewhere, env=key).err
    assert "for a.test, exclusive" in world.postern("explain", "--preset", "openai", *elsewhere, env=key).out
