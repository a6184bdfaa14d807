"""Ways in which a real value might come back that postern itself brings about."""

import html
import re
import threading
from collections.abc import Iterator

import pytest
from gateways import CALL_API, WITH_KEY, grant, prepare, serve
from harness import SECRET, Request, Response, World, eventually
from harness.processes import PATIENCE

MASKED = ("--allow", "api.test", "--secret", "KEY=api.test")


def test_a_value_with_markup_in_it_is_masked_as_xml_and_as_html(world: World) -> None:
    value = "Tr0ub4dor&3horse<Battery"
    world.write("policy.yaml", "allow: [api.test]\nsecrets: {KEY: {hosts: [api.test], in: [body]}}\n")
    api = world.http("api.test", lambda request: Response(request.body + html.escape(value).encode()))
    script = 'curl -sS -H "Content-Type: text/xml" -d "<p>$KEY</p>" https://api.test/'
    result = world.sh(script, "--policy", "policy.yaml", env={"KEY": value})
    assert api.requests[0].body == b"<p>Tr0ub4dor&#38;3horse&#60;Battery</p>"
    assert (result.code, "Tr0ub4dor" in result.out, "Battery" in result.out) == (0, False, False)


def test_an_origin_that_shortens_ranges_gives_no_part_of_a_value(world: World) -> None:
    document = b"." * 5000 + SECRET.encode() + b"." * 5000

    def at_most_2048(request: Request) -> Response:
        first, last = map(int, re.findall(r"\d+", request.headers["range"]))
        last = min(last, first + 2047)
        return Response(document[first : last + 1], 206, {"Content-Range": f"bytes {first}-{last}/{len(document)}"})

    world.http("api.test", at_most_2048)
    curl = 'curl -sS -H "Authorization: Bearer $KEY" https://api.test/'
    result = world.sh(f"for at in $(seq 3000 20 4000); do {curl} -r $at-9000; done", *MASKED, env={"KEY": SECRET})
    assert (result.code, len(result.out) > 40_000, SECRET[8:16] in result.out) == (0, True, False)


@pytest.mark.parametrize(("user", "code"), [("x-access-token", 0), ("0123456789abcdef0123456789abcdef", 77)])
def test_exclusive_takes_a_long_user_name_for_a_key(world: World, user: str, code: int) -> None:
    world.write("policy.yaml", "allow: [api.test]\nsecrets: {KEY: {hosts: [api.test], exclusive: true}}\n")
    world.http("api.test")
    result = world.sh(f'curl -sS -u "{user}:$KEY" https://api.test/', "--policy", "policy.yaml", env={"KEY": SECRET})
    assert result.code == code


def test_a_stream_that_outlasts_a_gateways_reload_masks_the_new_value(world: World) -> None:
    rotated, reloaded = "zzNewValue0123456789abcdefQ", threading.Event()

    def both_values() -> Iterator[bytes]:
        yield f"{SECRET}\n".encode()
        reloaded.wait(PATIENCE)
        yield f"{rotated} {SECRET} end\n".encode()

    prepare(world)
    api = world.http("api.corp.test", lambda _: Response(both_values()))
    gateway = serve(world)
    command = (world.program, "run", "--gateway", gateway.url, "--", "sh", "-c", CALL_API)
    run = world.spawn(*command, env={"POSTERN_GRANT": grant(world, *WITH_KEY)})
    eventually(lambda: api.requests)
    world.write("api-key", rotated)
    gateway.reload()
    reloaded.set()
    output = world.finish(run).out
    assert ("end" in output, rotated in output, SECRET in output) == (True, False, False)
