"""The stores that Chromium and stray JDKs read. test_clients_everyday.py runs the real programs."""

import pytest
from harness import SECRET, World

MASKED = ("--allow", "api.test", "--secret", "TOKEN=api.test")


@pytest.mark.parametrize("hosts", [1, 200])
def test_sqlite_reads_the_database_that_nss_is_pointed_at(world: World, hosts: int) -> None:
    source = """
        import os, re, sqlite3, ssl
        modules = open(os.path.expanduser("~/.pki/nssdb/pkcs11.txt")).read()
        [(folder, prefix)] = re.findall("configdir='sql:(.*?)' certPrefix='(.*?)'", modules)
        store = sqlite3.connect(f"file:{folder}/{prefix}cert9.db?mode=ro", uri=True)
        [(certificate,)] = store.execute("select a11 from nssPublic where a0 = x'00000001'")
        print(*store.execute("pragma integrity_check").fetchone())
        print(ssl.DER_cert_to_PEM_cert(certificate) in open(os.environ["SSL_CERT_FILE"]).read())"""
    bound = ",".join(f"host-{number}.test" for number in range(hosts))
    result = world.python(source, "--allow", "host-0.test", "--secret", f"TOKEN={bound}", env={"TOKEN": SECRET})
    assert result.out == "ok\nTrue\n"


def test_the_users_browser_keys_stay_outside(world: World) -> None:
    world.write("~/.pki/nssdb/key4.db", "private")
    result = world.sh("ls ~/.pki/nssdb; echo new > ~/.pki/nssdb/key4.db", *MASKED, env={"TOKEN": SECRET})
    assert (result.code, result.out, world.read("~/.pki/nssdb/key4.db")) == (0, "pkcs11.txt\n", "private")


def test_a_jdk_that_an_earlier_run_downloaded_gains_the_authority(world: World) -> None:
    folder = "~/.gradle/jdks/downloaded/lib/security"
    assert world.sh(f"mkdir -p {folder}; cp /etc/ssl/certs/java/cacerts {folder}").code == 0
    assert world.sh(f"grep -ac 'postern authority' {folder}/cacerts", *MASKED, env={"TOKEN": SECRET}).code == 0
