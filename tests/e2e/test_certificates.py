"""The run's certificates, as the verifiers of six clients see them."""

import pytest
from harness import SECRET, World, machine

LONG_NAME = f"{'a' * 63}.{'b' * 63}.wild.test"

GO = """
package main
import ("crypto/tls"; "fmt"; "os")
func main() {
    for _, host := range os.Args[1:] {
        if _, err := tls.Dial("tcp", host+":443", nil); err == nil { fmt.Println("verified") } else { fmt.Println(err) }
    }
}
"""

JAVA = """
import javax.net.ssl.*;
public class Verify {
    public static void main(String[] hosts) throws Exception {
        for (String host : hosts) {
            var socket = (SSLSocket) SSLSocketFactory.getDefault().createSocket(host, 443);
            var wanted = socket.getSSLParameters();
            wanted.setEndpointIdentificationAlgorithm("HTTPS");
            socket.setSSLParameters(wanted);
            socket.startHandshake();
            System.out.println("verified");
        }
    }
}
"""

NODE = """
for (const host of process.argv.slice(2)) {
    const servername = require("net").isIP(host) ? undefined : host;
    const socket = require("tls").connect({ host, port: 443, servername }, () => {
        console.log("verified");
        socket.destroy();
    });
}
"""

# Deno's TLS is rustls.
DENO = """
for (const hostname of Deno.args) {
    await (await Deno.connectTls({ hostname, port: 443 })).handshake();
    console.log("verified");
}
"""

OPENSSL = "openssl s_client -x509_strict -verify_return_error -no-CAfile -no-CAstore $host:443"
COMMANDS = {
    "openssl": f"for host; do {OPENSSL} </dev/null >&2 && echo verified; done",
    "gnutls": "for host; do gnutls-cli $host </dev/null >&2 && echo verified; done",
    "node": 'node verify.js "$@"',
    "java": 'java -Xshare:auto -XX:TieredStopAtLevel=1 Verify.java "$@"',
    "rustls": f'DENO_NO_UPDATE_CHECK=1 {machine.TOOLS}/deno/bin/deno run --allow-net deno.js "$@"',
    "go": 'GOCACHE=$PWD/cache CGO_ENABLED=0 go run verify.go "$@"',
}


@pytest.mark.parametrize(
    "verifier",
    ["openssl", "gnutls", "node", "java", *(pytest.param(name, marks=pytest.mark.slow) for name in ("go", "rustls"))],
)
def test_every_kind_of_leaf_verifies(world: World, verifier: str) -> None:
    address = world.http("api.test").address
    world.http("*.wild.test")
    for name, source in (("verify.go", GO), ("Verify.java", JAVA), ("verify.js", NODE), ("deno.js", DENO)):
        world.write(name, source)
    result = world.sh(
        f"set -- api.test {LONG_NAME} {address}; {COMMANDS[verifier]}",
        *("--allow", "api.test", "--allow", "*.wild.test", "--allow", address),
        *("--secret", f"KEY=api.test,*.wild.test,{address}"),
        env={"KEY": SECRET, "SSL_CERT_DIR": "/etc/ssl/certs"},
    )
    assert result.out == "verified\n" * 3


def test_a_jdk_s_own_store_keeps_its_certificates_and_gains_the_authority(world: World) -> None:
    world.path("jdk/lib/security").mkdir(parents=True)
    world.own()
    no_password = "-J-Dkeystore.pkcs12.certProtectionAlgorithm=NONE -J-Dkeystore.pkcs12.macAlgorithm=NONE"
    store = "-keystore jdk/lib/security/cacerts -storepass changeit"
    assert world.outside(f"keytool {no_password} -importcert -noprompt -file {world.ca.file} {store}").code == 0
    listed = world.sh(f"keytool -list -v {store}", "--inspect", env={"JAVA_HOME": str(world.path("jdk"))}).out
    assert "Owner: CN=Test authority" in listed
    assert "Owner: CN=postern authority" in listed


@pytest.mark.parametrize(
    ("options", "has_roots"),
    [([], False), (["--allow", "GET cdn.test/**"], False), (["--allow", "cdn.test"], True), (["--learn"], True)],
)
def test_npm_is_spared_the_roots_only_if_nothing_is_tunnelled(
    world: World, options: list[str], has_roots: bool
) -> None:
    world.write(".npmrc", "cafile=company.pem\n")
    masked = ("--allow", "npm.test", "--secret", "KEY=npm.test")
    bundle = world.sh('cat "$npm_config_cafile"', *masked, *options, env={"KEY": SECRET}).out
    assert bundle.count("BEGIN CERTIFICATE") > 0
    assert (world.ca.file.read_text() in bundle) == has_roots


@pytest.mark.parametrize("bundle", [None, "empty.pem"])
def test_an_origin_s_issuer_is_found_in_the_bundle_or_the_hashed_folder(world: World, bundle: str | None) -> None:
    world.http("api.test")
    world.write("empty.pem", "")
    env = {"SSL_CERT_FILE": bundle, "SSL_CERT_DIR": None if bundle else str(machine.HOME / "absent")}
    assert world.sh("curl -sS https://api.test/", "--allow", "api.test", "--inspect", env=env).out == "hello\n"
    env = {"SSL_CERT_FILE": "empty.pem", "SSL_CERT_DIR": str(machine.HOME / "absent")}
    assert "hello" not in world.sh("curl -sS https://api.test/", "--allow", "api.test", "--inspect", env=env).out
