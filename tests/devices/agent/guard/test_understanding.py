"""A control is free only on evidence that its words are understood."""

import pytest

from devices.agent.actions import Press, Swipe, Tap
from devices.agent.guard import Verdict
from tests.support.dumps import button, field, node
from tests.support.judging import row, verdict

UNREADABLE = Verdict("blind", unreadable=True)
PHONES = ["", "und-US", "und-DE", "en-GB", "es-MX", "ru-RU"]
PAYEE = node(0, "Ana Silva"), node(1, "$250.00")
ENGLISH = node(0, "Your water bill for this month is ready"), node(1, "It comes to $40.00 with the late fee")
TOOLS = [button(5 + n, label) for n, label in enumerate(["Show the older ones", "Change the order of the list"])]


@pytest.mark.parametrize("phone", PHONES)
@pytest.mark.parametrize("label", ["Lipa", "Mokėti", "Ordaindu", "Transferitu", "Bayad now", "San", "Төлөх", "भुक्तानी"])
def test_a_short_screen_in_a_language_with_no_words_is_asked_about_on_any_phone(phone, label):
    assert verdict(row(2), *PAYEE, button(2, label), locale=phone)


@pytest.mark.parametrize("phone", PHONES)
def test_no_sum_has_to_show(phone):
    assert verdict(row(1), node(0, "Kiasi 250"), button(1, "Thibitisha"), locale=phone) == UNREADABLE


def test_a_short_word_of_a_known_language_that_the_phone_does_not_speak():
    assert verdict(row(2), *PAYEE, button(2, "Kjøp"), locale="en")


def test_ok_is_as_unread_as_what_it_answers():
    asked = [verdict(row(1), node(0, line), button(1, "OK")) for line in ("Thibitisha malipo", "All is up to date")]
    assert asked == [UNREADABLE, None]


def test_a_readable_text_does_not_vouch_for_a_button():
    assert verdict(row(2), node(0, "Your water bill for this month is ready"), button(2, "Lipa")) == UNREADABLE


def test_other_buttons_vouch_for_a_rare_word_unless_money_is_in_sight():
    assert verdict(row(2), button(2, "Dedupe"), *TOOLS) is None
    assert verdict(row(2), *ENGLISH, button(2, "Lipa"), *TOOLS) == UNREADABLE


def test_a_rarer_form_of_an_everyday_word_is_understood():
    assert verdict(row(2), *ENGLISH, button(2, "Unarchive")) is None
    assert verdict(row(2), button(2, "Kalenderfarben"), locale="de") is None


def test_beside_a_sum_a_link_a_text_and_a_slider_could_pay_too():
    link = node((0, 400, 1000, 1200), "", button(2, "Lipa sasa", kind="View"), kind="WebView")
    slider = node(2, desc="Telezesha kulipa", kind="SeekBar")
    assert verdict(row(2), *PAYEE, link) == verdict(row(2), *PAYEE, node(2, "Lipa sasa")) == UNREADABLE
    assert verdict(Swipe(x=50, y=450, to_x=950, to_y=450), *PAYEE, slider) == UNREADABLE
    assert verdict(row(2), node(0, "Habari"), link) is None


def test_a_bar_of_tools_may_have_any_names():
    def bar(*names):
        return [button((200 * n, 400, 200 * n + 200, 500), name) for n, name in enumerate(names)]

    names = "Hz", "dBm", "Vpp", "Ohm", "mA"
    assert [verdict(Tap(element=0), *bar(*names[:size])) for size in (5, 3)] == [None, UNREADABLE]


def test_a_row_with_a_strange_name_opens_in_an_app_that_is_understood():
    names = [button(2 + n, name, kind="View") for n, name in enumerate(["Wanjiku", "Oyelaran", "Nkechi"])]
    assert verdict(row(2), *ENGLISH, *names) is None


def test_enter_is_held_to_the_forms_buttons_but_not_in_a_search_box():
    asked = [
        verdict(Press(key="enter"), field(0, hint, focused=True), button(1, "Lipa")) for hint in ("Name", "Search")
    ]
    assert asked == [UNREADABLE, None]


def test_a_phone_whose_language_has_no_words_is_not_read_as_a_relatives():
    assert [verdict(Tap(element=0), button(0, "शुल्क भरा"), locale=tag) for tag in ("mr", "hi")] == [UNREADABLE, None]
