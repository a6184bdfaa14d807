"""The home folder starts closed, and what a command needs in it is open."""

import os
import subprocess
from pathlib import Path

import pytest
from fence_support import GIT, as_both_users, needs_landlock, prepare, succeeding
from harness import SECRET, World

SCRIPT = "#!/bin/sh\necho ran\n"


def readable(world: World, names: list[str], *options: str, **how: object) -> list[str]:
    """Makes these files under ~, and returns those that a command can read."""
    for name in names:
        world.write(f"~/{name}", "text\n")
    return [line.removeprefix("cat ~/") for line in succeeding(world, [f"cat ~/{n}" for n in names], *options, **how)]


def on_path(world: World, *folders: str) -> dict[str, str]:
    return {"PATH": ":".join([*(str(world.path(folder)) for folder in folders), world.env["PATH"]])}


@as_both_users
@pytest.mark.usefixtures("user")
def test_closed_entries_are_refused_and_never_look_empty_or_absent(world: World) -> None:
    for name in ("Documents/notes", ".history", ".config/tool/login"):
        world.write(f"~/{name}", "private")
    refused = ["ls ~/Documents", "find ~/Documents", "find ~ -name notes", "cat ~/.history", "cat ~/.config/tool/login"]
    for attempt in refused:
        result = world.sh(f"chmod -f 700 ~ ~/Documents ~/.history; {attempt}")
        assert (result.code != 0, "private" in result.out, "Permission denied" in result.err) == (True, False, True)
    assert "No such file" in world.sh("cat ~/never-made").err
    assert "No such file" in world.sh("cat ~/.config/git/ignore").err
    attempts = ["test -d ~/Documents", "test -s ~/.history", "ls ~ | grep Documents", "touch ~/new", "rm ~/.history"]
    assert succeeding(world, attempts) == attempts[:3]


def test_a_walk_is_refused_only_what_exists(world: World) -> None:
    refused = [line for line in world.sh("find ~ > /dev/null").err.splitlines() if line.startswith("find:")]
    assert [".local/state/postern" in line for line in refused] == [True]


REFUSE_OVERLAY = """
    import ctypes, os, platform, struct, sys
    mount, its_flags = 165 if platform.machine() == "x86_64" else 40, 7
    steps = [(0x20, 0, 0, 0), (0x15, 0, 3, mount), (0x20, 0, 0, 40), (0x15, 0, 1, its_flags), (6, 0, 0, 0x50001)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *s) for s in [*steps, (6, 0, 0, 0x7FFF0000)]))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(38, 1, 0, 0, 0) == 0
    assert prctl(22, 2, struct.pack("HP", len(steps) + 1, ctypes.addressof(program)), 0, 0) == 0
    os.execvp(sys.argv[1], sys.argv[1:])
"""


def test_the_home_is_closed_where_no_overlay_can_be_mounted(world: World) -> None:
    world.write("~/diary", "private")
    script = "stat -fc %T ~; chmod 600 ~/diary; cat ~/diary; touch ~/new && echo made"
    result = world.call("python3", world.write("refuse.py", REFUSE_OVERLAY), "postern", "run", "--", "sh", "-c", script)
    assert (result.out, "diary: Permission denied" in result.err) == ("tmpfs\n", True)


def test_show_opens_a_part_or_all_but_the_credentials(world: World) -> None:
    names = ["Documents/a", "Music/b", ".aws/credentials", ".bash_history", ".claude/backups/a", "snap/firefox/a"]
    assert readable(world, names, "--show", "../Documents") == names[:1]
    assert readable(world, names, "--show", "..") == names[:2]
    assert readable(world, names, "--mode", "full-access") == names[:2]


def test_an_agent_gets_an_empty_folder_for_its_backups(world: World) -> None:
    world.write("~/.claude/backups/old", "private")
    result = world.sh("cd ~/.claude/backups && touch new && ls", "--preset", "claude-code", "--quiet")
    assert (result.out, result.err) == ("new\n", "")


def test_the_home_folder_stays_closed_as_a_workspace_or_a_repository(world: World) -> None:
    assert readable(world, ["diary"], "--mode", "read-only", cwd="~/") == []
    prepare(world, "git init -q ~")
    assert readable(world, ["diary"]) == []


def test_the_rest_of_the_repository_is_open(world: World) -> None:
    prepare(world, "git init -q . && mkdir sub")
    assert readable(world, ["project/top", "sibling/go.mod"], cwd="sub") == ["project/top"]


@pytest.mark.root
@pytest.mark.many_users
def test_other_users_homes_are_closed_to_root(world: World) -> None:
    Path("/home/other").mkdir(exist_ok=True)
    Path("/home/other/notes").write_text("private")
    service = Path("/run/service")
    service.mkdir(exist_ok=True)
    (service / "notes").write_text("private")
    os.chown(service, 2001, 2001)
    world.write("/etc/passwd", world.read("/etc/passwd") + f"service:x:2001:2001::{service}:/bin/sh\n")
    assert succeeding(world, ["cat /home/other/notes", f"cat {service}/notes"]) == []
    assert succeeding(world, ["cat /home/other/notes"], "--show", "/home/other") != []


def test_a_home_is_closed_by_each_of_its_paths(world: World) -> None:
    world.write("~/diary", "private")
    second, link = Path("/run/second mount"), Path("/run/home-link")
    second.mkdir()
    link.symlink_to(world.home)
    subprocess.run(["mount", "--bind", "/home", second], check=True)
    try:
        attempts = [f"cat '{second}/{world.home.name}/diary'", f"cat {link}/diary", f"cat {world.home}/diary"]
        assert all(world.outside(attempt).code == 0 for attempt in attempts)
        assert succeeding(world, attempts, env={"HOME": str(link)}) == []
        assert succeeding(world, attempts, "--mode", "full-access") == attempts[1:]
    finally:
        subprocess.run(["umount", second], check=True)
        second.rmdir()
        link.unlink()


def test_kerberos_tickets_are_hidden(world: World) -> None:
    tickets = ["/tmp/krb5cc_1000_AbCdEf", "/var/tmp/my-ticket"]
    prepare(world, "".join(f"echo private > {ticket}\n" for ticket in tickets))
    assert succeeding(world, [f"cat {ticket}" for ticket in tickets], env={"KRB5CCNAME": "FILE:" + tickets[1]}) == []
    prepare(world, "rm " + " ".join(tickets))


def test_path_opens_installations_and_no_more(world: World) -> None:
    opened = ["opt/kit/bin/kit", "opt/kit/data/a", "jdk/bin/java", "jdk/lib/a", "jdk/conf/a", "bin/mine"]
    opened += [".local/bin/a", ".local/lib/a", ".fly/bin/fly", "src/app/bin/rails", "src/app/lib/a", "scripts/a"]
    closed = [".local/share/tool/login", ".fly/config.yml", "src/app/.env", "src/app/db/a", "share/a", "diary"]
    folders = ["opt/kit/bin", "jdk/bin", "bin", ".local/bin", ".fly/bin", "src/app/bin", "scripts", "", ".local/share"]
    assert readable(world, opened + closed, env=on_path(world, *(f"~/{name}" for name in folders))) == opened


def test_a_linked_program_brings_its_environment_and_that_its_interpreter(world: World) -> None:
    world.write("~/tools/python/bin/python3", SCRIPT, 0o755)
    world.write("~/tools/venv/bin/black", '#!/bin/sh\nexec "$(dirname "$(realpath "$0")")/python"\n', 0o755)
    world.write("~/dotfiles/hello", SCRIPT, 0o755)
    prepare(world, "cd; mkdir bin; ln -s ../tools/venv/bin/black ../dotfiles/hello bin")
    prepare(world, "ln -s ../../python/bin/python3 ~/tools/venv/bin/python")
    names = ["tools/venv/pyvenv.cfg", "tools/python/lib/os.py", "tools/notes", "dotfiles/secrets"]
    assert readable(world, names, env=on_path(world, "~/bin")) == names[:2]
    assert world.sh("black; hello", env=on_path(world, "~/bin")).out == "ran\nran\n"


def test_a_link_on_path_opens_only_a_program(world: World) -> None:
    prepare(world, "mkdir ~/bin; ln -s ../Documents/taxes ~/bin/")
    assert readable(world, ["Documents/taxes"], env=on_path(world, "~/bin")) == []


def test_an_editable_install_of_a_sibling_is_told_its_fix(world: World) -> None:
    world.write("~/lib/pad.py", "print('padded')")
    world.write("site/pad.pth", f"{world.home}/lib\n")
    script = "python3 -Bc 'import site; site.addsitedir(\"site\"); import pad'"
    assert "--show ~/lib" in world.sh(script).err
    assert world.sh(script, "--show", "~/lib").out == "padded\n"


def test_nothing_that_a_command_leaves_opens_more(world: World) -> None:
    world.write("~/Documents/bin/notes", "private", 0o755)
    planted = "mkdir bin; ln -s ~/Documents/bin/notes bin/tool; ln -s ~/Documents/bin tools; ln -s bin/tool job.sh"
    assert world.sh(planted).code == 0
    env = on_path(world, "bin", "tools") | {"VIRTUAL_ENV": f"{world.work}/tools"}
    for command in (["cat", "job.sh", "bin/tool", "tools/notes"], ["./job.sh"]):
        result = world.postern("run", "--", *command, env=env)
        assert (result.out, "Permission denied" in result.err) == ("", True)


def test_the_command_line_opens_the_files_that_it_names(world: World) -> None:
    job = world.write("~/jobs/job.sh", "#!/bin/sh\ncat ${1#*=} ~/jobs/other ~/.netrc\n", 0o755)
    named, key = world.write("~/jobs/input", "input\n"), world.write("~/.netrc", "private")
    world.write("~/jobs/other", "private")
    assert world.postern("run", "--", str(job), f"--from={named}", str(key)).out == "input\n"


def test_settings_keep_their_keys_back_unless_show_names_the_file(world: World) -> None:
    as_json = f'{{"env": {{"API_TOKEN": "{SECRET}"}}, "model": "kept"}}'
    files = [world.write(name, as_json) for name in ("~/.claude/settings.json", "~/.config/tool/login.json")]
    files.append(world.write("~/other/.env", f"API_TOKEN={SECRET}\nMODE=kept\n"))
    by_argument = world.postern("run", "--", "cat", *files).out
    by_folder = world.sh(f"cat {files[0]} {files[2]}", "--show", "~/.claude", "--show", "~/other").out
    assert (by_argument.count("kept"), by_folder.count("kept"), SECRET in by_argument + by_folder) == (3, 2, False)
    assert world.sh(f"cat {files[0]}", "--show", "~/.claude", "--show", files[0]).out == as_json
    assert world.postern("run", "--", "cat", world.write("~/data/input.json", as_json)).out == as_json


def test_under_a_lock_the_caller_opens_nothing(world: World) -> None:
    world.write("~/.config/postern/policy.yaml", "lock: {options: false}\n")
    notes = world.write("~/Documents/notes", "private")
    env = on_path(world, "~/Documents") | {"JAVA_HOME": str(notes.parent), "BASH_ENV": str(notes)}
    result = world.postern("run", "--", "cat", str(notes), env=env)
    assert (result.out, "Permission denied" in result.err) == ("", True)


def test_settings_are_read_through_a_dotfile_managers_links(world: World) -> None:
    world.write("~/dotfiles/git/config", "[include]\npath = ~/dotfiles/work\n[core]\nexcludesFile = ~/ignored\n")
    world.write("~/dotfiles/work", "[user]\nname = Tester\n")
    world.write("~/ignored", "*.log\n")
    world.write("~/dotfiles/claude/CLAUDE.md", "notes\n")
    world.write("~/dotfiles/diary", "private")
    prepare(world, "cd; mkdir -p .config .claude; ln -s ../dotfiles/git .config/git")
    prepare(world, f"ln -s ../dotfiles/claude/CLAUDE.md ~/.claude/; ln -s ../dotfiles ~/.claude/rules; {GIT} init -q")
    script = "git config user.name; git check-ignore a.log; cat ~/.claude/CLAUDE.md ~/dotfiles/diary"
    assert world.sh(script, "--preset", "claude-code").out == "Tester\na.log\nnotes\n"
    assert world.sh(script).out == "Tester\na.log\n"


def test_odd_entries_stop_no_run(world: World) -> None:
    prepare(world, "cd; ln -s .bashrc .bashrc; mkfifo .profile; mkdir -p .zshrc .config/go; chmod 0 .config/go")
    prepare(world, "cd; touch .gradle .local/share \"$(printf 'a\\nb')\" 2>/dev/null || true")
    assert world.sh("echo ran").out == "ran\n"
    prepare(world, "chmod 700 ~/.config/go")


def test_a_huge_folder_is_outlined_in_part_and_cannot_be_listed(world: World) -> None:
    prepare(world, "mkdir -p ~/many/work; cd ~/many; seq 5000 | xargs touch")
    attempts = ["touch new", "ls ~/many", "cat ~/many/1", "cat ~/many/5000"]
    assert succeeding(world, attempts, cwd="~/many/work") == attempts[:1]


def test_explain_shows_the_view_and_makes_nothing(world: World) -> None:
    world.write("~/.bashrc", ". ~/.secrets")
    world.write("~/.secrets", f"export API_TOKEN={SECRET}")
    world.write("~/opt/kit/bin/kit", SCRIPT, 0o755)
    before = sorted(os.listdir(world.home))
    result = world.postern("explain", "--preset", "claude-code", env=on_path(world, "~/opt/kit/bin"))
    lines = {tuple(line.replace(str(world.home), "~").split()[:2]) for line in result.out.splitlines()}
    wanted = {("files.closed", "~"), ("files.open", "~/.bashrc"), ("files.open", "~/opt/kit")}
    assert wanted | {("files.private", "~/.npm"), ("files.filtered", "~/.secrets")} <= lines
    assert sorted(os.listdir(world.home)) == before


@needs_landlock(3)
def test_no_file_can_be_truncated_past_a_read_only_mount(world: World) -> None:
    notes = world.write("~/notes", "kept")
    world.write("cut.py", "import os; os.truncate('/dev/stdin', 0)")
    assert "Permission denied" in world.outside("postern run -- python3 cut.py < ~/notes").err
    assert "Read-only" in world.python(f"import os; os.truncate('{notes}', 0)", "--show", str(notes)).err
    assert notes.read_text() == "kept"
