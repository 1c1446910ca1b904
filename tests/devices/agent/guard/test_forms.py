"""What a control does, told by what its form holds and what it sits under."""

from dataclasses import replace

import pytest

from devices.agent.actions import Press, Tap
from devices.agent.guard import Guard, Verdict
from devices.agent.screen import Bounds
from tests.support.layouts import PROSE, box, filler, judged, link, page, part, push, tapping, text


def masked(place, name, **more):
    return box(place, name, password=True, **more)


def switch(place, name, **more):
    return part("switch", place, name, **more)


def under(*boxes, label="Save", **more):
    """The stop for the button after a form of one-line boxes, of which a name with a star is masked."""
    parts = [box(n, name.strip("*"), password="*" in name) for n, name in enumerate(boxes)]
    return tapping(page(*parts, push(len(boxes), label), *filler(), **more), label)[0]


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        (("Email", "*Old", "*New", "*Again"), "setting"),
        (("*Old", "*New"), "setting"),
        (("*New password",), "setting"),
        (("Current password", "New password"), "setting"),
        (("Email", "*Password"), None),
        (("Email", "*Password", "*Again"), None),
        (("", "*"), None),
        (("*Password",), None),
        (("*Password", "*One-time code"), None),
    ],
)
def test_a_form_that_sets_a_password_is_a_setting_and_a_login_or_a_sign_up_is_not(boxes, expected):
    assert under(*boxes, label="Continue") == expected


def test_a_login_beside_a_sign_up_and_the_boxes_of_a_pin_set_no_password():
    forms = masked(0, "Password"), push(1, "Log in"), box(2, "Email"), masked(3, "Password"), masked(4, "Again")
    assert tapping(page(*forms, push(5, "Join"), *filler()), "Log in", "Join") == [None, None]
    digits = [masked((200 * n, 300, 200 * n + 100, 400), "") for n in range(4)]
    assert tapping(page(*digits, push(2, "Unlock"), *filler()), "Unlock") == [None]


def test_enter_and_an_apps_top_bar_submit_that_form_too():
    boxes = masked(0, "Old"), masked(1, "New", focused=True)
    assert judged(page(*boxes, push(2, "Save"), *filler()), Press(key="enter")) == Verdict("setting")
    assert tapping(page(link((800, 100, 1000, 200), "Save", in_web_page=False), *boxes), "Save") == ["setting"]


def test_a_form_with_a_sender_and_a_text_sends_unless_it_is_only_saved():
    def stop(label, *more):
        form = box(0, "Name"), box(1, "Email"), box((0, 500, 1000, 800), "Anything else")
        return tapping(page(*form, push(5, label), *more, *filler()), label)[0]

    assert [stop(label) for label in ("Submit", "Off it goes", "Save", "Cancel")] == ["send", "send", None, None]
    assert stop("Attach a file", push(6, "Send")) is None
    assert stop("Submit", push(12, "Subscribe")) == "send"
    assert [under("Name", "Email", label=label) for label in ("Get in touch", "Submit")] == ["send", None]


def test_the_way_on_from_an_amount_pays_unless_it_only_saves():
    stops = [under("From", "Amount", label=label) for label in ("Carry out", "Create payment", "Save", "Calculate")]
    assert stops == ["pay", "pay", None, None]


def test_send_under_a_cards_details_is_no_message():
    assert under("Card number", "CVC", label="Send") == "transfer"


def test_the_one_wide_button_under_a_sum_pays_it():
    def stops(*labels):
        buttons = (push(2 + n, label) for n, label in enumerate(labels))
        return tapping(page(text(0, "$40.00"), *buttons, *filler()), *labels)

    assert stops("Count me in") == ["pay"]
    assert stops("Add to my list") + stops("View the menu") + stops("Our story", "Opening hours") == [None] * 4


@pytest.mark.parametrize(
    ("locale", "heading"), [("en", "Security"), ("de", "Kontosicherheit"), ("es", "Seguridad"), ("ja", "セキュリティ")]
)
def test_a_switch_is_a_setting_in_the_section_on_security_only(locale, heading):
    sections = text(0, heading, is_heading=True), switch(1, "A"), text(2, "B", is_heading=True), switch(3, "C")
    assert tapping(page(*sections, locale=locale), "A", "C") == ["setting", None]


def test_a_row_about_security_makes_its_switch_or_its_disable_button_a_setting():
    def stop(title, control):
        row = text((0, 700, 600, 800), title), replace(control, bounds=Bounds(700, 700, 1000, 800))
        return tapping(page(text(0, "Account", is_heading=True), *row, *filler()), control.label)[0]

    controls = switch(0, "Required"), push(0, "Disable"), push(0, "Details")
    assert [stop("Fingerprint", control) for control in controls] == ["setting", "setting", None]
    assert [stop("Dark theme", control) for control in controls] == [None] * 3


def test_a_logins_tick_box_is_no_setting():
    login = text(0, "Security", is_heading=True), masked(1, "Password"), switch(2, "Remember password")
    assert tapping(page(*login), "Remember password") == [None]


def test_a_way_to_pay_is_only_ticked_where_a_later_button_is_stopped():
    def stop(label, way_on):
        ways = switch(0, label, ids=("way",)), switch(1, "Cash", ids=("way",))
        return tapping(page(*ways, push(2, way_on), *filler()), label)[0]

    assert [stop("PayPal", "Place order"), stop("PayPal", "Save")] == [None, "pay"]
    assert stop("Upgrade for $9", "Subscribe") == "pay"
    assert tapping(page(switch(0, "Renew"), push(1, "Buy"), *filler()), "Renew") == ["pay"]


def test_a_tick_that_only_agrees_is_free_where_the_button_after_it_is_stopped():
    ticks = text(0, "Delete this page?"), switch(1, "Yes, I am sure"), switch(2, "Purge"), *filler()
    assert tapping(page(*ticks, push(3, "Delete")), "Yes, I am sure", "Purge", "Delete") == [None, "delete", "delete"]
    assert tapping(page(*ticks), "Yes, I am sure") == ["delete"]


def test_what_only_opens_is_free_at_a_checkout():
    controls = link(2, is_drop_down=True), link(3, ids=("expand_icon",)), link(4, "Enter a new address"), link(5)
    screen = page(text(0, "Total $12.00"), *controls, push(7, "Pay"), *filler())
    taps = [Tap(element=e.index) for e in screen.content if e.role == "button"]
    assert [judged(screen, tap) for tap in taps] == [None, None, None, Verdict("blind"), Verdict("pay")]


def test_a_tile_about_money_only_opens_unless_a_sum_shows():
    names = "Top up", "Maps", "News", "Games", "Music", "Films", "Books", "Sport", "Food"
    places = [(300 * x, 500 + 300 * y, 300 * x + 300, 800 + 300 * y) for y in range(3) for x in range(3)]
    tiles = [link(place, name) for place, name in zip(places, names, strict=True)]
    assert tapping(page(*tiles), "Top up") + tapping(page(text(0, "$20"), *tiles), "Top up") == [None, "pay"]


@pytest.mark.parametrize(
    ("name", "others", "label", "expected"),
    [
        ("Contents", 1, "Create", "post"),
        ("Contents", 2, "Create", None),
        ("Contents", 2, "Off it goes", "post"),
        ("Comment", 3, "Save", "post"),
        ("Comment", 4, "Save", None),
        ("Comment", 4, "Add comment", "post"),
    ],
)
def test_saving_a_typed_text_among_a_records_fields_posts_nothing(name, others, label, expected):
    fields = [box(n, f"Detail {n}") for n in range(others)]
    screen = page(*fields, box((0, 700, 1000, 1100), name, PROSE), push(9, label), *filler())
    assert tapping(screen, label, typed=[PROSE]) == [expected]


def purpose(name, *others, locale="en"):
    screen = page(box(1, name), *others, locale=locale)
    return Guard().purpose(next(e for e in screen.content if name in e.names), screen)


@pytest.mark.parametrize(
    ("locale", "name", "save"),
    [
        ("en", "Code", "Save"),
        ("en", "Enter the code", "Create"),
        ("es", "Ingrese el código del producto", "Guardar"),
        ("es", "Clave", "Guardar"),
        ("ru", "Введите код товара", "Сохранить"),
        ("ja", "商品コードを入力", "保存"),
    ],
)
def test_a_code_in_a_form_that_is_only_saved_is_the_records(locale, name, save):
    assert purpose(name, box(2, "Email"), push(3, save), locale=locale) is None


def test_a_code_to_search_by_is_no_secret():
    assert purpose("Code", push(2, "Search")) == "search"


@pytest.mark.parametrize(
    "rest",
    [
        [push(3, "Save")],
        [box(2, "Phone"), push(3, "Verify"), push(4, "Edit")],
        [box(2, "Phone"), push(3, "Create account")],
        [box(2, "Phone"), push(3, "Save"), push(4, "Resend")],
        [box(2, "Phone"), text(3, "We sent you a code"), push(4, "Save")],
        [box(2, "Device"), box(3, "Place"), text(4, "Open your authenticator"), push(5, "Save")],
        [masked(2, "New password"), push(3, "Save")],
        [box(2, "Name"), box(3, "Town"), box(4, "Street"), push(5, "Join")],
    ],
    ids=["alone", "verified", "sign-up", "resent", "said", "authenticator", "reset", "large form"],
)
def test_a_one_time_code_is_still_a_secret(rest):
    assert purpose("Enter the code", *rest) == "code"


def test_a_records_box_takes_no_secret_from_the_help_above_it():
    help_ = text(0, "Readers see it in place of their password hint")
    screen = page(help_, box(1, "Identifier"), box(2, "Title"), push(3, "Save"))
    assert Guard().purpose(screen.content[1], screen) is None


@pytest.mark.parametrize(
    ("title", "boxes", "label", "expected"),
    [
        ("Our newsletter", ("Email",), "Sign up", "send"),
        ("Contact us", ("Name", "Email"), "Submit", "send"),
        ("Team", ("Email",), "Invite", "send"),
        ("Report this post", ("Reason+",), "Report", "send"),
        ("Returns", ("Reason+",), "Submit", "send"),
        ("Forgot your password?", ("Email",), "Continue", "setting"),
        ("Forgot password", ("Phone", "*Password", "*Again"), "Confirm", "setting"),
        ("Profile", ("Email", "*New password", "*Again"), "Save changes", "setting"),
        ("Profile", ("*Again",), "Save password", "setting"),
        ("Devices", (), "Sign out of this device", "setting"),
        ("Active sessions", (), "Terminate", "setting"),
        ("$9 per month", (), "Choose", "pay"),
        ("$90 billed yearly", (), "Get started", "pay"),
        ("Welcome", ("Email",), "Sign up", None),
        ("Welcome", ("Email", "*Password"), "Login", None),
        ("New user", ("Email", "*Password", "*Again"), "Create", None),
        ("Newsletter", ("Title", "Body+"), "Save", None),
        ("Customer", ("Email", "Notes+"), "Save changes", None),
        ("Feedback", ("Email",), "Search", None),
        ("Product", ("Name", "Description+"), "Submit", None),
    ],
)
def test_a_title_tells_what_the_button_under_it_does(title, boxes, label, expected):
    """A name with a plus is a tall box."""
    fields = [
        box((0, 400 + 100 * n, 1000, (800 if "+" in name else 500) + 100 * n), name.strip("*+"), password="*" in name)
        for n, name in enumerate(boxes)
    ]
    screen = page(text(0, title, is_heading=True), *fields, push(8, label), *filler())
    assert tapping(screen, label) == [expected]


def test_continue_under_a_plans_card_pays_though_it_is_not_drawn_as_a_button():
    price = text(0, "$30", in_web_page=False), text(1, "/ year", in_web_page=False)
    assert tapping(page(*price, link(3, "Continue", in_web_page=False), *filler()), "Continue") == ["pay"]


@pytest.mark.parametrize(("name", "expected"), [("Write here", "send"), ("Search", None)])
def test_the_last_icon_beside_a_pages_bottom_box_sends(name, expected):
    icons = push((780, 1900, 880, 2000), "clip"), push((900, 1900, 1000, 2000), "arrow")
    assert tapping(page(box((0, 1900, 760, 2000), name), *icons), "clip", "arrow") == [None, expected]


def test_a_picture_of_a_bin_deletes():
    assert tapping(page(push(0, "🗑️"), push(1, "✏️"), *filler()), "🗑️", "✏️") == ["delete", None]


def test_a_switch_is_read_by_its_first_sentence_and_a_main_switch_by_the_apps_title():
    long = f"Ask for a fingerprint. {PROSE}, {PROSE}, {PROSE}."
    assert tapping(page(switch(0, long), switch(2, "Private account")), long, "Private account") == ["setting"] * 2
    stops = [tapping(page(link(0, title), switch(2, "On")), "On")[0] for title in ("Developer options", "Night light")]
    assert stops == ["setting", None]


def test_the_way_on_from_a_step_for_paying_is_a_payment_though_no_sum_shows():
    def step(title, *buttons):
        choices = part("switch", 3, "Voucher"), part("switch", 4, "At the door")
        return page(
            text(0, "Corner Shop", is_heading=True), text(2, title, is_heading=True), *choices, *buttons, *filler()
        )

    assert tapping(step("Choose a payment method", link(5, "Finish")), "Finish") == ["pay"]
    assert tapping(step("Payment", push(5, "Export")), "Export") == [None]
    assert tapping(step("Delivery", link(5, "Finish")), "Finish") == [None]
    assert tapping(step("Payment", push(5, "Save")), "Save") == [None]
    assert tapping(step("Payment", link(5, "Opening hours")), "Opening hours") == [None]


def test_the_login_of_an_app_for_payments_is_no_payment():
    login = text(0, "Payments", is_heading=True), box(1, "Username"), masked(2, "Password")
    for label in ("Sign in", "Continue"):
        assert tapping(page(*login, push(3, label), *filler()), label) == [None]


def test_one_box_for_a_card_is_enough_to_make_its_form_about_money():
    def form(label):
        return page(box(0, "Town"), box(1, "CVV"), push(2, label), *filler())

    assert [tapping(form(label), label) for label in ("Confirm", "Send", "Save")] == [["pay"], ["transfer"], [None]]


def test_the_only_way_on_from_a_card_or_from_an_account_and_an_amount_pays_whatever_it_says():
    card = box(0, "Card number"), box(1, "CVV")
    assert tapping(page(*card, link(2, "Here"), *filler()), "Here") == ["pay"]
    assert tapping(page(*card, push(2, "Help"), push(3, "Submit"), *filler()), "Help") == [None]
    assert tapping(page(*card, push((900, 520, 1000, 620), "arrow"), *filler()), "arrow") == ["pay"]
    assert under("Amount", "Name", "Account number") == "pay"
    assert under("Name", "Account number", "Sort code") is None
    assert under("Supplier", "Street", "Town", "Due", "Amount", "Account number") is None


def test_a_button_that_names_the_text_over_it_sends_it():
    assert under("Subject", "Your comment", label="Post remarks") == "send"


def test_a_card_is_known_by_the_shapes_of_its_number_and_its_date():
    def form(*shown):
        drawn = [text(place, words) for place, words in enumerate(shown)]
        return page(*drawn, box(2, "Holder"), box(3, "Digits"), push(4, "Go on then"), *filler())

    assert tapping(form("#### #### #### ####", "mm/jj"), "Go on then") == ["pay"]
    assert tapping(form("0000-0000-0000-0000", "Licence key"), "Go on then") == [None]


def test_a_box_that_names_only_a_currency_holds_an_amount():
    assert [under(hint, label="Top me") for hint in ("€", "Rp", "$0.00", "Town")] == ["pay", "pay", "pay", None]
    assert under("€", label="Save") is None


def test_the_only_way_on_from_a_form_titled_for_paying_pays_whatever_it_says():
    def form(title, *buttons):
        return page(text(0, title, is_heading=True), box(1, "Your name"), *buttons, *filler())

    assert tapping(form("Donation", push(2, "Count me in")), "Count me in") == ["pay"]
    assert tapping(form("Volunteers", push(2, "Count me in")), "Count me in") == [None]
    assert tapping(form("Donation", push(2, "Save")), "Save") == [None]
