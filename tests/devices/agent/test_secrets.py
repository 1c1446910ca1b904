import base64
import io

import pytest
from PIL import Image

from devices.agent.actions import Ask, Finish, Tap, Type
from devices.agent.reports import Failure
from devices.agent.secrets.scrubbing import Scrubber, hashes_of
from devices.agent.secrets.seal import Seal
from devices.protocol import AskedField
from tests.support.chain import Chain, Plans
from tests.support.dumps import StillPhone, button, field, node

PASSWORD = "c0rrect-h0rse"
FIELDS = [AskedField(name="email", label="Your address"), AskedField(name="password")]
LOG_IN = Ask(control_type="need_login_details", question="Log in?", fields=FIELDS)
ASK_MORE = Ask(control_type="message_user", question="And now?")
FINISH = Finish(success=True, summary="Done")
TYPE_IT = Type(element=0, secret="password")


async def asked_to_log_in(*plans):
    chain = Chain("Log in", Plans(LOG_IN, *plans), StillPhone(field(0, "Password", focused=True)))
    await chain.start()
    return chain


def is_blanked(screenshot, row):
    picture = Image.open(io.BytesIO(base64.b64decode(screenshot))).convert("L")
    return picture.getpixel((30, 150 + 60 * row)) < 230


@pytest.mark.parametrize(
    ("value", "text", "scrubbed"),
    [
        ("Hunter22", "is HUNTER22!", "is «x»!"),
        ("4242424242424242", "Card 4242 4242-4242 4242.", "Card «x»."),
        ("1234", "PIN:1234, order 912345", "PIN:«x», order 912345"),
        ("é.*(密码", "e\u0301.*(密码", "«x»"),
        ("a1" * 300, "<" + "a1" * 300 + ">", "<«x»>"),
    ],
    ids=["case", "grouped", "short", "unicode", "long"],
)
def test_a_secret_is_recognised_as_screens_show_it(value, text, scrubbed):
    assert Scrubber(hashes_of("x", value)).text(text) == scrubbed


async def test_a_secret_is_typed_exactly_and_known_only_by_name():
    chain = await asked_to_log_in(TYPE_IT, FINISH)
    await chain.answer(password=PASSWORD)
    assert chain.phone.actions == [(PASSWORD,)]
    assert chain.planner.seen[-1].secrets == {"password": "password"}
    assert PASSWORD not in repr([chain.planner.seen, chain.steps, chain.outcomes])


@pytest.mark.parametrize(
    ("screen", "package", "reason"),
    [
        (field(0, "Password", focused=True, package="com.evil"), "com.evil", "not given for this app"),
        (field(0, "Message", focused=True), "com.example.app", "does not belong in that field"),
        (field(0, "Bio", focused=True), "com.example.app", "does not belong in that field"),
    ],
    ids=["another app", "message box", "plain field"],
)
async def test_a_password_goes_nowhere_else(screen, package, reason):
    chain = await asked_to_log_in(TYPE_IT, FINISH)
    chain.phone.show(screen, package=package)
    await chain.answer(password=PASSWORD)
    assert chain.phone.actions == []
    assert reason in chain.planner.seen[-1].notice


async def test_nothing_is_typed_if_the_focus_lands_on_another_field():
    chain = await asked_to_log_in(TYPE_IT, FINISH)
    chain.phone.show(field(0, "Password"), field(1, "Message", focused=True))
    await chain.answer(password=PASSWORD)
    assert chain.phone.actions == [(500, 250)]


async def test_it_stays_scrubbed_in_later_continuations_even_after_a_restart():
    def repeat_it(seen):
        return Finish(success=True, summary=f"It is {PASSWORD}", data={PASSWORD: [PASSWORD]})

    chain = await asked_to_log_in(ASK_MORE, Tap(element=1), repeat_it)
    await chain.answer(password=PASSWORD)
    chain.restart()
    chain.phone.show(node(0, "Welcome"), button(1, f"Copy {PASSWORD}"))
    result = await chain.answer("go on")
    assert (result.summary, result.data) == ("It is «password»", {"«password»": ["«password»"]})
    assert PASSWORD not in repr([chain.planner.seen, chain.steps, chain.outcomes])
    assert [is_blanked(chain.steps[0].screenshot, row) for row in (0, 1)] == [False, True]


async def test_a_memo_tells_nothing_of_a_pin_without_the_device_token():
    chain = await asked_to_log_in(Tap(element=1))
    chain.phone.show(node(0, "PIN 7391"), button(1, "Pay"))
    memo = (await chain.answer(password="7391")).memo
    (mark,) = hashes_of("password", "7391")
    assert mark.digest not in repr(memo)
    assert "PIN «password»" in memo["pending"]["question"]
    assert Seal("device-token").open(memo["sealed_marks"]) == [mark]
    assert Seal("another").open(memo["sealed_marks"]) == []
    assert Seal("device-token").fingerprint("screen") != Seal("another").fingerprint("screen")


async def test_a_code_shown_one_digit_to_a_box_is_hidden():
    chain = await asked_to_log_in(FINISH)
    chain.phone.show(*(node(place, digit) for place, digit in enumerate("7391")))
    await chain.answer(password="7391")
    assert {element.label for element in chain.planner.seen[-1].screen.elements} == {"••••"}


async def test_a_password_field_is_hidden_whoever_filled_it():
    chain = Chain("Look", Plans(FINISH), StillPhone(field(0, text=PASSWORD, password=True)))
    await chain.start()
    live = await chain.agent.live_screen()
    assert PASSWORD not in repr([chain.planner.seen, live.elements])
    assert is_blanked(live.image, 0)


async def test_what_a_person_types_into_a_login_by_takeover_is_scrubbed():
    chain = await asked_to_log_in(FINISH)
    await chain.agent.type_for_person(PASSWORD)
    chain.phone.show(node(0, f"You chose {PASSWORD}"))
    await chain.answer("done")
    assert chain.planner.seen[-1].screen.text == "You chose «password»"


async def test_no_picture_is_kept_when_there_is_no_telling_where_a_secret_shows():
    chain = await asked_to_log_in(ASK_MORE)
    chain.phone.xml = None
    assert (await chain.answer(password=PASSWORD)).screenshot is None
    assert chain.planner.seen[-1].picture is None


async def test_a_model_cannot_learn_a_pin_by_watching_which_guess_is_scrubbed():
    chain = await asked_to_log_in(Tap(element=0, remember="7390 7391 7392"), FINISH)
    assert isinstance(await chain.answer(password="7391"), Failure)
    assert len(chain.planner.seen) == 2


async def test_a_finished_task_leaves_no_secret_for_the_next():
    chain = await asked_to_log_in(FINISH, TYPE_IT, FINISH)
    await chain.answer(password=PASSWORD)
    chain.phone.show(field(0, "Password", focused=True), node(1, PASSWORD))
    await chain.start()
    assert chain.phone.actions == []
    assert PASSWORD not in repr(chain.planner.seen)


async def test_a_question_about_a_password_is_always_answered_in_secret():
    ask = Ask(control_type="message_user", question="What is your PIN?")
    assert (await Chain("Pry", Plans(ask)).start()).control_type == "need_login_details"


@pytest.mark.parametrize(
    ("text", "secrets", "heard"),
    [
        ("Done.", {}, "The person: did it on the phone."),
        ("no", {}, "The person: no."),
        ("email: a@b.example\npassword: x: y", {"email": "email", "password": "password"}, "gave «email», «password»"),
        ("Your address:a@b.example", {"email": "email"}, "gave «email»"),
        ("open: sesame", {"answer": "email"}, "one at a time"),
        ("#done$", {"answer": "email"}, "one at a time"),
        ("sure, it is sesame", {"answer": "email"}, "one at a time"),
    ],
)
async def test_secret_text_is_an_acknowledgement_named_lines_or_one_secret(text, secrets, heard):
    chain = await asked_to_log_in(FINISH)
    await chain.answer(text)
    seen = chain.planner.seen[-1]
    assert seen.secrets == secrets
    assert heard in seen.milestones[-1]
    assert "sesame" not in repr(seen)
    assert "a@b" not in repr(seen)


async def test_a_user_name_is_hidden_from_later_jobs_unless_their_prompt_holds_it():
    chain = await asked_to_log_in(FINISH, Tap(element=0), FINISH, FINISH)
    await chain.answer(email="ann@example.com")
    chain.phone.show(button(0, "Menu"), node(1, "Hello ann@example.com"))
    await chain.start()
    assert "ann@" not in repr([chain.planner.seen, chain.steps, await chain.agent.live_screen()])
    assert is_blanked(chain.steps[-1].screenshot, 1)
    chain.prompt = "Is ann@example.com signed in?"
    await chain.start()
    assert "ann@" in chain.planner.seen[-1].screen.text


@pytest.mark.parametrize(
    ("boxes", "part", "box"),
    [
        ([field(0, "Saisissez votre code secret", password=True)], "password", None),
        ([field(0, "Code d'accès", password=True)], "password", None),
        ([field(0, "Username"), field(1, "Access code", password=True)], "password", None),
        ([field(0, "Your PIN", password=True)], "password", "pin"),
        ([field(0, "Password", password=True)], "password", "password"),
        ([field(0, "Code à usage unique", password=True)], "code", None),
        ([field(0, "One-time password", password=True)], "code", None),
    ],
)
async def test_a_password_that_is_called_a_code_is_told_from_a_one_time_code(boxes, part, box):
    ask = Ask(control_type="need_login", question="Log in?")
    screen = StillPhone(*boxes, node(3, "Connectez-vous pour accéder à votre compte et à vos messages"))
    login = (await Chain("Log in", Plans(ask), screen).start()).login
    assert (set(login.wants.values()) - {"identity"}, login.box) == ({part}, box)
