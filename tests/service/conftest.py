import os

import pytest


@pytest.fixture(autouse=True)
def no_system_certificates(monkeypatch):
    """Each new TLS context would parse all of them, and the tests' servers have a CA of their own."""
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)
