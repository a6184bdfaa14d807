"""npm reaches a terminated and a tunnelled host, and gets a bundle only where its settings would hide the authority."""

import pytest
from clients import masked
from harness import Response, World
from test_clients_caches import serve_npm_package, use

BOTH_KINDS = ("npm.test", "--allow", "npm.test", "--allow", "cdn.test")


@pytest.mark.parametrize("has_cafile", [False, True])
def test_npm_reaches_both_kinds_of_host(world: World, has_cafile: bool) -> None:
    for host in ("npm.test", "cdn.test"):
        world.http(host, lambda _: Response("{}"))
    cafile = f"cafile={world.ca.file}\n" if has_cafile else ""
    world.write("app/package.json", "{}")
    world.write("app/.npmrc", f"update-notifier=false\nfetch-retries=0\n{cafile}")
    world.env["NODE_EXTRA_CA_CERTS"] = str(world.ca.file)
    pings = "cd app; npm ping --registry https://npm.test/; npm ping --registry https://cdn.test/"
    result = masked(world, f'{pings}; echo "${{npm_config_cafile:+bundle}}"', *BOTH_KINDS)
    assert result.out.split() == (["bundle"] if has_cafile else [])


@pytest.mark.parametrize(
    ("files", "variables"),
    [
        ({"~/.npmrc": '\ufeffca[] = "text"\r\n'}, {}),
        ({".npmrc": "ca=text"}, {}),
        ({".npmrc": "userconfig=other"}, {}),
        ({"/etc/npmrc": "cafile=a.pem"}, {}),
        ({"~/.config/pnpm/rc": "cafile=a.pem"}, {}),
        ({"~/.npmrc": "prefix=${HOME}/global", "~/global/etc/npmrc": "cafile=a.pem"}, {}),
        ({"~/node/bin/node": "", "~/node/etc/npmrc": "cafile=a.pem"}, {"PATH": "~/node/bin:/usr/bin:/bin"}),
        ({"~/work.npmrc": "cafile=a.pem"}, {"npm_config_userconfig": "~/work.npmrc"}),
        ({}, {"NPM_CONFIG_CA": "text"}),
    ],
)
def test_each_place_of_such_a_setting_is_found(world: World, files: dict[str, str], variables: dict[str, str]) -> None:
    for name, text in files.items():
        world.write(name, text)
    world.env |= {name: value.replace("~", str(world.path("~/"))) for name, value in variables.items()}
    masked(world, 'grep -q "BEGIN CERTIFICATE" "$npm_config_cafile"', *BOTH_KINDS)


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("tool", ["pnpm", "yarn", "bun"])
def test_other_installers_do_without_the_bundle(world: World, tool: str) -> None:
    use(world, "managers/node_modules/.bin", "node/bin")
    world.env["pnpm_config_update_notifier"] = "false"
    requests = serve_npm_package(world)
    masked(world, f'test -z "$npm_config_cafile"; {tool} install', *BOTH_KINDS)
    assert any(request.path.endswith(".tgz") for request in requests)
