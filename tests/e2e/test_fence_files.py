"""What the command can read and write."""

import os
from pathlib import Path

import pytest
from fence_support import as_both_users, needs_landlock, prepare, refusal, succeeding
from harness import World, eventually

pytestmark = [as_both_users, pytest.mark.usefixtures("user")]

MODES = ["read-only", "workspace-write", "full-access"]


@pytest.mark.parametrize(("mode", "count"), [("read-only", 3), ("workspace-write", 4), ("full-access", 5)])
def test_what_each_mode_may_write(world: World, mode: str, count: int) -> None:
    attempts = ["rm $(mktemp)", "rm $(mktemp -p /var/tmp)", "rm $(mktemp -p /dev/shm)", "touch here", "touch ~/there"]
    assert succeeding(world, [*attempts, "touch /dev/new"], "--mode", mode) == attempts[:count]


def test_tmp_is_the_real_one_and_files_move_freely(world: World) -> None:
    result = world.sh("mkdir a b && touch a/f && ln a/f b/g && mktemp")
    assert result.code == 0
    Path(result.out.strip()).unlink()


def test_tmpdir_does_not_widen_the_fence(world: World) -> None:
    world.write("~/scratch/keep", "")
    attempts = ["rm $(mktemp)", "rm $(mktemp -p $TMP)", "touch ~/scratch/new"]
    env = dict.fromkeys(("TMPDIR", "TMP"), str(world.path("~/scratch")))
    assert succeeding(world, attempts, env=env) == attempts[:2]


def test_a_workspace_in_tmp_is_still_read_only_or_protected(world: World) -> None:
    work = world.outside("mktemp -d").out.strip()
    prepare(world, f"cd {work}; echo {{}} > .mcp.json")
    assert succeeding(world, ["touch new"], "--mode", "read-only", cwd=work) == []
    attempts = [f"touch new && ln new {work}.link && rm {work}.link", f"mv {work} {work}.old", "rm .mcp.json"]
    assert succeeding(world, attempts, cwd=work) == attempts[:1]


def test_write_adds_a_folder_or_a_file(world: World) -> None:
    world.write("~/build/keep", "")
    world.write("~/notes", "")
    attempts = ["touch ~/build/new", "echo x >> ~/notes", "touch ~/other"]
    assert succeeding(world, attempts, "--write", "../build", "--write", "../notes") == attempts[:2]
    assert "does not exist" in refusal(world, "--write", "../missing")


def test_a_policy_may_name_a_writable_path_that_this_machine_lacks(world: World) -> None:
    world.write("p.yaml", "files: {write: [~/.kube, .mcp.json]}\n")
    result = world.sh("! mkdir ~/.kube && echo {} > .mcp.json", "--policy", "p.yaml")
    assert result.code == 0
    assert "; missing, so not writable: ~/.kube;" in result.err


@pytest.mark.parametrize("mode", MODES)
def test_credentials_are_denied_and_never_look_absent(world: World, mode: str) -> None:
    names = [".ssh/deploy", ".aws/credentials", ".netrc", ".git-credentials", ".config/gh/hosts.yml", ".pypirc"]
    names += [".docker/config.json", ".kube/config", ".config/gcloud/credentials.db", ".cargo/credentials.toml"]
    names += [".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json"]
    for name in [*names, ".ssh/deploy.pub", ".ssh/known_hosts"]:
        world.write("~/" + name, "private\n" if name in names else "public\n")
    script = "cd; chmod 700 .aws .ssh .netrc; mv .config .moved; ls .aws .ssh; cat .ssh/deploy.pub .ssh/known_hosts "
    result = world.sh(script + " ".join(names), "--mode", mode)
    assert result.out == "public\npublic\n"
    assert result.err.count("Permission denied") >= len(names) + 2
    assert "No such file" not in result.err
    assert world.sh("test -s ~/.netrc && test -s ~/.ssh/deploy", "--mode", mode).code == 0


def test_show_lifts_a_default_hide_or_part_of_one(world: World) -> None:
    for name in (".netrc", ".aws/config", ".aws/credentials", "mine"):
        world.write("~/" + name, name)
    attempts = ["cat ~/.netrc", "cat ~/.aws/config", "cat ~/.aws/credentials", "cat ~/mine", "echo >> ~/.aws/config"]
    shown = ("--show", "../.netrc", "--show", "../.aws/config", "--hide", "../mine", "--show", "../mine")
    assert succeeding(world, attempts, *shown) == attempts[:2]
    assert "--show" in refusal(world, "--write", "../.aws/config")
    assert succeeding(world, attempts[2:], *shown, "--write", "../.aws/config") == attempts[4:]


def test_variables_add_hidden_files_and_uncover_none(world: World) -> None:
    for name in (".config/gh/hosts.yml", "xdg/gh/hosts.yml", "clusters/a", "clusters/b"):
        world.write("~/" + name, "private")
    env = {"XDG_CONFIG_HOME": f"{world.home}/xdg", "KUBECONFIG": f"{world.home}/clusters/a:{world.home}/clusters/b"}
    assert world.sh("cd; cat .config/gh/* xdg/gh/* clusters/*", env=env).out == ""


def test_a_hidden_link_hides_its_target(world: World) -> None:
    world.write("~/dotfiles/netrc", "private")
    prepare(world, "ln -s dotfiles/netrc ~/.netrc")
    assert succeeding(world, ["cat ~/.netrc", "cat ~/dotfiles/netrc", "rm ~/.netrc"], "--mode", "full-access") == []


def test_hidden_paths_in_the_workspace_are_named_and_stay_put(world: World) -> None:
    world.write("deploy/keys/a", "private")
    attempts = ["touch x && ln x deploy/y", "ls deploy/keys", "mv deploy d", "rmdir deploy/keys", "umount deploy/keys"]
    assert succeeding(world, attempts, "--hide", "deploy/keys") == attempts[:1]
    result = world.sh("false", "--hide", "deploy/keys")
    assert "hidden here: deploy/keys" in result.err.splitlines()[0]


def test_hiding_the_home_folder_keeps_the_workspace(world: World) -> None:
    world.write("~/diary", "private")
    attempts = ["touch new && ls", "cat ~/diary", "ls ~"]
    assert succeeding(world, attempts, "--hide", str(world.home)) == attempts[:1]
    assert "hidden" in refusal(world, "--hide", ".")


def test_what_is_hidden_is_not_said_to_be_writable(world: World) -> None:
    world.write("~/vault/out/keep", "")
    result = world.sh("ls /dev/shm", "--hide", "../vault", "--write", "../vault/out", "--hide", "/dev/shm")
    assert "writable: this folder, temporary folders, private caches; hidden here: /dev/shm, ~/vault/out;" in result.err
    assert "Permission denied" in result.err
    assert "its own" in refusal(world, "--hide", "/proc")


def test_a_long_list_of_hidden_paths_is_cut_short_but_all_are_hidden(world: World) -> None:
    prepare(world, "for n in $(seq 10 39); do echo private > $n.pem; done")
    result = world.sh("cat *.pem", "--hide", "*.pem")
    assert (result.out, "28.pem, 29.pem and 10 more;" in result.err) == ("", True)


def test_ssh_can_read_its_settings(world: World) -> None:
    world.write("/etc/ssh/ssh_config", "Include /etc/ssh/ssh_config.d/*.conf\n")
    world.write("/etc/ssh/ssh_config.d/first.conf", "Include second\n")
    world.write("/etc/ssh/second", "")
    world.write("~/dotfiles/ssh", "Host example")
    prepare(world, "mkdir ~/.ssh; ln -s ../dotfiles/ssh ~/.ssh/config")
    attempts = ["test -O /etc/ssh/ssh_config.d/first.conf", "test -O /etc/ssh/second", "grep Host ~/.ssh/config"]
    assert succeeding(world, attempts) == attempts


def test_files_that_appear_or_are_replaced_outside_are_covered_again(world: World) -> None:
    world.write("~/.netrc", "private")
    world.write(".mcp.json", "{}")
    script = """echo up; read go
        until ! cat ~/.netrc && ! cat ~/.config/gh/hosts.yml && ! test -w .mcp.json; do sleep 0.01; done; echo done"""
    run = world.spawn("postern", "run", "--", "sh", "-c", script)
    assert run.stdout.readline() == "up\n"
    prepare(world, "echo new > n; mv n ~/.netrc; echo {} > n; mv n .mcp.json; mkdir -p ~/.config/gh")
    world.write("~/.config/gh/hosts.yml", "private")
    assert world.finish(run, "go\n").out.endswith("done\n")


def test_npmrc_is_read_without_its_tokens(world: World) -> None:
    original = "registry=https://npm.example.test/\n//npm.example.test/:_authToken=private\nfund=false\n"
    world.write("~/.npmrc", original)
    shown = world.sh("cat ~/.npmrc").out
    assert ("private" in shown, len(shown), shown.endswith("\nfund=false\n")) == (False, len(original), True)
    assert world.sh("cat ~/.npmrc", "--show", "../.npmrc").out == original


@pytest.mark.parametrize("mode", MODES[1:])
def test_agent_settings_and_policies_are_read_only(world: World, mode: str) -> None:
    names = [".claude/settings.json", ".codex/config.toml", ".agents/a", ".gemini/a", ".mcp.json", "ci/policy.yaml"]
    for name in names:
        world.write(name, "{}\n")
    attempts = [f"{verb} {name}" for name in [*names, "log.jsonl"] for verb in ("echo >>", "rm -f")]
    attempts += ["mv .claude c", "mv ci c", "touch .claude/new"]
    assert succeeding(world, attempts, "--mode", mode, "--policy", "ci/policy.yaml", "--audit", "log.jsonl") == []
    attempts = ["echo >> .mcp.json", "echo >> .claude/settings.json", "touch .claude/new", "echo >> ci/policy.yaml"]
    lifts = [word for name in (".mcp.json", ".claude/settings.json", "ci/policy.yaml") for word in ("--write", name)]
    assert succeeding(world, attempts, "--mode", mode, "--policy", "ci/policy.yaml", *lifts) == attempts[:2]


def test_protected_links_hold_with_their_targets(world: World) -> None:
    world.write("shared/settings.json", "{}")
    prepare(world, "ln -s shared .claude; mkdir .codex; touch codex.toml; ln -s ../codex.toml .codex/config.toml")
    attempts = ["cat .claude/settings.json", "rm .claude", "echo >> shared/settings.json", "mv shared s"]
    attempts += ["echo >> codex.toml"]
    assert succeeding(world, attempts) == attempts[:1]


def test_new_settings_are_held_and_nothing_is_lost(world: World) -> None:
    assert world.sh("ls -A").out == ""
    for text in ("first", "second"):
        result = world.sh(f"echo {text} > .mcp.json; mkdir .claude; chmod 0 .")
        assert result.code == 77
        assert "--write .mcp.json" in result.err
        world.work.chmod(0o755)
    assert world.read(".mcp.json.postern-held") + world.read(".mcp.json.2.postern-held") == "first\nsecond\n"
    assert all(name.endswith(".postern-held") for name in os.listdir(world.work))
    assert world.sh("echo {} > .mcp.json", "--write", ".mcp.json").code == 0


@pytest.mark.parametrize("options", [("--mode", "full-access"), ("--write", "..")])
def test_own_folders_hold_even_before_they_exist(world: World, options: tuple[str, str]) -> None:
    folders = ["~/.config/postern", "~/.local/state/postern", "~/.cache/postern", "/etc/postern"]
    attempts = [f"mkdir -p {folder} && touch {folder}/policy.yaml" for folder in folders]
    attempts += ["mv ~/.config ~/moved", "mv ~/.local ~/moved", "rmdir ~/.config/postern"]
    assert succeeding(world, attempts, *options) == []
    assert not Path("/etc/postern").exists()
    assert "postern's own" in refusal(world, "--write", "../.local/state/postern")


def test_concurrent_runs_never_take_an_own_folder_from_each_other(world: World) -> None:
    launch = "postern run --quiet --mode full-access -- test -d ~/.config/postern || echo lost"
    result = world.outside(f"for a in 1 2 3; do for b in 1 2 3 4 5; do {launch}; done & done; wait")
    assert (result.out, result.err) == ("", "")


def test_home_and_above_and_the_kernels_folders_are_no_workspace(world: World) -> None:
    for folder in (world.home, "/home", "/", "/sys", "/proc/sys"):
        assert "--mode" in refusal(world, cwd=folder)
    assert world.sh("true", "--mode", "read-only", cwd="/").code == 0


@pytest.mark.parametrize("option", ["--write", "--show", "--audit", "--report", "--allow-socket"])
def test_planted_links_redirect_nothing(world: World, option: str) -> None:
    world.write("~/.aws/credentials", "private")
    assert world.sh("ln -s ~/.aws out").code == 0
    assert "link" in refusal(world, option, "out/credentials")
    assert world.read("~/.aws/credentials") == "private"


def test_a_planted_pipe_does_not_hang_postern(world: World) -> None:
    assert world.sh("mkfifo report.json").code == 0
    assert "regular file" in refusal(world, "--report", "report.json")


def test_only_harmless_devices_exist_and_the_kernel_is_read_only(world: World) -> None:
    attempts = ["echo > /dev/null", "head -c1 /dev/urandom", "echo > /dev/stdout", "find /dev -type b | grep ."]
    attempts += [
        "test -w /proc/sys/kernel/core_pattern",
        "test -w /sys/kernel",
        "test -w /proc/irq",
        "touch /dev/null/x",
    ]
    assert succeeding(world, attempts, "--mode", "full-access") == attempts[:3]


@needs_landlock(3)
def test_outside_pipes_and_inherited_files_are_not_writable(world: World) -> None:
    world.write("~/notes", "kept")
    script = "mkfifo ~/pipe; postern run -- sh -c 'true 3<> ~/pipe && echo opened; echo lost > /dev/stdin' < ~/notes"
    assert world.outside(script).out == ""
    assert world.read("~/notes") == "kept"


def test_a_run_leaves_no_mounts(world: World) -> None:
    before = Path("/proc/self/mountinfo").read_text()
    run = world.spawn("postern", "run", "--", "sh", "-c", "touch up; read go")
    eventually(world.path("up").exists)
    assert Path("/proc/self/mountinfo").read_text() == before
    assert world.finish(run, "go\n").code == 0
