"""An authority that the user gave one tool vouches for that tool's registries only. Elsewhere the fix is named."""

from pathlib import Path

import pytest
from harness import Authority, Response, World

NPMRC = "registry=https://registry.test/\ncafile=~/certs/corp.pem\n"
GENERAL_FIX = "SSL_CERT_FILE=THAT_AUTHORITY.pem"


@pytest.fixture
def company(world: World) -> Authority:
    authority = Authority()
    world.write("~/certs/corp.pem", authority.file.read_bytes())
    for host in ("registry.test", "other.test"):
        world.http(host, lambda _: Response("{}"), tls=authority.context(host))
    return authority


def fetch(world: World, host: str, *options: str, **variables: str) -> str:
    """The body that curl gets through a terminated connection."""
    return world.sh(f"curl -sS https://{host}/", "--inspect", "--allow", host, *options, env=variables).out


def exact_fix(world: World) -> str:
    return f"start postern with SSL_CERT_FILE={world.path('~/certs/corp.pem')}"


@pytest.mark.usefixtures("company")
def test_npm_reaches_a_registry_that_the_users_cafile_vouches_for(world: World) -> None:
    world.write("~/.npmrc", NPMRC + "fetch-retries=0\n")
    assert world.sh("npm ping", "--preset", "npm").code == 0


@pytest.mark.usefixtures("company")
@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("~/.npmrc", '\ufeff@a:registry = https://Registry.test/npm/\r\ncafile="${HOME}/certs/corp.pem"\r\n'),
        ("~/.npmrc", NPMRC + "; @a:registry=https://other.test/\n"),
        ("~/.config/pip/pip.conf", "[global]\nindex-url = https://me@registry.test/simple\ncert = ~/certs/corp.pem"),
        (
            "~/.cargo/config.toml",
            '[registries.a]\nindex="sparse+https://registry.test/"\n[http]\ncainfo="~/certs/corp.pem"',
        ),
    ],
)
def test_it_vouches_for_no_other_host(world: World, file: str, text: str) -> None:
    world.write(file, text)
    script = "curl -sS https://registry.test/; echo; curl -sS https://other.test/"
    result = world.sh(script, "--inspect", "--allow", "registry.test", "--allow", "other.test", "--report", "r.json")
    assert result.out.startswith("{}\n")
    (failure,) = world.json("r.json")["failed"]
    assert failure["host"] == "other.test"
    assert all(exact_fix(world) in text for text in (result.out, result.err, failure["cause"]))


@pytest.mark.parametrize(("name", "days"), [("wrong.test", 2), ("bad.test", -1)])
def test_the_name_and_the_dates_are_still_checked(world: World, company: Authority, name: str, days: int) -> None:
    origin = world.http("bad.test", tls=company.context(name, days=days))
    world.write("~/.npmrc", NPMRC.replace("registry.test", "bad.test"))
    assert "cannot be trusted" in fetch(world, "bad.test")
    assert not origin.requests


@pytest.mark.usefixtures("company")
def test_a_registry_with_a_public_certificate_is_still_reached(world: World) -> None:
    world.http("public.test")
    world.write("~/.npmrc", NPMRC.replace("registry.test", "public.test"))
    assert fetch(world, "public.test") == "hello\n"


def test_what_a_command_could_have_written_is_neither_trusted_nor_suggested(world: World, company: Authority) -> None:
    planted = world.write("corp.pem", company.file.read_bytes())
    world.write("~/.npmrc", NPMRC.replace("~/certs/corp.pem", str(planted)))
    assert GENERAL_FIX in fetch(world, "registry.test")
    world.write("~/.npmrc", NPMRC)
    assert GENERAL_FIX in fetch(world, "registry.test", "--write", "~/.npmrc")


@pytest.mark.usefixtures("company")
def test_a_tools_variable_only_names_the_fix(world: World) -> None:
    assert exact_fix(world) in fetch(world, "registry.test", NODE_EXTRA_CA_CERTS=str(world.path("~/certs/corp.pem")))


@pytest.mark.usefixtures("company")
def test_a_projects_cafile_is_not_trusted_until_the_user_names_it(world: World) -> None:
    world.write("~/.npmrc", "registry=https://registry.test/\nfetch-retries=0\n")
    world.write("package.json", "{}")
    world.write(".npmrc", NPMRC)
    assert GENERAL_FIX in fetch(world, "registry.test", "--show", "~/certs")
    assert exact_fix(world) in world.postern("run", "--preset", "npm", "--", "npm", "ping").err
    assert world.sh("npm ping", "--preset", "npm", env={"SSL_CERT_FILE": str(world.path("~/certs/corp.pem"))}).code == 0


@pytest.mark.usefixtures("company")
def test_the_fix_keeps_the_systems_authorities_even_without_a_hashed_folder(world: World) -> None:
    world.http("public.test")
    links = {link: link.read_bytes() for link in Path("/etc/ssl/certs").glob("*.0") if not link.is_symlink()}
    assert links
    try:
        for link in links:
            link.unlink()
        variables = {"SSL_CERT_FILE": str(world.path("~/certs/corp.pem"))}
        assert [fetch(world, host, **variables) for host in ("public.test", "other.test")] == ["hello\n", "{}"]
    finally:
        for link, content in links.items():
            link.write_bytes(content)
