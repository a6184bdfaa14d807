"""Programs that need Unix sockets of their own, a browser's trust, or a JDK that PATH does not lead to."""

import errno
from pathlib import Path

import pytest
from fence_support import LANDLOCK_CREATE_RULESET, prepare, without_call
from harness import SECRET, Authority, Response, Result, World, machine

pytestmark = [pytest.mark.slow, pytest.mark.unsanitized]

WEB = machine.TOOLS / "web/node_modules"
MASKED = ("--allow", "api.test", "--secret", "TOKEN=api.test")
either_kernel = pytest.mark.parametrize("landlock", [True, False])


def run(world: World, landlock: bool, script: str, *options: str) -> Result:
    kernel = [] if landlock else without_call(world, LANDLOCK_CREATE_RULESET, errno.ENOSYS)
    env = {"TOKEN": SECRET, "PATH": f"{WEB}/.bin:{machine.TOOLS}/node/bin:{machine.PATH}", "NODE_PATH": str(WEB)}
    return world.call(*kernel, "postern", "run", *options, "--", "sh", "-ec", script, env=env, timeout=180)


@either_kernel
def test_tsx(world: World, landlock: bool) -> None:
    world.write("main.ts", "const answer: number = 42; console.log(answer)")
    result = run(world, landlock, "tsx main.ts")
    assert (result.code, result.out) == (0, "42\n")


@either_kernel
def test_pg_ctl(world: World, landlock: bool) -> None:
    script = f"""PATH={max(Path("/usr/lib/postgresql").glob("*/bin"))}:$PATH
        initdb --no-sync data >/dev/null; pg_ctl -s -D data -l log -o "-k $PWD" start
        psql -At -h "$PWD" -c 'select 42' postgres; pg_ctl -s -D data -m immediate stop"""
    result = run(world, landlock, script)
    assert (result.code, result.out) == (0, "42\n")


@either_kernel
def test_a_loop_that_waits_for_a_port(world: World, landlock: bool) -> None:
    world.tcp("db.test", 5432, lambda _: None)
    script = "for port in 5432 5433 5434; do nc -z db.test $port 2>/dev/null && echo open || echo shut; done"
    result = run(world, landlock, script, "--allow", "db.test:5432", "--allow", "db.test:5433")
    assert result.out.split() == ["open", "shut", "shut"]


def company_host(world: World) -> None:
    company = Authority()
    world.http("api.test", lambda _: Response("terminated\n"))
    world.http("corp.test", lambda _: Response("tunnelled\n"), tls=company.context("corp.test"))
    world.write("~/company.pem", company.file.read_bytes())


PLAYWRIGHT = """
    (async () => {
        const browser = await require("playwright-core").chromium.launch({executablePath: "/usr/bin/chromium"});
        const page = await browser.newPage();
        for (const url of process.argv.slice(2)) console.log((await (await page.goto(url)).text()).trim());
        await browser.close();
    })()
"""


@either_kernel
def test_playwright_trusts_the_run_and_the_users_own_authority(world: World, landlock: bool) -> None:
    company_host(world)
    prepare(
        world,
        """mkdir -p ~/.pki/nssdb; certutil -N -d sql:$HOME/.pki/nssdb --empty-password
        certutil -A -d sql:$HOME/.pki/nssdb -n company -t C,, -i ~/company.pem""",
    )
    world.write("browse.js", PLAYWRIGHT)
    script = "test ! -e ~/.pki/nssdb/key4.db; node browse.js https://api.test/ https://corp.test/"
    assert run(world, landlock, script, *MASKED, "--allow", "corp.test").out == "terminated\ntunnelled\n"


@either_kernel
def test_chromium_with_its_own_sandbox(world: World, landlock: bool) -> None:
    company_host(world)
    script = "chromium --headless --disable-gpu --user-data-dir=profile --dump-dom https://api.test/"
    assert "terminated" in run(world, landlock, script, *MASKED).out
    assert not world.path("~/.pki").exists()


@pytest.mark.parametrize("folder", ["~/.asdf/installs/java/17", "~/.gradle/jdks/temurin-17"])
def test_a_jdk_that_path_does_not_lead_to(world: World, folder: str) -> None:
    company_host(world)
    world.write(
        "Get.java",
        """
        class Get {
            public static void main(String[] urls) throws Exception {
                for (var url : urls) new java.net.URL(url).openStream().transferTo(System.out);
            }
        }""",
    )
    prepare(
        world,
        f"""jdk=/usr/lib/jvm/default-java; $jdk/bin/javac Get.java; mkdir -p $(dirname {folder})
        $jdk/bin/jlink --add-modules java.base,jdk.crypto.ec --output {folder}; rm {folder}/lib/security/cacerts
        keytool -importcert -noprompt -keystore {folder}/lib/security/cacerts -storetype JKS -storepass changeit \\
            -file ~/company.pem""",
    )
    script = f"{folder}/bin/java Get https://api.test/ https://corp.test/"
    assert run(world, True, script, *MASKED, "--allow", "corp.test").out == "terminated\ntunnelled\n"
