"""Caches are writable at their usual paths, and belong to one project."""

import os
from pathlib import Path

import pytest
from fence_support import as_both_users, prepare, succeeding
from harness import World, eventually

PLACES = "~/.cache ~/.local/state ~/.npm ~/.gradle ~/.m2 ~/.cargo ~/go/pkg ~/.local/share/pnpm/store $XDG_RUNTIME_DIR"


def project_folder(world: World) -> Path:
    return Path(world.postern("cache").out.split()[-1])


@as_both_users
@pytest.mark.usefixtures("user")
@pytest.mark.parametrize("options", [(), ("--mode", "read-only"), ("--show", ".."), ("--hide", "..")])
def test_caches_are_writable_and_the_real_ones_never_change(world: World, options: tuple[str, ...]) -> None:
    world.write("~/.cache/tool/real", "mine")
    world.env["XDG_RUNTIME_DIR"] = str(world.write("~/run/keep", "").parent)
    script = f"for d in {PLACES}; do mkdir -p $d/tool && echo kept >> $d/tool/real || exit; done; cat ~/.cache/tool/*"
    assert [world.sh(script, *options).out for _ in range(2)] == ["kept\n", "kept\nkept\n"]
    assert world.read("~/.cache/tool/real") == "mine"
    assert sorted(os.listdir(world.home)) == [".cache", ".local", "project", "run"]


def test_they_belong_to_one_repository(world: World) -> None:
    prepare(world, "git init -q . && mkdir sub ~/other")
    outputs = [world.sh("ls ~/.npm; touch ~/.npm/mark", cwd=folder).out for folder in (".", "sub", "~/other")]
    assert outputs == ["", "mark\n", ""]
    assert world.sh("find ~/.cache -name mark", cwd="~/other").out == ""


def test_variables_and_links_move_a_cache(world: World) -> None:
    prepare(world, "cd; mkdir -p disk/gradle; ln -s disk/gradle .gradle")
    env = {"XDG_CACHE_HOME": f"{world.home}/xdg", "GOMODCACHE": f"{world.home}/modules"}
    attempts = ["touch $XDG_CACHE_HOME/a", "touch $GOMODCACHE/a", "touch ~/.gradle/a"]
    assert succeeding(world, attempts, env=env) == attempts
    assert os.listdir(world.path("~/disk/gradle")) == []


def test_a_tool_that_is_installed_has_its_folders_before_its_first_use(world: World) -> None:
    attempts = ["touch ~/.dotnet/first-use", "mkdir ~/.nuget/packages"]
    assert succeeding(world, attempts, env={"DOTNET_ROOT": "/usr/lib"}) == attempts
    assert not world.path("~/.dotnet").exists()


def test_show_and_write_give_the_real_one(world: World) -> None:
    world.write("~/.cache/tool/real", "mine\n")
    assert world.sh("cat ~/.cache/tool/real; touch ~/.cache/tool/new", "--show", "../.cache").out == "mine\n"
    assert os.listdir(world.path("~/.cache/tool")) == ["real"]
    assert world.sh("echo more >> ~/.cache/tool/real", "--write", "../.cache/tool").code == 0
    assert world.read("~/.cache/tool/real") == "mine\nmore\n"


def test_downloaded_programs_stay_usable_beside_new_ones(world: World) -> None:
    browser, gradle = "~/.cache/ms-playwright/chromium-1/chrome", "~/.gradle/wrapper/dists/g/hash/gradle-8/bin/gradle"
    for program in (browser, gradle):
        world.write(program, "#!/bin/sh\n", 0o755)
    lock = world.write("~/.gradle/wrapper/dists/g/hash/g.zip.lck", "")
    attempts = [browser, gradle, "mkdir -p ~/.cache/ms-playwright/chromium-2", f"echo > {lock}", f"echo > {browser}"]
    for _ in range(2):
        assert succeeding(world, attempts) == attempts[:4]


def test_an_index_of_downloads_is_copied_in_and_never_through_a_link(world: World) -> None:
    victim, index = world.write("~/victim", "mine"), world.write("~/.cache/pre-commit/db.db", "real\n")
    assert [world.sh(f"echo own >> {index}; cat {index}").out for _ in range(2)][1] == "real\nown\nown\n"
    assert world.sh(f"ln -sf {victim} {index}").code == 0
    index.write_text("newer\n")
    assert (world.sh("true").code, victim.read_text()) == (0, "mine")


def test_links_left_in_a_cache_lead_no_mount_astray(world: World) -> None:
    assert world.sh("ln -s $PWD ~/.cache/ms-playwright; ln -s $PWD/planted ~/.m2/settings.xml").code == 0
    world.write("~/.cache/ms-playwright/chromium-1/chrome", "real\n")
    world.write("~/.m2/settings.xml", "<settings/>\n")
    assert world.sh("cat ~/.cache/ms-playwright/*/chrome ~/.m2/settings.xml").out == "real\n<settings/>\n"
    assert os.listdir(world.work) == []


def test_settings_that_are_gone_outside_are_gone_inside(world: World) -> None:
    settings = world.write("~/.m2/settings.xml", "<settings/>")
    assert world.sh(f"cat {settings}").out == "<settings/>"
    settings.unlink()
    assert world.sh(f"test ! -e {settings} && echo own > {settings} && cat {settings}").out == "own\n"


def test_what_a_tool_records_of_its_store_holds_outside(world: World) -> None:
    recorded = world.sh('mkdir "$YARN_GLOBAL_FOLDER" && echo zip > "$YARN_GLOBAL_FOLDER/a"; echo "$YARN_GLOBAL_FOLDER"')
    assert Path(recorded.out.strip(), "a").read_text() == "zip\n"


def test_the_caches_that_presets_kept_are_taken_over(world: World) -> None:
    folder = project_folder(world)
    world.write("~/victim/pkg/notes", "mine")
    prepare(world, f"mkdir -p {folder}; cd {folder}; mkdir -p npm/old pypi/uv/old go; ln -s ~/victim go/path")
    assert world.sh("find ~/.npm ~/.cache/uv ~/go/pkg -mindepth 1 -printf '%P '").out == "old old "
    assert world.read("~/victim/pkg/notes") == "mine"


def test_the_space_can_be_seen_and_reclaimed(world: World) -> None:
    world.write("~/victim/notes", "mine")
    script = "cd ~/go/pkg; mkdir mod; head -c 3M /dev/urandom > mod/a; ln -s ~/victim mod/link; chmod 555 mod"
    assert world.sh(script, "--preset", "codex").code == 0
    assert world.postern("cache", "--all").out.splitlines()[1].split()[1] == "MiB"
    run = world.spawn("postern", "run", "--", "sh", "-c", "touch up; read go")
    eventually(world.path("up").exists)
    busy = world.postern("cache", "--clear")
    assert (busy.code, "a run is using them" in busy.err, world.finish(run, "go\n").code) == (1, True, 0)
    assert world.postern("cache", "--clear").code == 0
    assert (os.listdir(project_folder(world)), world.read("~/victim/notes")) == (["codex"], "mine")


def test_conda_keeps_its_environments_and_can_list_new_ones(world: World) -> None:
    world.write("~/.conda/envs/old/bin/tool", "#!/bin/sh\necho ran\n", 0o755)
    world.write("~/.conda/.condarc", "channels: [team]\n")
    script = "echo new >> ~/.conda/environments.txt && cat ~/.conda/.condarc && tool"
    result = world.sh(script, env={"PATH": f"{world.path('~/.conda/envs/old/bin')}:{world.env['PATH']}"})
    assert (result.code, result.out) == (0, "channels: [team]\nran\n")
    assert not world.path("~/.conda/environments.txt").exists()
