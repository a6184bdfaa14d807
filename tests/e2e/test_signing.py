"""git signs without the command getting a key, and ssh reads its settings as people write them."""

from collections.abc import Iterator

import pytest
from fence_support import GIT, as_both_users, prepare, succeeding
from harness import World

COMMIT = f"{GIT} commit -qS --allow-empty -m one"
SIGN = "--sign-commits"


@pytest.fixture
def ssh_agent(world: World) -> None:
    prepare(
        world,
        "mkdir ~/.ssh; ssh-keygen -qN '' -t ed25519 -f ~/.ssh/id_ed25519; git init -q\n"
        "git config --global gpg.format ssh; git config --global user.signingKey ~/.ssh/id_ed25519.pub\n"
        "echo t@example.test $(cat ~/.ssh/id_ed25519.pub) > ~/.ssh/allowed_signers\n"
        "git config --global gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers",
    )
    world.env["SSH_AUTH_SOCK"] = str(world.path("~/agent"))
    assert world.spawn("ssh-agent", "-D", "-a", world.env["SSH_AUTH_SOCK"]).stdout.readline()
    prepare(world, "ssh-add -q ~/.ssh/id_ed25519")


@pytest.fixture
def gnupg(world: World) -> Iterator[None]:
    prepare(world, "git init -q; gpg -q --batch --passphrase '' --quick-gen-key 't <t@example.test>' ed25519 2>&1")
    yield
    world.outside("gpgconf --kill all")


@pytest.mark.usefixtures("ssh_agent")
@pytest.mark.parametrize("key", ["~/.ssh/id_ed25519.pub", "~/.ssh/id_ed25519", "key::$(cat ~/.ssh/*.pub)"])
def test_an_ssh_signature(world: World, key: str) -> None:
    prepare(world, f'git config --global user.signingKey "{key}"')
    failed = world.sh(COMMIT)
    assert (failed.code != 0, "fix: --sign-commits" in failed.err, "--show" in failed.err) == (True, True, False)
    result = world.sh(f"{COMMIT} && {GIT} tag -sm v v && git log --format=%G?", SIGN, "--quiet")
    assert (result.code, result.out, result.err) == (0, "G\n", "")
    prepare(world, "git verify-commit HEAD; git verify-tag v; ! ls -d /tmp/postern-signing-*")


@pytest.mark.usefixtures("ssh_agent")
def test_the_ssh_agent_gives_nothing_else(world: World) -> None:
    key = "~/.ssh/id_ed25519"
    attempts = [f"echo x | ssh-keygen -Y sign -n file -f {key}.pub", f"ssh-add -T {key}.pub", "ssh-add -D"]
    attempts += [f"cat {key}", "SSH_AUTH_SOCK=~/agent ssh-add -l", "rm $SSH_AUTH_SOCK", COMMIT]
    assert succeeding(world, attempts, SIGN) == [COMMIT]
    assert "allows only git's signatures" in world.sh("ssh-add -D", SIGN).err
    prepare(world, "ssh-add -D")
    assert "ssh-add" in world.sh(COMMIT, SIGN).err


@pytest.mark.usefixtures("ssh_agent")
def test_a_policy_allows_signing_for_an_agents_commands(world: World) -> None:
    world.write("~/p.yaml", "sign_commits: true\nagent: {allow: [api.test]}\n")
    options = ("--policy", world.path("~/p.yaml"))
    assert "sign_commits" in world.postern("explain", *options).out
    assert world.sh(f"postern run -- {COMMIT}", *options).code == 0
    prepare(world, "git verify-commit HEAD")


@pytest.mark.usefixtures("gnupg")
def test_a_gnupg_signature(world: World) -> None:
    failed = world.sh(COMMIT)
    assert (failed.code != 0, "fix: --sign-commits" in failed.err, "--show" in failed.err) == (True, True, False)
    result = world.sh(f"{COMMIT} && {GIT} tag -sm v v && git log --format=%G?", SIGN, "--quiet")
    assert (result.code, result.out, result.err) == (0, "G\n", "")
    prepare(world, "git verify-commit HEAD; git verify-tag v")
    attempts = ["echo a letter | $(git config gpg.program) -bsau t", "echo x | gpg -bs", "cat ~/.gnupg/private*/*"]
    assert succeeding(world, attempts, SIGN) == []


@as_both_users
@pytest.mark.usefixtures("user")
def test_ssh_includes(world: World) -> None:
    world.write("~/.ssh/config", 'Include local "my hosts/*"\n\tinclude=~/.tool/ssh/*.conf ~/absent/config\n', 0o600)
    world.write("~/.ssh/local", "Include deeper\nHost a\n  HostName a.test\n", 0o600)
    for name, host in (
        ("~/.ssh/deeper", "b"),
        ("~/.ssh/my hosts/c", "c"),
        ("~/.tool/ssh/d.conf", "d"),
        ("~/dot/e", "e"),
    ):
        world.write(name, f"Host {host}\r\n  HostName {host}.test\r\n", 0o600)
    world.write("~/.tool/ssh/key", "private-text")
    prepare(world, "ln -s ~/dot/e ~/'.ssh/my hosts/e'")
    script = "for host in a b c d e; do ssh -F ~/.ssh/config -TG $host | grep ^hostname; done"
    result = world.sh(script, "--quiet")
    assert (result.out.split()[1::2], result.err) == ([f"{host}.test" for host in "abcde"], "")
    assert succeeding(world, ["cat ~/.tool/ssh/key"]) == []


def test_an_include_opens_no_key(world: World) -> None:
    prepare(world, "mkdir ~/.ssh; ssh-keygen -qN '' -t ed25519 -f ~/.ssh/work; echo 'Include w*' > ~/.ssh/config")
    assert succeeding(world, ["cat ~/.ssh/work"]) == []


def test_shared_ssh_connections_have_a_private_place(world: World) -> None:
    world.write("~/.ssh/config", "Host *\n  ControlMaster auto\n  ControlPath ~/.ssh/cm-%r@%h:%p\n", 0o600)
    bind = "import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])"
    for _ in range(2):
        assert world.sh(f"python3 -c '{bind}' $(ssh -TG a | sed -n 's/^controlpath //p')").code == 0


def test_a_public_key_in_gits_settings_is_no_credential(world: World) -> None:
    key = "key::ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIK7mQ2xZ9rT4+b8Lw3VnYc5HjD1sF6gPq0uEaR2oXkWt me@code.test"
    prepare(world, f"git config --global user.signingKey '{key}'")
    assert world.sh("git config user.signingKey").out == key + "\n"
