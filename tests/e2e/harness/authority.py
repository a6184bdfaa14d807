"""A certificate authority for origins."""

import datetime
import ipaddress
import ssl
import subprocess
import tempfile
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from .machine import SHARED

_PEM = serialization.Encoding.PEM


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name)


def _subject(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name[:64])])


class Authority:
    """Nobody trusts a new one. `file` is its certificate, which any user can read."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="authority-", dir=SHARED))
        self._folder.chmod(0o755)
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _subject(f"Test {self._folder.name}")
        sign_only = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        builder = self._start(self._name, self._key, days=2).add_extension(sign_only, critical=True)
        builder = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        self.file = self._folder / "certificate.pem"
        self.file.write_bytes(builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM))

    def _start(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, days: int) -> x509.CertificateBuilder:
        now = datetime.datetime.now(datetime.UTC)
        return (
            x509.CertificateBuilder(self._name, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - datetime.timedelta(days=10))
            .not_valid_after(now + datetime.timedelta(days=days))
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )

    def issue(self, *names: str, days: int = 2) -> Path:
        """A PEM file with a certificate for these names or addresses, and its key. Negative `days`: expired."""
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = (
            self._start(_subject(names[0]), key, days)
            .add_extension(x509.SubjectAlternativeName(map(_general_name, names)), critical=False)
            .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(self._key, hashes.SHA256())
        )
        file = self._folder / f"{certificate.serial_number:x}.pem"
        key_text = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        file.write_bytes(certificate.public_bytes(_PEM) + key_text)
        return file

    def context(self, *names: str, days: int = 2) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue(*names, days=days))
        return context

    def join_the_system_store(self, keep_real_roots: bool) -> None:
        """Without the real roots, clients start sooner."""
        store = Path("/etc/ssl/certs")
        for entry in () if keep_real_roots else store.iterdir():
            if not entry.is_dir():
                entry.unlink()
        name = subprocess.check_output(["openssl", "x509", "-hash", "-noout", "-in", self.file], text=True).strip()
        (store / f"{name}.0").write_bytes(self.file.read_bytes())
        with (store / "ca-certificates.crt").open("ab") as bundle:
            bundle.write(self.file.read_bytes())
