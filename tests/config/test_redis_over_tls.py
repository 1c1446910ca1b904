import contextlib
import socket
import ssl
import subprocess
import threading

import pytest

from tests.support.server import Server

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

CONNECT = """
from config.celery import app
try:
    app.connection_for_write().ensure_connection(max_retries=0)
except Exception as error:
    result = str(error)
"""


@pytest.fixture
def impostor(tmp_path):
    """The port of a TLS server whose certificate nobody vouches for. It hangs up after the handshake."""
    pem = tmp_path / "self-signed.pem"
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*make, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as caller, contextlib.suppress(ssl.SSLError):
                    context.wrap_socket(caller, server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


@pytest.mark.parametrize("options", ["", "?ssl_check_hostname=true"])
def test_celery_checks_the_certificate(tmp_path, impostor, options):
    with Server(tmp_path, embedded=True, REDIS_URL=f"rediss://127.0.0.1:{impostor}/0{options}") as server:
        assert "CERTIFICATE_VERIFY_FAILED" in server.evaluate(CONNECT)
