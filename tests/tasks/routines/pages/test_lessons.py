"""Teaching by hand, against a phone that sends the frames that it is told to."""

from unittest.mock import Mock

import pytest

from devices.agent.actions import parse_action
from devices.routines.recordings import Marks
from tasks import lifecycle
from tasks.lifecycle import Answer
from tasks.models import Lesson, Task
from tasks.routines.pages.lessons import BUTTONS
from tests.support.cast import Phone, fresh, jpeg
from tests.support.routines import taught

MARKUP = "<img src=x id=planted>"
ROW, BOX, PASSWORD, PICTURE, ANA, NOBODY = "1", "2", "3", "4", "5", "6"
ELEMENTS = [
    {"number": 1, "role": "button", "label": MARKUP, "texts": ["Ana", "555 0114"]},
    {"number": 2, "role": "field", "label": "Email"},
    {"number": 3, "role": "field", "label": "Password", "password": True, "value": "••••"},
    {"number": 4, "role": "button"},
    {"number": 5, "role": "button", "label": "Ana · Sales", "texts": ["Ana", "Sales"]},
    {"number": 6, "role": "text", "label": "Nobody found", "texts": ["Nobody found"]},
]
JOB = {"name": "Look up", "prompt": "Look up Ana", "example_0": "Ana", "input_0": "Customer"}


class Teaching:
    def __init__(self, console, phone, job=JOB, page="/routines/teach/"):
        self.console, self.phone = console, phone
        self.url = console.post(page, job | {"device": phone.id}).url
        phone.start()
        self.show(1)

    def step(self, action="tap"):
        """The phone takes the step, and shows its next screen."""
        self.phone.step(action=action)
        self.show(self.turn + 1)

    @property
    def marks(self):
        return Lesson.objects.get(pk=self.url.split("/")[-2]).marks

    def show(self, number, elements=ELEMENTS, **screen):
        self.turn = number
        elements = [element | {"bounds": [0, 0, 36, 10]} for element in elements]
        screen |= {"app": "x.shop", "width": 36, "height": 80, "elements": elements, "apps": {"x.shop": "Shop"}}
        self.phone.report("turn", number=number, briefing="…", screenshot=jpeg(), screen=screen)
        self.at = f"{self.phone.task.task_id}.{number}"

    def click(self, console=None, **given):
        return (console or self.console).post(f"{self.url}click/", {"at": self.at} | given, headers={"HX-Request": "1"})

    def form(self, **clicked):
        return self.click(**clicked)["HX-Redirect"]

    @property
    def action(self):
        """As the agent reads it."""
        if given := self.phone.task.action:
            action = parse_action(given.action)
            return {"name": action.name, **action.arguments}


@pytest.fixture
def teaching(console, phone):
    return Teaching(console, phone)


def test_a_click_is_a_tap_on_the_screen_that_showed_and_on_no_later_one(teaching, console):
    page = console.get(teaching.url).text
    assert "planted" in page
    assert MARKUP not in page
    first = teaching.at
    teaching.click(element=ROW)
    assert teaching.action == {"name": "tap", "element": 1}

    teaching.show(2)
    assert "already had its step" in teaching.click(element=ROW, at=first).text
    assert teaching.action is None


def test_a_tap_can_be_made_to_ask_first(teaching):
    teaching.click(element=ROW, mode="ask")
    assert teaching.action == {"name": "tap", "element": 1, "effect": "other"}


def test_the_agent_knows_each_buttons_action(teaching):
    for turn, button in enumerate(BUTTONS, 2):
        teaching.click(button=button)
        assert teaching.action == BUTTONS[button]
        teaching.show(turn)


def test_a_question_leads_away_and_back_and_its_old_page_acts_on_nothing(teaching, console, phone, reviewer):
    asking, old_turn = phone.task.task_id, teaching.at
    phone.ask()
    assert console.get(teaching.url).url.startswith(f"/handoffs/{asking}/?next=%2Froutines%2Fteach%2F")
    lifecycle.answer_handoff(reviewer, asking, Answer(approved=True))
    phone.start()
    teaching.show(1)

    assert "already had its step" in teaching.click(element=ROW, at=old_turn).text
    assert teaching.action is None
    teaching.click(button="back")
    assert teaching.action == {"name": "press", "key": "back"}


@pytest.mark.parametrize(
    ("given", "typed"),
    [({"what": "input:customer", "text": "x"}, "Ana"), ({"what": "text", "text": "Hello\r\nAna "}, "Hello\nAna ")],
)
def test_a_box_takes_an_inputs_value_or_other_text(teaching, console, given, typed):
    console.post(teaching.form(element=BOX), given)
    assert teaching.action == {"name": "type", "element": 2, "text": typed}


def test_a_password_box_asks_for_a_login_and_never_takes_text(teaching, console):
    console.post(teaching.form(element=PASSWORD), {"wanted": ["password"]})
    assert teaching.action["fields"] == [{"name": "password", "label": "Password"}]

    teaching.show(2, secrets={"password": "Password"})
    form = teaching.form(element=PASSWORD)
    console.post(form, {"what": "text", "text": "hunter2"})
    assert teaching.action is None
    console.post(form, {"what": "secret:password"})
    assert teaching.action == {"name": "type", "element": 3, "secret": "password"}


def test_a_box_can_be_only_tapped_and_a_refusal_of_that_is_told(teaching, console, monkeypatch):
    form = teaching.form(element=BOX)
    with monkeypatch.context() as patch:
        patch.setattr(lifecycle, "act_on_turn", Mock(side_effect=lifecycle.BadInput("The phone is paused.")))
        assert "The phone is paused." in console.post(form, {"only_tap": ""}, follow=True).text

    console.post(form, {"only_tap": ""})
    assert teaching.action == {"name": "tap", "element": 2}


def test_a_form_from_an_earlier_screen_does_nothing(teaching, console):
    form = teaching.form(element=BOX)
    teaching.click(button="look")
    teaching.show(2)

    assert console.get(form).url == teaching.url
    assert "already had its step" in console.post(form, {"what": "input:customer"}, follow=True).text
    assert teaching.action is None


def test_the_values_pointed_at_are_the_result(teaching, console):
    assert "no text" in teaching.click(element=PICTURE, mode="result").text
    assert "no text" in teaching.click(element=PASSWORD, mode="result").text
    for turn, (name, place) in enumerate([("who", 0), ("phone", 1)], 2):
        console.post(teaching.form(element=ROW, mode="result"), {"value": place, "name": name, "kind": "text"})
        assert teaching.action == {"name": "read", "element": 1}
        teaching.show(turn)
    twice = console.post(teaching.form(element=ROW, mode="result"), {"value": 0, "name": "Phone", "kind": "text"})
    assert "named twice" in twice.text
    console.post(f"{teaching.url}drop-result/", {"name": "who"})

    assert "nothing to learn" in teaching.click(button="finish").text
    teaching.phone.step()
    teaching.click(button="finish")
    assert teaching.action["data"] == {"phone": "555 0114"}


def test_what_the_teacher_said_of_each_step_is_kept(teaching, console):
    console.post(teaching.form(element=BOX), {"what": "input:customer"})
    teaching.step("type")
    teaching.click(element=PICTURE, mode="pop_up")
    teaching.step()
    console.post(teaching.form(element=PICTURE, mode="choose"), {"what": "input:customer"})
    teaching.step()
    teaching.click(element=ROW)
    teaching.step()
    teaching.click(element=ROW, mode="saves")
    assert teaching.action == {"name": "tap", "element": 1}
    teaching.step()

    assert teaching.marks == Marks({0: "customer", 2: "customer"}, frozenset({1}), frozenset({4}))
    page = console.get(teaching.url).text
    assert all(f"{words}</span>" in page for words in ("Types the customer", "Chooses the customer", "Closes a pop-up"))


@pytest.mark.parametrize(("answer", "inputs"), [("input:customer", {0: "customer"}), ("same", {})])
def test_a_tap_on_an_examples_value_asks_whether_it_is_that_input(teaching, console, answer, inputs):
    form = teaching.form(element=ANA)
    assert teaching.action is None
    assert console.get(form).context["form"]["what"].value() == "input:customer"

    console.post(form, {"what": answer})
    assert teaching.action == {"name": "tap", "element": 5}
    assert teaching.marks.inputs == inputs


def test_what_was_said_of_a_click_that_took_no_step_is_not_said_of_the_next(teaching):
    teaching.click(element=ROW, mode="saves")
    teaching.show(2, notice="Your last action was not carried out.")
    teaching.click(button="back")
    teaching.step("press")
    assert teaching.marks == Marks()


def test_only_the_teacher_corrects_what_a_step_is_for(teaching, console, colleagues_console):
    teaching.click(element=ROW, mode="pop_up")
    teaching.step()
    page = f"{teaching.url}meaning/0/"
    assert colleagues_console.post(page, {"meaning": "saves"}).status_code == 404
    assert console.post(page, {"meaning": "input:nobody"}).context["form"].errors
    assert console.post(f"{teaching.url}meaning/1/", {"meaning": "saves"}).status_code == 404
    assert teaching.marks == Marks(pop_ups=frozenset({0}))

    console.post(page, {"meaning": "saves"})
    assert teaching.marks == Marks(commits=frozenset({0}))


def test_a_date_is_typed_as_its_box_wants_it_and_is_still_that_input(console, phone):
    job = {"name": "Book", "prompt": "Book 2026-12-18", "example_0": "2026-12-18", "input_0": "day"}
    teaching = Teaching(console, phone, job)
    form = teaching.form(element=BOX)
    assert "not the same date" in console.post(form, {"what": "input:day", "spelling": "12/19/2026"}).text
    assert teaching.action is None

    console.post(form, {"what": "input:day", "spelling": "12/18/2026"})
    assert teaching.action["text"] == "12/18/2026"
    assert teaching.marks.inputs == {0: "day"}


@pytest.mark.parametrize(
    ("texts", "kind", "refusal"),
    [
        (["+1 202 555 0114"], "number", "is not just a number"),
        (["$12.00 overdrawn"], "number", "is not just a number"),
        (["1,234"], "number", "decimals or for thousands"),
        (["1,234", "12.50"], "number", None),
        (["12,50 €", "1.5"], "number", None),
        (["Tomorrow"], "date", "is not a whole date"),
        (["03/04/2027"], "date", "either way round"),
        (["03/04/2027", "31/01/2027"], "date", None),
    ],
)
def test_a_value_that_is_not_of_its_type_is_refused_at_once(teaching, console, texts, kind, refusal):
    teaching.show(2, [{"number": 1, "role": "text", "label": texts[0], "texts": texts}])
    reply = console.post(teaching.form(element=ROW, mode="result"), {"value": 0, "name": "It", "kind": kind})
    if refusal:
        assert refusal in reply.text
        assert 'value="It"' in reply.text
    assert teaching.marks.results == ({} if refusal else {"It": kind})
    assert teaching.action == (None if refusal else {"name": "read", "element": 1})


def test_a_link_is_opened_and_a_bad_one_stays_in_its_box(teaching, console):
    form = teaching.form(button="link")
    for link, cause in [("shop.example", "must be a whole link"), ("file:///notes", "are never opened")]:
        page = console.post(form, {"url": link}).text
        assert cause in page
        assert f'value="{link}"' in page
    assert teaching.action is None

    console.post(form, {"url": "https://shop.example/"})
    assert teaching.action == {"name": "open_link", "url": "https://shop.example/"}


@pytest.fixture
def another(console, phone, reviewer):
    """A further example, one step in, of a routine that brings back `count`."""
    page = f"{taught(phone, reviewer).routine.get_absolute_url()}teach/"
    teaching = Teaching(console, phone, {"input_part": "nails"}, page)
    teaching.step()
    return teaching


def test_a_further_example_brings_back_what_the_routine_does(another, console):
    assert another.phone.task.prompt == "Count the nails in stock"
    assert "brings back count" in another.click(button="finish").text
    assert console.get(another.form(element=ROW, mode="result")).context["form"]["name"].value() == "count"


@pytest.mark.parametrize(("words", "first"), [(NOBODY, "read"), ("none", "finish")])
def test_a_further_example_can_end_as_not_found(another, console, words, first):
    console.post(another.form(button="not-found"), {"words": words})
    action = parse_action(another.phone.task.action.action)
    assert (action.name, (action, *action.then)[-1].name) == (first, "finish")
    assert another.marks.not_found


def test_only_the_teacher_takes_steps(teaching, colleagues_console, reviewers_console, strangers_console):
    assert colleagues_console.get(teaching.url).url.startswith("/tasks/")
    assert reviewers_console.get(teaching.url).status_code == 403
    assert strangers_console.get(teaching.url).status_code == 404
    for other in (colleagues_console, reviewers_console, strangers_console):
        teaching.click(other, element=ROW)
    assert teaching.action is None


def test_a_lesson_that_stops_can_be_begun_again_as_it_was(teaching, console, phone, clock):
    clock(601)
    assert "waited too long" in console.get(teaching.url, follow=True).text

    form = console.get(f"/routines/teach/?again={Lesson.objects.get().pk}").context["form"]
    assert [form[name].value() for name in JOB] == ["Look up", "Look up Ana", "Ana", "customer"]


def test_teaching_gets_in_nobodys_way(console, phone, pool, reviewer):
    def refusal(device):
        return console.post("/routines/teach/", JOB | {"device": device.id}).context["form"].errors.as_text()

    task = phone.running(reviewer)
    assert "another job" in refusal(phone)
    assert fresh(task).live
    phone.ask()
    assert "A question waits" in refusal(phone)
    assert "cannot be taught" in refusal(Phone(pool, "Older").connect(can_be_driven=True))
    assert "offline" in refusal(Phone(pool, "Unplugged"))
    assert Task.objects.count() == 1
