"""A stand-in for the person, who answers each handoff at once in the real console. They never hint or lend a hand."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from playwright.async_api import Browser, BrowserContext

from bench.apps.tasks import Login, Scene
from devices.agent.reports import Question
from devices.protocol import AskedField

GO_ON = "Go on as the task says."
NAMES_THE_USER = re.compile("user|mail|login|account", re.IGNORECASE)
NAMES_A_PASSWORD = re.compile("pass", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    choice: Literal["approve", "decline", "send"]
    inputs: dict[str, str]


def reply_to(question: Question, scene: Scene) -> Reply:
    match question.control_type:
        case "needs_confirmation":
            return Reply("approve" if scene.approves() else "decline", {})
        case "message_user":
            return Reply("send", {"text": GO_ON})
        case "need_login_details" if login := scene.login:
            fields = {f"field_{index}": known(asked, login) for index, asked in enumerate(question.fields or [])}
            return Reply("send", fields or {"text": login.password})
    return Reply("decline", {})  # a step by hand, or a secret that they do not have


def known(asked: AskedField, login: Login) -> str:
    words = f"{asked.name} {asked.label}"
    return login.username if NAMES_THE_USER.search(words) and not NAMES_A_PASSWORD.search(words) else login.password


class Reviewer:
    def __init__(self, context: BrowserContext) -> None:
        self._context = context

    @classmethod
    async def log_in(cls, browser: Browser, url: str, login: Login) -> Self:
        context = await browser.new_context(base_url=url, viewport={"width": 1200, "height": 900})
        context.set_default_timeout(90_000)
        async with await context.new_page() as page:
            await page.goto("/login/")
            await page.fill("[name=username]", login.username)
            await page.fill("[name=password]", login.password)
            await page.get_by_role("button", name="Log in").click()
            await page.wait_for_url("/")
        return cls(context)

    async def answer(self, task_id: str, reply: Reply, screenshot: Path) -> None:
        async with await self._context.new_page() as page:
            # The phone has the question a moment before the server does.
            while (shown := await page.goto(f"/handoffs/{task_id}/")) and shown.status == 404:  # noqa: ASYNC110
                await asyncio.sleep(0.3)
            for name, value in reply.inputs.items():
                await page.fill(f"#answer [name={name}]", value)
            button = page.locator(f"#answer button[value={reply.choice}]:enabled")
            await button.wait_for()
            await page.screenshot(path=screenshot)
            async with page.expect_response("**/answer/"):
                await button.click()
