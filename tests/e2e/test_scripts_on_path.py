"""The user's own scripts on PATH run, without their credentials."""

import pytest
from fence_support import prepare
from harness import SECRET, World
from test_home import on_path
from test_settings import CALL, MASKED, OTHER

SCRIPTS = {
    "bin/deploy": f"#!/bin/sh\nexport A_TOKEN={OTHER}\necho ran ${{#A_TOKEN}}\n",
    "bin/bare": f"A_TOKEN='{OTHER}'; echo ran ${{#A_TOKEN}}\n",
    "bin/unparsed": f'#!/bin/sh\nA_TOKEN={OTHER}; echo ran ${{#A_TOKEN}}; exit\nan open " quote\n',
    ".local/bin/report": f'#!/usr/bin/python3\ne = {{}}\ne["A_TOKEN"] = "{OTHER}"\nprint("ran", len(e["A_TOKEN"]))\n',
    "dotfiles/linked": f"#!/usr/bin/env bash\nA_TOKEN={OTHER}\necho ran ${{#A_TOKEN}}\n",
}


@pytest.mark.parametrize("options", [(), ("--show", ".."), ("--mode", "full-access")])
def test_scripts_lose_their_keys_and_still_run(world: World, options: tuple[str, ...]) -> None:
    for name, text in SCRIPTS.items():
        world.write(f"~/{name}", text, 0o755)
    others = ["bin/settings.json", "bin/lib/keys.sh"]
    world.write(f"~/{others[0]}", f'{{"apiKey": "{OTHER}"}}')
    world.write(f"~/{others[1]}", f"A_TOKEN={OTHER}\n")
    prepare(world, "ln -s ../dotfiles/linked ~/bin/")
    script = f"deploy; bare; unparsed; report; linked; cd; cat {' '.join([*SCRIPTS, *others])}"
    for _ in range(2):
        result = world.sh(script, *options, env=on_path(world, "~/bin", "~/.local/bin"))
        assert (result.code, OTHER in result.out, "~/bin/deploy" in result.err) == (0, False, True)
        assert result.out.startswith(f"ran {len(OTHER)}\n" * 5)


def test_a_wrapper_sends_a_bound_secret_whatever_it_calls_it(world: World) -> None:
    api, key = world.http("api.test"), "some-plain-words"
    wrapper = world.write("~/bin/call", f"#!/bin/sh\nWORDS={key}\n{CALL.replace('API_KEY', 'WORDS')}\n", 0o755)
    env = on_path(world, "~/bin")
    for _ in range(2):
        assert key in world.sh(f"cat {wrapper}", env=env).out
    result = world.sh(f"call; cat {wrapper}", *MASKED, env=env | {"API_KEY": key})
    assert (key in result.out, api.requests[0].headers["authorization"]) == (False, f"Bearer {key}")
    shown = world.sh("true", *MASKED, "--show", wrapper, env=env | {"API_KEY": key})
    assert ("masked" in shown.err, "API_KEY is readable in ~/bin/call" in shown.err) == (False, True)


def test_a_key_that_is_added_to_a_known_script_is_seen(world: World) -> None:
    script = world.write("~/bin/deploy", "#" * len(f"A_TOKEN={OTHER}"), 0o755)
    for _ in range(2):
        assert "deploy" not in world.sh("true", env=on_path(world, "~/bin")).err
    script.write_text(f"A_TOKEN={OTHER}")
    assert OTHER not in world.sh(f"cat {script}", env=on_path(world, "~/bin")).out


def test_a_programs_own_words_stay_and_a_plain_password_does_not(world: World) -> None:
    code = """#!/bin/sh\ntoken='word'; cat_passwd='getent passwd'; PRIVATEKEY="--private-key=$2"\n"""
    code += "kwriteconfig --key BrowserApplication\n"
    script = world.write("~/bin/tool", code + "password='swordfish'; export API_KEY=onlyletters\n", 0o755)
    out = world.sh(f"cat {script}", env=on_path(world, "~/bin")).out
    assert (out.startswith(code), "swordfish" in out, "onlyletters" in out) == (True, False, False)


def test_installations_and_large_programs_stay_as_they_are(world: World) -> None:
    text = f"#!/bin/sh\nA_TOKEN={OTHER}\n"
    names = ["~/conda/bin/tool", "~/bin/bundle", "~/bin/binary"]
    for name, end in zip(names, ("", "#" * 2**20, "\0"), strict=True):
        world.write(name, text + end, 0o755)
    world.write("~/conda/conda-meta/history", "")
    world.write("~/conda/bin/activate", f"export API_KEY={SECRET}\n")
    result = world.sh(f"head -qn2 {' '.join(names)} ~/conda/bin/activate", env=on_path(world, "~/bin", "~/conda/bin"))
    assert (result.code, result.out.count(OTHER), SECRET in result.out) == (0, 3, False)


def test_pyenv_rewrites_no_shims_unless_it_may(world: World) -> None:
    rehash = '#!/bin/sh\n[ -w ~/.pyenv/shims ] && echo done || { echo "cannot rehash" >&2; exit 1; }\n'
    program = world.write("~/.pyenv/libexec/pyenv-rehash", rehash, 0o755)
    world.write("~/.pyenv/shims/python", "")
    result = world.sh(str(program), "--quiet")
    assert (result.code, result.out, result.err) == (0, "", "")
    assert world.sh(str(program), "--write", "~/.pyenv").out == "done\n"
