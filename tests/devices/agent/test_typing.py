import pytest

from devices.agent.actions import Ask, Finish, Type
from devices.protocol import AskedField
from tests.support.chain import Chain, Plans
from tests.support.dumps import FormPhone, StillPhone, field, node

FINISH = Finish(success=True, summary="Done")
SIX_BOXES = [(100 + 130 * at, 400, 210 + 130 * at, 520) for at in range(6)]


def ask_for(name):
    return Ask(control_type="need_login_details", question="Sign in?", fields=[AskedField(name=name)])


async def typed(phone, *actions):
    chain = Chain("Type", Plans(*actions, FINISH), phone)
    await chain.start()
    return chain


@pytest.mark.parametrize(
    ("accept", "remark"),
    [
        (str, ""),
        (lambda text: "", ", but the field still looks empty"),
        (lambda text: text.replace(".", ""), ", and the field now holds “1250”"),
    ],
)
async def test_a_step_says_what_the_field_made_of_the_text(accept, remark):
    phone = FormPhone("Weight", "Height")
    phone.accept = accept
    chain = await typed(phone, Type(element=0, text="12.50", then=(Type(element=1, text="3"),)))
    assert chain.steps[0].summary == f"Typed “12.50” into “Weight”{remark}"
    assert len(chain.steps) == (1 if remark else 2)
    assert remark in chain.planner.seen[-1].notice


async def test_a_placeholder_that_comes_with_the_focus_is_no_obstacle():
    phone = FormPhone("Date", "Town")
    phone.hint_on_focus = "DD/MM/YYYY"
    chain = await typed(phone, Type(element=0, text="01/02/2026"))
    assert (phone.values, chain.planner.seen[-1].notice) == (["01/02/2026", ""], "")


async def test_a_placeholder_that_shows_the_field_to_be_secret_stops_the_typing():
    phone = FormPhone("")
    phone.hint_on_focus = "Password"
    await typed(phone, Type(element=0, text="guess"))
    assert phone.values == [""]


async def test_text_is_added_erased_and_cleared():
    phone, seen = FormPhone("Town"), []
    phone.accept = lambda text: seen.append(text) or text
    edits = Type(text="on", append=True), Type(erase=2, text="me"), Type(erase=1), Type(text="")
    chain = await typed(phone, Type(element=0, text="Ly", then=edits))
    assert seen == ["Ly", "Lyon", "Lyme", "Lym", ""]
    assert chain.planner.seen[-1].notice == ""


async def test_a_secret_cannot_be_made_readable_by_erasing_part_of_it():
    chain = await typed(FormPhone("Email"), ask_for("email"), Type(element=0, secret="email"), Type(erase=1))
    await chain.answer(email="ana@example.com")
    assert chain.phone.values == ["ana@example.com"]
    assert "replaced whole" in chain.planner.seen[-1].notice


@pytest.mark.parametrize("box", [0, 3])
async def test_a_code_is_spread_over_its_boxes_and_never_shown(box):
    phone = FormPhone(*[""] * 6, boxes=SIX_BOXES, extra=[node(0, "Enter the verification code")])
    phone.accept = lambda text: text[:1]
    chain = await typed(phone, ask_for("code"), Type(element=box, secret="code"))
    await chain.answer(code="481 516")
    assert phone.values == list("481516")
    assert {e.value for e in chain.planner.seen[-1].screen.elements if e.role == "field"} == {"••••"}
    assert (len(chain.steps), chain.planner.seen[-1].notice) == (1, "")


async def test_a_screen_with_no_tree_takes_text_once_a_person_agrees_but_never_a_secret():
    chain = await typed(StillPhone(), Type(secret="pin"), Type(text="hello"))
    assert "A person can type a secret" in chain.planner.seen[1].notice
    assert (chain.outcomes[0].guarded.kind, chain.phone.actions) == ("blind", [])
    await chain.answer(approved=True)
    assert chain.phone.actions == [("hello",)]


CHROME = "com.android.chrome"


def page(address, *in_page, **bar):
    web = node((0, 150, 1000, 2000), "", field(0, "Password", focused=True, package=CHROME), *in_page, kind="WebView")
    bars = [field((0, 50, 1000, 150), "", address, name="url_bar", package=CHROME, **bar)] if address else []
    return web, *bars


async def log_in(asked_on, typed_on):
    phone = StillPhone()
    phone.show(*asked_on, package=CHROME)
    chain = await typed(phone, ask_for("password"), Type(element=0, secret="password"))
    phone.show(*typed_on, package=CHROME)
    await chain.answer(password="c0rrect-h0rse")
    return chain


@pytest.mark.parametrize(
    ("given_for", "typed_on", "is_typed"),
    [
        ("login.bank.co.uk/a", page("https://www.bank.co.uk/b?c"), True),
        ("127.0.0.1:8000/login", page("127.0.0.1:8000/"), True),
        ("bank.co.uk", page("evil.co.uk"), False),
        ("bank.com", page("bank.com.evil.com/bank.com"), False),
        ("bank.com", page("bank.com@evil.com"), False),
        ("ana.github.io", page("eve.github.io"), False),
        ("10.0.0.1", page("192.168.0.1"), False),
        ("bank.com", page("bank.com", focused=True), False),
        ("bank.com", page("", field(3, "", "bank.com", name="url_bar", package=CHROME)), False),
    ],
)
async def test_in_a_browser_a_secret_goes_only_to_the_site_that_it_was_given_for(given_for, typed_on, is_typed):
    chain = await log_in(page(given_for), typed_on)
    assert (("c0rrect-h0rse",) in chain.phone.actions) is is_typed


async def test_the_question_names_the_site_and_where_it_cannot_be_told_a_person_types():
    assert "typed only into bank.com" in (await log_in(page("www.bank.com"), page(""))).outcomes[0].prompt
    chain = await log_in(page(""), page(""))
    assert (chain.outcomes[0].control_type, chain.outcomes[0].fields, chain.phone.actions) == ("need_login", None, [])


async def test_keys_are_pressed_for_a_field_that_ignores_text_and_are_guarded_alike():
    async def send_keys(text):
        phone.actions.append(("keys", text))

    phone = StillPhone(field(0, "Command", focused=True))
    phone.send_keys = send_keys
    chain = await typed(phone, Type(text="ls", keys=True), Type(text="4242 4242 4242 4242", keys=True))
    assert (phone.actions, chain.outcomes[0].control_type) == ([("keys", "ls")], "need_login_details")


@pytest.mark.parametrize("below", [[], [node(5, "Saved")]])
async def test_of_two_fields_of_one_name_the_second_is_not_taken_for_the_first_when_the_form_grows(below):
    async def set_text(text):
        phone.show(field(0, "Guest", "Ana"), field(1, "Guest", text, focused=True), field(2, "Note"), *below)

    phone = StillPhone(field(0, "Guest", "Ana"), field(1, "Guest", focused=True))
    phone.set_text = set_text
    assert (await typed(phone, Type(element=1, text="Ben"))).steps[0].summary == "Typed “Ben” into “Guest”"
