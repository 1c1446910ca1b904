"""One port in front of all the apps, each under its own host name. It applies the hard conditions to what passes."""

import contextlib
import json
from collections.abc import Collection, Mapping
from http.client import HTTPConnection
from pathlib import Path, PurePosixPath
from time import sleep
from urllib.parse import urlsplit

from bench.loopback import Quiet, listening

CONDITIONS = ("flings", "delays", "screen", "popups")
DELAY_S = 3
FILES = {".css", ".gif", ".ico", ".jpg", ".js", ".json", ".png", ".svg", ".ttf", ".woff", ".woff2"}
SCRIPT_PATH = "/hard-conditions.js"
OWN_SITE_ONLY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"  # no page calls the internet
NOT_PASSED_ON = {"connection", "content-length", "keep-alive", "transfer-encoding"}


def front(ports: Mapping[str, int], conditions: Collection[str]) -> contextlib.AbstractContextManager[int]:
    """Serve each host of `ports` from its port. Gives the one port of them all."""
    in_page = {name: name in conditions for name in ("flings", "popups")}
    script = f"{Path(__file__).with_name('conditions.js').read_text()}makeHard({json.dumps(in_page)});"

    class Front(Quiet):
        def forward(self) -> None:
            host, path = self.headers["Host"].partition(":")[0], urlsplit(self.path).path
            if path == SCRIPT_PATH:
                return self.reply(200, [("Content-Type", "text/javascript")], script.encode())
            passed = {name: value for name, value in self.headers.items() if name.lower() not in NOT_PASSED_ON}
            if "text/html" in self.headers.get("Accept", ""):
                passed["Accept-Encoding"] = "identity"  # so that the script can be added
            with contextlib.closing(HTTPConnection("127.0.0.1", ports[host])) as app:
                app.request(self.command, self.path, self.body() or None, passed)
                answer = app.getresponse()
                body = answer.read()
            headers = [(name, value) for name, value in answer.getheaders() if name.lower() not in NOT_PASSED_ON]
            headers.append(("Content-Security-Policy", OWN_SITE_ONLY))
            if PurePosixPath(path).suffix in FILES:
                headers = [(name, value) for name, value in headers if name.lower() != "cache-control"]
                headers.append(("Cache-Control", "max-age=86400"))  # as a web server would, and it saves CPU
            elif "delays" in conditions and answer.status not in (301, 302, 303):
                sleep(DELAY_S)
            if any(in_page.values()) and answer.headers.get_content_type() == "text/html":
                body = body.replace(b"</head>", f'<script src="{SCRIPT_PATH}"></script></head>'.encode(), 1)
            self.reply(answer.status, headers, body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    return listening(Front)
