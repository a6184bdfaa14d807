"""Machines on which a fence is hard to have."""

import errno
import os
import subprocess
from pathlib import Path

import pytest
from fence_support import CLONE, as_both_users, succeeding, without_call
from harness import World


def assert_both_advise(world: World, wrapper: list[str], *words: str) -> None:
    doctor = world.call(*wrapper, "postern", "doctor", env={"ASAN_OPTIONS": "detect_leaks=0"})
    run = world.call(*wrapper, "postern", "run", "--", "echo", "ran", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (doctor.code, run.code, run.out) == (1, 125, "")
    for text in (doctor.out, run.err):
        assert all(word in text for word in ("cause:", "cure:", *words)), text


def in_container(setup: str) -> list[str]:
    return ["unshare", "-Urm", "sh", "-c", setup + ' && exec "$@"', "-"]


@as_both_users
@pytest.mark.usefixtures("user")
def test_doctor_passes_and_leaves_nothing(world: World) -> None:
    result = world.postern("doctor", env={"HTTPS_PROXY": "http://127.0.0.1:9"})
    assert result.code == 0
    assert result.out.count("ok  ") > 12
    assert "FAIL" not in result.out
    assert os.listdir(world.home) == ["project"]
    assert not list(Path("/tmp").glob("postern-doctor-*"))


@pytest.mark.parametrize("kind", ["user", "net", "mnt", "pid"])
def test_namespaces_that_are_switched_off(world: World, kind: str) -> None:
    limit = f"max_{kind}_namespaces"
    assert_both_advise(world, in_container(f"echo 0 > /proc/sys/user/{limit}"), f"sysctl -w user.{limit}")


def test_a_seccomp_filter_like_dockers(world: World) -> None:
    assert_both_advise(world, without_call(world, CLONE, errno.EPERM), "seccomp=unconfined")


def test_a_masked_proc_like_dockers(world: World) -> None:
    assert_both_advise(world, in_container("mount -t tmpfs none /proc/irq"), "masked", "systempaths=unconfined")


def test_root_without_capabilities_like_dockers(world: World) -> None:
    assert_both_advise(world, ["unshare", "-Ur", "setpriv", "--bounding-set", "-all"], "--cap-add SETFCAP")


def test_doctor_finds_that_no_log_can_be_written(world: World) -> None:
    result = world.postern("doctor", env={"XDG_STATE_HOME": "/etc/passwd/state"})
    assert (result.code, "cure: set XDG_STATE_HOME" in result.out) == (1, True)


@pytest.mark.root
@pytest.mark.many_users
def test_root_works_in_another_users_checkout(world: World) -> None:
    for name in ("theirs", "vault/key", "~/.netrc", "~/.ssh/key", "~/.ssh/config", ".mcp.json"):
        world.write(name, "text", 0o600)
    subprocess.run(["chown", "-R", "1001:1002", world.home], check=True)
    world.home.chmod(0o700)
    world.write("mine", "")
    os.chown(world.write("/etc/third", "", 0o600), 1003, 1003)
    works = ["touch new", "echo >> theirs", "chmod +x theirs", "echo >> mine", "cat ~/.ssh/config", "rm theirs"]
    works.insert(0, "cp -p theirs copy")
    fails = ["ls vault", "cat ~/.netrc", "cat ~/.ssh/key", "ls ~/.ssh", "chmod 755 vault", "ls /proc/1/cwd/"]
    fails += ["touch ~/outside", "echo >> .mcp.json", "cat /etc/third", "cat /proc/1/environ", "umount vault"]
    assert succeeding(world, works + fails, "--hide", "vault") == works
