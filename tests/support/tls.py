"""A throwaway CA that signs a certificate for whichever host is asked for. It serves no chain, as mkcert does."""

import datetime
import ssl
from functools import cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

WRONG_CERTIFICATE = "wrong-certificate.test"


def _certificate(name, key, signer, *extensions):
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=Test CA"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - datetime.timedelta(days=1),
        not_valid_after=now + datetime.timedelta(days=30),
    )
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
    builder = builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False)
    for extension in extensions:
        builder = builder.add_extension(extension, not isinstance(extension, x509.SubjectAlternativeName))
    return builder.sign(signer, hashes.SHA256()).public_bytes(Encoding.PEM)


def server_context(folder):
    """Also writes ca.pem in the folder."""
    ca_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    signs = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
    (folder / "ca.pem").write_bytes(_certificate("Test CA", ca_key, ca_key, x509.BasicConstraints(True, None), signs))

    @cache
    def context_for(host):
        leaf = _certificate("test", key, ca_key, x509.SubjectAlternativeName([x509.DNSName(host)]))
        (folder / "leaf.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + leaf)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "leaf.pem")
        return context

    def choose(connection, host, _):
        if host and host != WRONG_CERTIFICATE:
            connection.context = context_for(host)

    context = context_for("default.test")
    context.sni_callback = choose
    return context
