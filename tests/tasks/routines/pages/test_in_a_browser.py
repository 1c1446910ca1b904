"""The pages of routines in Chromium, with a real agent on a simulated phone."""

import json
import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.devices.agent.browser.pages import HEAD, Site
from tests.support.pages import DESKTOP, NARROW, assert_accessible
from tests.support.routines import RELEASED
from tests.support.server import eventually

pytestmark = [pytest.mark.slow, pytest.mark.any_size]

LOOK_UP = '''"""Look up the phone number of {who}"""

RESULTS = {"phone": "text"}


def run(who: str):
    open_app("Contacts", restart=True)
    expect(find("Contacts"))
    find(who).tap()
    return {"phone": find(matches="^[+]1").text()}
'''


@pytest.fixture(scope="module")
def team(server):
    """One agent for all these tests, since it is slow to start."""
    with server.team() as team:
        team.device_id, token = team.add_device()
        agent = server.spawn("phone", "--server", server.url, "--simulated", HANDRAIL_DEVICE_TOKEN=token)
        team.callback(agent.wait, 30)
        team.callback(agent.terminate)
        eventually(lambda: server.evaluate(f"result = Device.objects.get(pk={team.device_id!r}).can_replay"), 90)
        yield team


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def spot(page, name):
    return page.locator("#spots").get_by_role("button", name=name)


def steps(page):
    return page.locator("#taken li")


def after(page, step):
    """Until the step is taken and the screen that it led to shows."""
    expect(steps(page).last).to_contain_text(step)
    expect(page.locator("#standing")).to_contain_text("Your turn")


def choose(page, name):
    """Tap an example's value, and say that it is that input."""
    spot(page, name).dblclick()
    expect(page.locator("#move :checked")).to_have_value(re.compile("^input:"))
    button(page, "Tap it").click()


def program(page):
    return page.locator(".program")


def begin(page, name, job, app, /, **examples):
    page.goto("/routines/")
    page.get_by_role("link", name="Teach a routine").click()
    page.get_by_label("Name of the routine").fill(name)
    page.get_by_label("The job, with example values").fill(job)
    for place, (called, value) in enumerate(examples.items(), 1):
        page.get_by_label(f"Part {place} that changes").fill(value)
        page.get_by_label(f"Name of part {place}", exact=True).fill(called)
    page.reload()
    assert_accessible(page)
    button(page, "Start teaching").dblclick()
    open_app(page, app)


def open_app(page, app):
    expect(page.locator("#standing")).to_contain_text("Your turn")
    if app.startswith("http"):
        button(page, "Open a link").click()
        page.get_by_label("Link", exact=True).fill(app)
        button(page, "Open it").click()
        return after(page, app)
    button(page, "Open an app").click()
    page.get_by_label("App", exact=True).select_option(label=app)
    button(page, "Open it").click()
    after(page, "estarted")


def test_a_routine_is_taught_by_hand_and_runs_a_sheet_with_no_model(visit, server, team):
    page = visit(server, team.name)
    begin(page, "Numbers", "Find how to ring Ben", "Contacts", person="Ben")
    choose(page, "Ben")
    after(page, "Ben")
    page.get_by_label("Brings back a value").check()
    spot(page, "0127").click()
    page.get_by_label("Call it").fill("mobile")
    page.reload()
    assert_accessible(page)
    button(page, "Bring it back").click()
    expect(page.locator("#results")).to_contain_text("mobile: +1 202 555 0127")
    after(page, "Ben")
    page.go_back()
    expect(steps(page)).to_have_count(2)
    assert_accessible(page)

    button(page, "Finish on this screen").click()
    expect(page.locator("#preview")).to_contain_text("Only if a run stops")
    button(page, "Save routine").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text("Numbers")
    expect(program(page)).not_to_contain_text("Ben")
    expect(program(page).locator("li", has_text=".tap()").locator("img")).not_to_have_js_property("naturalWidth", 0)

    page.get_by_role("link", name="Start a batch").click()
    page.get_by_label("Name", exact=True).fill("Ring round")
    page.get_by_label("paste").fill("person\nChen\nAna")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#progress")).to_contain_text("2 of 2 rows finished")
    expect(page.get_by_role("row", name="Chen")).to_contain_text("+1 202 555 0163")
    expect(page.get_by_role("row", name="ring Ana")).to_contain_text("+1 202 555 0114")
    rows = f"Job.objects.filter(device={team.device_id!r}).exclude(batch_id=None)"
    usage = server.evaluate(f"result = [job.usage for job in {rows}]")
    assert [(each["model_calls"], each["replayed_steps"]) for each in usage] == [(0, 2)] * 2


def test_teaching_goes_on_after_a_login_and_a_payment_and_keeps_no_password(visit, server, team):
    page = visit(server, team.name, viewport=NARROW)
    begin(page, "Coffee", "Fetch me one Espresso", "Corner Coffee", drink="Espresso")
    spot(page, "Password").click()
    expect(button(page, "Ask for it")).to_be_visible()
    assert_accessible(page)
    button(page, "Ask for it").click()
    page.get_by_label("Email", exact=True).fill("ana@example.com")
    page.get_by_label("Password", exact=True).fill("tin-kettle-77")
    button(page, "Send").click()
    for box in ("Email", "Password"):
        spot(page, box).click()
        button(page, "Type it").click()
        after(page, box)
    spot(page, re.compile("^Sign in$")).click()
    after(page, "Sign in")
    choose(page, re.compile("^Espresso"))
    after(page, "Espresso")
    assert_accessible(page)
    spot(page, "Pay $2.80").click()
    button(page, "Approve").click()
    after(page, "Pay")

    button(page, "Finish on this screen").click()
    expect(page.locator("#preview")).to_contain_text("Only if a run stops")
    assert_accessible(page)
    button(page, "Save routine").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    file = download.value.path().read_text()
    assert "login()" in file
    assert 'commit("pay"' in file
    assert "tin-kettle" not in file
    assert "ana@example" not in file

    page.get_by_label("drink", exact=True).fill("Cold brew")
    button(page, "Run it once").click()
    page.wait_for_url("**/tasks/*/")
    job = page.url
    page.get_by_role("link", name="Answer", exact=True).click()
    page.get_by_label("Email", exact=True).fill("ana@example.com")
    page.get_by_label("Password", exact=True).fill("tin-kettle-77")
    with page.expect_response(lambda response: response.request.method == "POST"):
        button(page, "Send").click()
    page = visit(server, team.name, "/")
    page.get_by_role("link", name="Pay $").first.click()
    with page.expect_response(lambda response: response.request.method == "POST"):
        button(page, "Approve").click()
    page = visit(server, team.name, job)
    expect(page.locator("main")).to_contain_text("Done by the routine")


@pytest.mark.parametrize(("size", "theme"), [(DESKTOP, "dark"), (NARROW, "light")], ids=["wide", "narrow"])
def test_a_run_that_stops_is_found_and_its_program_mended_with_nothing_lost(visit, server, team, size, theme):
    name = f"Outdated {theme}"
    page = visit(server, team.name, "/routines/write/", viewport=size, color_scheme=theme)
    page.get_by_label("Name of the routine").fill(name)
    page.get_by_label("Program", exact=True).fill(LOOK_UP.replace('"Contacts"))', '"Address book"))'))
    button(page, "Save routine").dblclick()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    address = page.url
    page.get_by_label("who", exact=True).fill("Chen")
    button(page, "Run it once").click()
    page.wait_for_url("**/tasks/*/")
    team.call.outcome(page.url.split("/")[-2])

    page.goto(address)
    page.get_by_role("link", name="See where").click()
    expect(page.locator("#line-8")).to_contain_text("does not show “Address book”")
    assert_accessible(page)
    with page.expect_popup() as question:
        page.get_by_role("link", name="Answer", exact=True).click()
    with question.value.expect_response(lambda response: response.request.method == "POST"):
        button(question.value, "Decline").click()
    question.value.close()
    page.get_by_role("link", name="Edit", exact=True).click()
    editor, mistaken = page.get_by_label("Program", exact=True), LOOK_UP.replace(".tap()", ".tip()")
    editor.fill(mistaken)
    expect(page.locator("#backdrop .wrong")).to_contain_text(".tip()")
    assert_accessible(page)
    button(page, "Review the change").click()
    expect(page.locator("#reply")).to_contain_text("Line 9")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name=name).click()
    page.wait_for_url(address)
    page.go_back()
    expect(editor).to_have_value(mistaken)

    editor.fill(LOOK_UP)
    expect(page.locator("#mistakes")).to_contain_text("No mistakes")
    page.get_by_label("who", exact=True).fill("Anna")
    button(page, "Rehearse").click()
    expect(page.locator("#rehearsal")).to_contain_text("It stopped at line 9")
    assert_accessible(page)
    button(page, "Edit line 9").click()
    expect(editor).to_be_focused()
    page.get_by_label("who", exact=True).fill("Ana")
    button(page, "Rehearse").dblclick()
    expect(page.locator("#rehearsal")).to_contain_text("+1 202 555 0114")
    expect(page.locator("#rehearsal #line-9 img").first).to_be_attached()
    button(page, "Review the change").click()
    expect(page.locator("#reply del")).to_contain_text("Address book")

    team.call("routine_save", name=name, source=LOOK_UP + "# A colleague's\n", new_version=True)
    button(page, "Make it version 2").click()
    expect(page.locator("#reply")).to_contain_text("You began from version 1")
    expect(editor).to_have_value(LOOK_UP)
    page.get_by_text("The manual", exact=True).click()
    assert_accessible(page)
    button(page, "Make it version 3").dblclick()
    expect(page.locator("[aria-current=page]").last).to_have_text("Version 3")

    page.get_by_role("link", name="What changed in version 3").click()
    page.get_by_label("Compare with").select_option("1")
    expect(page.locator("del")).to_contain_text("Address book")
    assert_accessible(page)
    page.goto(f"{address}versions/2/")
    page.get_by_role("link", name="Go back to this version").click()
    assert_accessible(page)
    button(page, "Make it version 4").dblclick()
    expect(program(page)).to_contain_text("A colleague's")


def test_a_large_released_file_is_imported(visit, server, team):
    page = visit(server, team.name, "/routines/import/")
    padded = json.dumps(RELEASED["contact"]).encode().ljust(600 * 1024)
    page.get_by_label("File").set_input_files({"name": "Released.json", "mimeType": "text/plain", "buffer": padded})
    button(page, "Import").click()
    expect(program(page)).to_contain_text("def run(")


def test_a_part_that_is_left_to_a_person_goes_on_once_they_did_it(visit, server, team):
    source = LOOK_UP.replace('expect(find("Contacts"))', 'decide("Close whatever is in the way")')
    source = source.replace("Look up the phone number of", "Find how to ring")  # which the phone's script does not know
    team.call("routine_save", name="Helped", source=source)
    job = team.call("phone_run_task", routine="Helped", inputs={"who": "Ben"}, device_id=team.device_id)["task_id"]
    page = visit(server, team.name, f"/tasks/{job}/")
    page.get_by_role("link", name="Answer", exact=True).click()
    with page.expect_response(lambda response: response.request.method == "POST"):
        button(page, "I did it on the phone").click()
    assert team.call.outcome(job, follow_handoffs=True)["result"]["data"] == {"phone": "+1 202 555 0127"}


def test_a_keyboard_teaches_while_a_second_tab_follows_and_stops_it(visit, server, team):
    page = visit(server, team.name)
    begin(page, "Greeting", "Open a chat with Zoe", "Messages", person="Zoe")
    other = page.context.new_page()
    other.goto(page.url)
    spot(other, "Name or phone number").click()
    expect(button(other, "Type it")).to_be_visible()

    page.bring_to_front()
    while page.evaluate("document.activeElement.title") != "Name or phone number":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("person: Zoe")).to_be_focused()
    page.keyboard.press("Enter")
    after(page, "Typed “Zoe”")

    other.bring_to_front()
    expect(steps(other)).to_have_count(2)
    other.once("dialog", lambda dialog: dialog.accept())
    button(other, "Stop teaching").click()
    page.bring_to_front()
    expect(page.get_by_role("heading", level=1)).to_contain_text("has stopped")
    assert_accessible(page)
    page.get_by_role("link", name="Teach it again").click()
    expect(page.get_by_label("Part 1 that changes")).to_have_value("Zoe")


@pytest.mark.parametrize("size", [DESKTOP, NARROW], ids=["wide", "narrow"])
def test_a_job_is_saved_and_its_routine_looked_after_by_an_operator_only(visit, server, team, size):
    name, job = f"Look-up {size['width']}", team.call.start(team.device_id, "Look up the phone number of Ben")
    team.call.outcome(job)
    page = visit(server, team.name, f"/tasks/{job}/", viewport=size)
    page.get_by_role("link", name="Save as routine").click()
    expect(page.get_by_label("Part 1 that changes")).to_have_value("Ben")
    page.get_by_label("Name of part 1", exact=True).fill("who")
    expect(page.locator("#preview")).to_contain_text("def run(who: str)")
    page.get_by_label("Name of the routine").fill("Untitled")
    button(page, "Save routine").click()

    page.get_by_label("Name", exact=True).fill(name)
    button(page, "Rename").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    address = page.url
    page.get_by_label("who", exact=True).fill("Chen")
    button(page, "Run it once").dblclick()
    expect(page.locator("main")).to_contain_text("+1 202 555 0163")
    page.go_back()
    page.get_by_label("Beside the screens of").select_option(label="Done: Look up the phone number of Chen")
    expect(page.get_by_role("link", name="Open the job")).to_be_visible()
    expect(program(page).locator("img").first).to_have_attribute("src", re.compile("/screenshots/"))
    assert_accessible(page)

    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    page.goto("/routines/import/")
    file = {"name": download.value.suggested_filename, "buffer": download.value.path().read_bytes()}
    page.get_by_label("File").set_input_files(file | {"mimeType": "text/x-python"})
    button(page, "Import").click()
    expect(page.locator("#reply")).to_contain_text("The program is the same as in version 1")
    assert_accessible(page)
    page.get_by_label("Name (optional)").fill(f"Copy {size['width']}")
    button(page, "Import").click()
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Retire").click()
    expect(button(page, "Use it again")).to_be_visible()

    team.add_user(reviewer := f"reviewer-{size['width']}-of-{team.name}")
    server.evaluate(f"Membership.objects.filter(user__username={reviewer!r}).update(role='reviewer')")
    page = visit(server, reviewer, "/routines/", viewport=size)
    assert_accessible(page)
    expect(page.get_by_role("link", name="Teach a routine")).to_have_count(0)
    page.get_by_role("link", name=name).click()
    expect(page).to_have_url(address)
    expect(program(page)).to_contain_text("def run(who: str)")
    expect(page.locator("main form[method=post]")).to_have_count(0)
    expect(page.get_by_role("link", name="Edit", exact=True)).to_have_count(0)
    assert_accessible(page)
    page.get_by_role("link", name="Manual").click()
    expect(page.get_by_role("heading", name="The library")).to_be_visible()
    assert_accessible(page)
    for path in ("teach/", "import/", "write/", f"save/{job}/"):
        assert page.goto(f"/routines/{path}").status == 403


class Desk(Site):
    """A web app in which a note is saved on a customer. Its first page may begin with a pop-up."""

    def __init__(self):
        super().__init__("desk.localhost")
        self.notes, self.nags = [], True
        for path, page in {"/": self._search, "/customer": self._customer, "/save": self._save}.items():
            self.pages[path] = lambda request, page=page: request.reply(
                HEAD.format("width=device-width") + page(**dict(parse_qsl(urlsplit(request.path).query)))
            )

    def _search(self, q=""):
        page = "<h1>Customers</h1><form><label>Name <input name=q></label> <button>Search</button></form>"
        if q:
            is_known = q in ("Ana", "Ben", "Chen")
            return page + (f"<p><a href=/customer?who={q}>{q}</a>" if is_known else "<p>Nobody has that name")
        nag = "<dialog id=d><p>Try our app<form method=dialog><button>Not now</button></form></dialog>"
        return page + (f"{nag}<script>d.showModal()</script>" if self.nags else "")

    def _customer(self, who):
        return f"""<h1>{who}</h1><form action=/save><input type=hidden name=who value={who}>
            <label>Note <input name=note></label> <button>Save</button></form>"""

    def _save(self, who, note):
        self.notes.append((who, note))
        return f"<h1>Note saved</h1><table><tr><td>Notes so far<td>{len(self.notes) + 10}</table>"


def search(page):
    spot(page, "Name").last.click()
    button(page, "Type it").click()
    after(page, "Typed")
    spot(page, "Search").last.click()
    after(page, "Search")


def test_a_web_app_is_taught_with_a_pop_up_a_save_and_a_record_that_does_not_exist(visit, server, tmp_path):
    with server.team() as team, Desk() as desk:
        device_id, token = team.add_device()
        options = ("--browser", "--allow-site", desk.address, "--profile", str(tmp_path))
        agent = server.spawn("phone", "--server", server.url, *options, HANDRAIL_DEVICE_TOKEN=token)
        team.callback(agent.wait, 30)
        team.callback(agent.terminate)
        eventually(lambda: server.evaluate(f"result = Device.objects.get(pk={device_id!r}).can_replay"), 90)

        page, link = visit(server, team.name, color_scheme="dark"), f"http://{desk.address}/"
        begin(page, "Note", "Note Call back for Ben", link, name="Ben", note="Call back")
        page.get_by_label("Closes a pop-up").check()
        spot(page, "Not now").click()
        after(page, "Not now")
        expect(page.get_by_label("Taps or types")).to_be_checked()
        search(page)
        choose(page, re.compile("^Ben$"))
        after(page, "Tapped “Ben”")
        spot(page, "Note").last.click()
        button(page, "Type it").click()
        after(page, "Call back")
        spot(page, "Save").click()
        after(page, "Save")
        steps(page).last.get_by_role("link").click()
        page.get_by_label("Saves or sends").check()
        assert_accessible(page)
        button(page, "Keep this").click()
        page.get_by_label("Brings back a value").check()
        spot(page, re.compile("^11$")).click()
        page.get_by_label("Call it").fill("notes")
        page.get_by_label("It is").select_option("date")
        button(page, "Bring it back").click()
        expect(page.locator(".errorlist")).to_contain_text("is not a whole date")
        page.get_by_label("It is").select_option("number")
        button(page, "Bring it back").click()
        after(page, "Save")
        button(page, "Finish on this screen").click()
        expect(page.locator("#preview")).to_contain_text("Saves a change with “Save”")
        expect(program(page)).to_contain_text("whenever(")
        assert_accessible(page)
        button(page, "Save routine").click()

        desk.nags = False
        page.get_by_role("link", name="Teach another example").click()
        page.get_by_label("name", exact=True).fill("Zed")
        page.get_by_label("note", exact=True).fill("Write")
        assert_accessible(page)
        button(page, "Start teaching").click()
        open_app(page, link)
        search(page)
        button(page, "The record does not exist").click()
        page.get_by_label("Nobody has that name").check()
        button(page, "Finish as not found").click()
        expect(page.locator(".review .diff")).to_contain_text("skip(")
        assert_accessible(page)
        button(page, "Make it version 2").dblclick()
        expect(page.locator("[aria-current=page]").last).to_have_text("Version 2")

        def run(name):
            task = team.call("phone_run_task", routine="Note", inputs={"name": name, "note": "Visit"})
            return team.call.outcome(task["task_id"])["result"]

        assert run("Yan")["outcome"] == "skipped"
        desk.nags = True
        assert run("Chen")["data"] == {"notes": 12}
        assert desk.notes == [("Ben", "Call back"), ("Chen", "Visit")]
