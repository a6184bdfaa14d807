"""Real values go only where they belong, and do not come back."""

import base64
import gzip
import hashlib
import json
import re
import threading
import urllib.parse
import zlib
from collections.abc import Iterator

import brotli
import pytest
import zstandard
from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from harness import SECRET, Request, Response, World
from test_secrets import BEARER, policy

AWKWARD = 'p@ss/w"or\\d+ &=9Zq?x%'
KEY = {"API_KEY": SECRET}
COMPRESSORS = {"gzip": gzip.compress, "deflate": zlib.compress, "br": brotli.compress, "zstd": zstandard.compress}
AWS = {
    "AWS_ACCESS_KEY_ID": "ASIAQ3EXAMPLE7KEY2ID",
    "AWS_SECRET_ACCESS_KEY": "k7Rw/Xq2Lm9Zt4+Bn8Vc1Hd6Fs3Jp0YgAe5Uo/Ti",
    "AWS_SESSION_TOKEN": "IQoJb3JpZ2luX2VjEJr//////////wEaCXVzLWVhc3QtMSJH+MEUCIQD==",
}


def test_each_place_gets_the_value_in_its_own_encoding(world: World) -> None:
    api = world.http("api.test")
    source = """
import json, os, urllib.parse, urllib.request
key = os.environ["API_KEY"]
url = "https://api.test/" + urllib.parse.quote(key, safe="") + "?" + urllib.parse.urlencode({"key": key, "q": key})
bodies = {"x-www-form-urlencoded": urllib.parse.urlencode({"s": key}), "json": json.dumps([key, "." * 2000000])}
for kind, body in bodies.items():
    headers = {"X-Acme": key, "Content-Type": "application/" + kind}
    urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers))
"""
    options = policy(world, 'in: ["header:X-Acme", "query:key", path, body]')
    result = world.python(source, *options, "--audit", "log.jsonl", env={"API_KEY": AWKWARD})
    assert result.code == 0
    form, large = api.requests
    assert form.headers["x-acme"] == urllib.parse.unquote(form.path[1:]) == form.query["key"] == AWKWARD
    assert form.query["q"] != AWKWARD
    assert urllib.parse.parse_qs(form.body.decode()) == {"s": [AWKWARD]}
    assert form.headers["content-length"] == str(len(form.body))
    assert json.loads(large.body)[0] == AWKWARD
    assert "9Zq" not in world.read("log.jsonl")


def test_a_401_after_a_placeholder_that_was_not_swapped_is_explained(world: World) -> None:
    world.http("api.test", lambda _: Response("who?", 401))
    result = world.sh('curl -sS "https://api.test/?token=$API_KEY"', *policy(world, ""), env=KEY)
    assert (result.code, result.out) == (0, "who?")
    assert 'in: ["query:token"]' in result.err


def test_an_exclusive_host_refuses_another_key(world: World) -> None:
    api = world.http("api.test")
    script = f"{BEARER} https://api.test/; {BEARER} -i -H 'X-Api-Key: sk-someone-else' https://api.test/"
    result = world.sh(script, *policy(world, "exclusive: true"), env=KEY)
    assert (result.code, len(api.requests)) == (77, 1)
    assert "foreign-credential" in result.out
    assert "sk-someone-else" not in result.err


def test_an_echo_comes_back_as_the_placeholder_in_every_form(world: World) -> None:
    def echo(request: Request) -> Response:
        login = request.headers["authorization"]
        text = json.dumps([AWKWARD, urllib.parse.quote_plus(AWKWARD), login]).encode()
        return Response((text[at : at + 5] for at in range(0, len(text), 5)), headers={"X-Echo": login})

    world.http("api.test", echo)
    script = """printf '%s\\n' "$API_KEY"; curl -sS -u "me:$API_KEY" -w '\\n%header{x-echo}' https://api.test/"""
    key, body, header = world.sh(script, *policy(world, ""), env={"API_KEY": AWKWARD}).out.splitlines()
    plain, quoted, login = json.loads(body)
    assert key != AWKWARD
    assert plain == urllib.parse.unquote_plus(quoted) == key
    assert login == header == "Basic " + base64.b64encode(f"me:{key}".encode()).decode()


@pytest.mark.parametrize("coding", COMPRESSORS)
def test_a_compressed_reply_is_masked_and_otherwise_exact(world: World, coding: str) -> None:
    filler = b"".join(b"line %d\n" % number for number in range(40000))
    bodies = {"/clean": COMPRESSORS[coding](filler), "/echo": COMPRESSORS[coding](filler + SECRET.encode())}
    world.http("api.test", lambda request: Response(bodies[request.path], headers={"Content-Encoding": coding}))
    script = f"""set -e; echo $API_KEY; {BEARER} https://api.test/clean | sha256sum
        {BEARER} --compressed -o echo https://api.test/echo"""
    result = world.sh(script, *policy(world, ""), env=KEY)
    key, digest, _ = result.out.split()
    assert (result.code, digest) == (0, hashlib.sha256(bodies["/clean"]).hexdigest())
    assert world.path("echo").read_bytes() == filler + key.encode()


def test_a_compressed_event_stream_stays_live(world: World) -> None:
    answered = threading.Event()

    def events() -> Iterator[bytes]:
        compressor = zlib.compressobj(wbits=31)
        for text in ("one", SECRET):
            answered.clear()
            yield compressor.compress(f"data: {text}\n".encode()) + compressor.flush(zlib.Z_SYNC_FLUSH)
            assert answered.wait(20)
        yield compressor.flush()

    def handle(request: Request) -> Response:
        answered.set()
        return Response(events(), headers={"Content-Encoding": "gzip"}) if request.path == "/events" else Response()

    world.http("api.test", handle)
    script = """echo $API_KEY; curl -sSN --compressed https://api.test/events |
        while read line; do echo $line; curl -sS https://api.test/seen; done"""
    key, *lines = world.sh(script, *policy(world, ""), env=KEY).out.splitlines()
    assert lines == ["data: one", f"data: {key}"]


def test_an_encoding_that_cannot_be_read_is_a_502(world: World) -> None:
    world.http("api.test", lambda _: Response(SECRET[::-1], headers={"Content-Encoding": "compress"}))
    result = world.sh("curl -sSi https://api.test/", *policy(world, ""), env=KEY)
    assert " 502 " in result.out
    assert SECRET[::-1] not in result.out
    assert '"compress"' in result.err


@pytest.mark.parametrize("version", ["--http1.1", "--http2"])
def test_a_stored_value_cannot_be_read_in_ranges(world: World, version: str) -> None:
    content = f"KEY={SECRET}".encode()

    def serve(request: Request) -> Response:
        first, last = map(int, re.findall(r"\d+", request.headers["range"]))
        part = content[first : last + 1]
        return Response(part, 206, {"Content-Range": f"bytes {first}-{first + len(part) - 1}/{len(content)}"})

    world.http("api.test", serve)
    get = f"{BEARER} {version} https://api.test/"
    script = f"echo KEY=$API_KEY; for r in 0-9 10-24 25-99; do {get} -r $r; done; {get} -r 60-70 -w '\\n%{{http_code}}'"
    expected, joined, status = world.sh(script, *policy(world, ""), env=KEY).out.splitlines()
    assert (joined, status) == (expected, "416")


def is_signed_with_the_real_keys(request: Request) -> bool:
    """As botocore works it out."""
    pattern = r"Credential=(\w+)/\d+/([\w-]+)/(\w+)/aws4_request, SignedHeaders=(\S+), Signature=(\w+)"
    key_id, region, service, names, signature = re.findall(pattern, request.headers["authorization"])[0]
    headers = {name: request.headers[name] for name in names.split(";")}
    signed = AWSRequest(request.method, "https://api.test" + request.target, headers, request.body)
    signed.context["timestamp"] = request.headers["x-amz-date"]
    signer = (S3SigV4Auth if service == "s3" else SigV4Auth)(Credentials(*AWS.values()), service, region)
    expected = signer.signature(signer.string_to_sign(signed, signer.canonical_request(signed)), signed)
    return (key_id, request.headers["x-amz-security-token"], signature) == (
        AWS["AWS_ACCESS_KEY_ID"],
        AWS["AWS_SESSION_TOKEN"],
        expected,
    )


def test_botocore_works_with_keys_from_a_credential_process(world: World) -> None:
    def aws(request: Request) -> Response:
        return Response(
            "<GetCallerIdentityResponse><GetCallerIdentityResult/></GetCallerIdentityResponse>"
            * (request.method == "POST")
        )

    api = world.http("api.test", aws)
    world.write(
        "~/.aws/out.json",
        json.dumps(dict(zip(("AccessKeyId", "SecretAccessKey", "SessionToken"), AWS.values(), strict=True))),
    )
    secret = f"sign: aws-sigv4, from: {{command: [cat, {world.path('~/.aws/out.json')}]}}"
    world.write(
        "aws.py",
        """
import os, urllib.request, botocore.config, botocore.session
def client(service, **s3):
    config = botocore.config.Config(signature_version="s3v4" if service == "s3" else "v4", s3=s3)
    session = botocore.session.Session()
    return session.create_client(service, "eu-west-1", endpoint_url="https://api.test", config=config)
print(os.environ)
client("sts").get_caller_identity()
client("lambda").delete_function(FunctionName="arn:aws:lambda:eu-west-1:1:function:f", Qualifier="$LATEST")
client("s3", payload_signing_enabled=True).put_object(Bucket="b", Key="a b//ü+$.txt", Body=b"signed")
s3 = client("s3", payload_signing_enabled=False)
s3.put_object(Bucket="b", Key="k", Body=b"unsigned", Metadata={"note": "two  spaces\\tand a tab"})
s3.put_object(Bucket="b", Key="k", Body=b"trailer", ChecksumAlgorithm="CRC32")
s3.get_object(Bucket="b", Key="k", Range="bytes=5-9")
os.execvp("curl", ["curl", "-sS", s3.generate_presigned_url("get_object", {"Bucket": "b", "Key": "k"})])
""",
    )
    result = world.sh("/usr/bin/python3 -u aws.py", *policy(world, secret, "AWS_SECRET_ACCESS_KEY"))
    assert [is_signed_with_the_real_keys(request) for request in api.requests] == [True] * 6, result.err
    assert not any(value in result.out + result.err for value in AWS.values())
    assert result.code == 77
    assert "presigned URL" in result.out


def test_the_aws_secret_key_signs_without_being_told_to(world: World) -> None:
    api = world.http("api.test")
    script = """curl -sS --aws-sigv4 aws:amz:eu-west-1:sts -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \\
        -H "X-Amz-Security-Token: $AWS_SESSION_TOKEN" -d a=b https://api.test/"""
    world.sh(script, "--allow", "api.test", "--secret", "AWS_SECRET_ACCESS_KEY=api.test", env=AWS)
    assert is_signed_with_the_real_keys(api.requests[0])
