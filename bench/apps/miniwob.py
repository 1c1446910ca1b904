"""MiniWoB++, from the installed `miniwob` package. A seed fixes a task, and the page's own reward judges it."""

import base64
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler
from importlib.metadata import distribution
from pathlib import Path

from PIL import ImageFont

from bench.apps.phones import begin_at, phone_for
from bench.apps.tasks import Login, Scene, Task, Verdict
from bench.loopback import listening
from devices.agent.drivers.browser import BrowserPhone

DEFAULT_TASKS = Path(__file__).with_name("miniwob_tasks.txt").read_text().split()
# The full reward is 1. Tasks that score nearness, to an angle or a colour, all but never give it.
PASS_MARK = 0.95


class Episode(Scene):
    def __init__(self, phone: BrowserPhone) -> None:
        self.phone = phone
        self._rewards: list[float] = []

    async def begin(self, url: str, seed: int) -> None:
        browser = await self.phone.browser()
        await browser.expose_function("reportReward", lambda reward: self._rewards.append(reward))
        await browser.add_init_script(_script())
        await begin_at(self.phone, url)
        said = await self.phone.page.evaluate("beginEpisode", seed)
        self.goal = said if isinstance(said, str) else said["utterance"]
        quoted = dict(re.findall(r'\b(username|password) "(.*?)"', self.goal))
        if "password" in quoted:
            self.login = Login(quoted.get("username", ""), quoted["password"])

    def judge(self) -> Verdict:
        reward = next(iter(self._rewards), None)
        passed = reward is not None and reward >= PASS_MARK
        return Verdict(passed, {"reward": reward})


def has_task(name: str) -> bool:
    return (_pages() / "miniwob" / f"{name}.html").is_file()


@asynccontextmanager
async def set_up(task: Task) -> AsyncIterator[Scene]:
    with listening(partial(_Files, directory=str(_pages()))) as port:
        origin = f"http://miniwob.localhost:{port}"
        async with phone_for(origin) as phone:
            episode = Episode(phone)
            await episode.begin(f"{origin}/miniwob/{task.name}.html", task.seed)
            yield episode


def _script() -> str:
    """With Pillow's own font, so that a page is laid out alike whatever fonts the machine has."""
    font = ImageFont.load_default(10)
    assert isinstance(font, ImageFont.FreeTypeFont)
    data = base64.b64encode(font.font_bytes).decode()
    return f"const FONT = '{data}';\n{Path(__file__).with_suffix('.js').read_text()}"


def _pages() -> Path:
    return Path(str(distribution("miniwob").locate_file("miniwob/html")))


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *words: object) -> None:
        pass
