"""Loopback stand-ins for the services that notifications go to."""

import email
import email.policy
import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Serving:
    def __enter__(self):
        self.received, self.address = [], f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class Endpoint(Serving, ThreadingHTTPServer):
    """Records each request, and answers with `status` once `answering` is set."""

    def __init__(self, status=200, reply=b"ok", **headers):
        super().__init__(("127.0.0.1", 0), _Request)
        self.status, self.reply, self.headers = status, reply, headers
        self.answering = threading.Event()
        self.answering.set()

    @property
    def url(self):
        return f"http://{self.address}"

    def handle_error(self, request, client_address):
        pass  # the sender has stopped waiting

    def __exit__(self, *exception):
        self.answering.set()
        super().__exit__()


class _Request(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.received.append(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        self.server.answering.wait()
        self.send_response(self.server.status)
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.server.reply)

    do_GET = do_POST

    def log_message(self, *args):
        pass


class Mailbox(Serving, socketserver.TCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Smtp)


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                letter = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.received.append(email.message_from_bytes(letter, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")
