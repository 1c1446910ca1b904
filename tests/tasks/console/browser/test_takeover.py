import queue
import threading

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed

from tests.support.cast import jpeg
from tests.support.pages import NARROW, assert_accessible
from tests.support.server import eventually

UPRIGHT = {"image": jpeg((108, 240)), "width": 1080, "height": 2400}
SIDEWAYS = {"image": jpeg((240, 108)), "width": 2400, "height": 1080}
SECURE = UPRIGHT | {"image": None, "elements": [{"label": "<b>Unlock</b>", "bounds": [0, 1200, 540, 1440]}]}


class Glass:
    """Answers a phone's requests in the background: shows `screen`, and collects inputs."""

    def __init__(self, phone, screen=UPRIGHT):
        self.phone, self.screen, self._inputs = phone, screen, queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        try:
            while True:
                request = self.phone.next_request()
                if request["method"] == "input":
                    self._inputs.put(request["params"])
                self.phone.answer(request, result=self.screen if request["method"] == "screenshot" else {})
        except (ConnectionClosed, TimeoutError):
            pass

    def felt(self):
        return self._inputs.get(timeout=30)


def take_over(page):
    page.get_by_role("button", name="Take over").click()
    return page.locator("#live-screen img")


def point(picture, x, y):
    picture.scroll_into_view_if_needed()
    box = picture.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def near(**values):
    return pytest.approx(values, abs=0.01)


def test_a_reviewer_works_the_phone_and_history_keeps_only_that_it_happened(visit, server, team, ask):
    phone = ask("need_login", "Log in to the bank")
    glass, page = Glass(phone), visit(server, team.name, phone.page)
    picture = take_over(page)
    expect(picture).to_be_visible()
    page.mouse.click(*point(picture, 0.25, 0.75))
    assert glass.felt() == near(kind="tap", x=0.25, y=0.75)

    page.set_viewport_size(NARROW)
    glass.screen = SIDEWAYS
    eventually(lambda: (box := picture.bounding_box())["width"] / box["height"] == pytest.approx(2400 / 1080, 0.01))
    page.mouse.move(*point(picture, 0.9, 0.5))
    page.mouse.down()
    page.mouse.move(*point(picture, 0.1, 0.4))
    page.mouse.up()
    assert glass.felt() == near(kind="swipe", x=0.9, y=0.5, to_x=0.1, to_y=0.4)

    page.get_by_label("Text for the phone").fill("open sesame")
    for name in ("Type", "Back", "Home"):
        page.get_by_role("button", name=name, exact=True).click()
    assert [glass.felt() for _ in range(3)] == [
        {"kind": "text", "text": "open sesame"},
        {"kind": "key", "key": "back"},
        {"kind": "key", "key": "home"},
    ]

    glass.screen = SECURE
    expect(page.get_by_text("does not let this screen be captured")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="<b>Unlock</b>").press("Enter")
    assert glass.felt() == near(kind="tap", x=0.25, y=0.55)

    page.get_by_role("button", name="I did it on the phone").click()
    page.wait_for_url(f"/tasks/{phone.asked}/")
    expect(page.get_by_text(f"{team.name} took over the phone")).to_be_visible()
    assert "sesame" not in page.content() + server.log.read_text()
    kept = server.folder / "data" / "screenshots" / phone.asked
    assert [file.name for file in kept.iterdir()] == ["handoff.jpg"]
    eventually(lambda: not server.evaluate(f"result = PhoneRequest.objects.filter(device={phone.id!r}).count()"))


@pytest.mark.slow
def test_on_a_small_screen_keys_reach_the_phone_and_resuming_is_no_error(visit, server, team):
    phone = team.phone()
    phone.start(task := team.call.start(phone.id))
    phone.report("step", summary="Opened the shop", screenshot=jpeg())
    team.call("phone_task_pause", task_id=task)
    phone.assigned(lambda task: task["pause"])
    phone.report("paused")
    glass, page = Glass(phone), visit(server, team.name, f"/tasks/{task}/", viewport=NARROW)
    picture = take_over(page)
    expect(picture).to_be_in_viewport(ratio=1)
    picture.click(force=True)
    assert glass.felt()["kind"] == "tap"
    page.keyboard.type("7kq4mx")
    page.keyboard.press("Backspace")
    eventually(lambda: glass.felt() == {"kind": "text", "text": "7kq4m"})

    page.get_by_role("button", name="Hand back").click()
    expect(page.get_by_alt_text("as you left it")).to_have_js_property("naturalWidth", 108)
    expect(page.locator("#still")).to_be_hidden()
    eventually(lambda: server.evaluate(f"result = Device.objects.get(pk={phone.id!r}).controller is None"))
    expect(take_over(page)).to_be_visible()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#standing")).to_contain_text("Running")
    phone.send(type="report", task_id=task, seq=4, kind="step", summary="Paid", screenshot=jpeg())  # the glass reads
    expect(page.locator("#still")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.slow
def test_one_person_at_a_time_and_never_while_a_task_runs(visit, server, team, colleague):
    phone = team.phone()
    task = team.call.start(phone.id)
    phone.start(task)
    mine, theirs = (visit(server, name, f"/tasks/{task}/") for name in (team.name, colleague))
    expect(mine.get_by_role("button", name="Take over")).to_be_disabled()

    mine.get_by_role("button", name="Pause").click()
    phone.assigned(lambda task: task["pause"])
    phone.report("paused")
    Glass(phone)
    expect(take_over(mine)).to_be_visible()
    take_over(theirs)
    expect(theirs.get_by_role("alert")).to_contain_text(f"{team.name} is in control")

    mine.get_by_role("button", name="Hand back").click()
    eventually(lambda: server.evaluate(f"result = Device.objects.get(pk={phone.id!r}).controller is None"), 20)
    picture = take_over(theirs)
    expect(picture).to_be_visible()

    mine.get_by_role("button", name="Resume").click()
    expect(theirs.get_by_role("alert")).to_contain_text("A task is using the phone")
    expect(picture).to_be_hidden()


@pytest.mark.slow
def test_a_screen_that_is_no_picture_is_not_shown(visit, server, team, ask):
    phone = ask()
    Glass(phone, UPRIGHT | {"image": "PHN2Zz4="})
    page = visit(server, team.name, phone.page)
    take_over(page)
    expect(page.get_by_role("alert")).to_contain_text("is not a JPEG")


def test_keys_for_the_phone_never_become_shortcuts(visit, server, team, ask, colleague):
    phone = ask()
    glass, page = Glass(phone), visit(server, team.name, phone.page)
    expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
    expect(picture := take_over(page)).to_be_visible()
    picture.click(force=True)
    assert glass.felt()["kind"] == "tap"
    page.keyboard.press("Control+Enter")

    visit(server, colleague, phone.page).get_by_role("button", name="Decline").click()
    expect(page.locator("#live-screen")).to_be_hidden()
    page.keyboard.type("q?o")
    page.reload()
    page.keyboard.type("q?")
    expect(page.locator("#shortcuts")).to_be_hidden()
    assert (page.url, sent) == (server.url + phone.page, [])
    page.keyboard.press("Escape")
    page.keyboard.press("?")
    expect(page.locator("#shortcuts")).to_be_visible()
