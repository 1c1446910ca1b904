"""Sites on this machine, and a person's way with the browser phone."""

import asyncio
import itertools
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from devices.agent.screen.tree import whole_page

IN_A_BROWSER = [pytest.mark.slow, pytest.mark.any_size, pytest.mark.asyncio(loop_scope="module")]
HEAD = '<!doctype html><meta charset=utf-8><meta name=viewport content="{}"><body style="margin: 0">'


class Site(ThreadingHTTPServer):
    """`pages` maps a path to its HTML, or to a function that is given the request."""

    def __init__(self, host):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"{host}:{self.server_port}"
        self.pages, self.connections = {}, 0
        self._numbers = itertools.count()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def verify_request(self, *_):
        self.connections += 1
        return True

    def add(self, page, viewport="width=device-width, initial-scale=1"):
        path = f"/{next(self._numbers)}"
        self.pages[path] = page if callable(page) else HEAD.format(viewport) + page
        return f"http://{self.address}{path}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path.partition("?")[0], "Not here")
        page(self) if callable(page) else self.reply(page)

    do_POST = do_GET

    def reply(self, body="", status=200, **headers):
        self.send_response(status)
        for name, value in {"Content_Type": "text/html", **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


async def loaded(phone):
    async with asyncio.timeout(15):
        while (screen := (await phone.observe()).screen).loading:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return screen


def by_label(screen):
    """A control outranks the text that labels it."""
    return {element.label: element for element in sorted(screen.elements, key=lambda each: each.is_control)}


async def in_view(phone):
    return by_label(await loaded(phone))


async def on_page(phone):
    return by_label(whole_page(await loaded(phone)))


async def tap(phone, label):
    await phone.tap(*(await in_view(phone))[label].bounds.centre)


async def comes_to_show(phone, label):
    async with asyncio.timeout(15):
        while label not in (shown := await in_view(phone)):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return shown
