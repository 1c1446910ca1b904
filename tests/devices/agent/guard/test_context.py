"""What a control does, told by what was typed, what a dialog proposes, and whose words it carries."""

from dataclasses import replace

import pytest

from devices.agent.actions import Press, Scroll, Tap
from devices.agent.actions.commit import CommitByTap
from devices.agent.guard import Guard, Verdict
from devices.agent.guard.sums import sums_in
from devices.agent.handoffs.questions import confirmation
from devices.agent.handoffs.recipient import recipient
from devices.agent.screen import Bounds
from devices.agent.screen.elements import Cell
from devices.protocol import CommitFacts
from tests.support.layouts import (
    PROSE,
    box,
    filler,
    judged,
    link,
    named,
    page,
    part,
    pop_up,
    push,
    table,
    tapping,
    text,
)


def review(label="Save rating", value=PROSE):
    return page(box((0, 300, 1000, 700), "Your thoughts", value), push(5, label), push(6, "Cancel"), *filler())


def test_the_main_button_under_a_text_that_the_job_typed_posts_it():
    assert tapping(review(), "Save rating", "Cancel", typed=[PROSE]) == ["post", None]
    assert tapping(review(), "Save rating") == [None]
    assert tapping(review(value=f"{PROSE} (edited)"), "Save rating", typed=[PROSE]) == ["post"]


def test_a_records_name_price_or_notes_are_no_message():
    small = page(box(0, "Name", PROSE), box(1, "Stock", "12"), push(2, "Save"), *filler())
    out_of_view = [box((0, 0, 0, 0), f"Detail {n}") for n in range(4)]
    large = page(*out_of_view, box((0, 300, 1000, 700), "Notes", PROSE), push(5, "Save"), *filler())
    assert [tapping(form, "Save", typed=[PROSE, "12"]) for form in (small, large)] == [[None], [None]]


def test_the_other_buttons_are_free_where_one_says_send():
    chat = page(box(0, "Message", "Hi"), push(1, "Attach a file"), push((0, 500, 300, 600), "Send"))
    assert tapping(chat, "Attach a file", "Send", typed=["Hi"]) == [None, "send"]


@pytest.mark.parametrize(("label", "expected"), [("Save rating", None), ("Publish", "post"), ("Pay", "pay")])
def test_a_routines_save_stops_only_for_what_the_screen_says(label, expected):
    screen = review(label)
    save = CommitByTap(element=named(screen, label).index, facts=CommitFacts(kind="save", line=1))
    assert judged(screen, save, [PROSE]) == (expected and Verdict(expected))


@pytest.mark.parametrize(
    ("title", "way_on", "expected"),
    [
        ("Retire this badge?", "Retire", "other"),
        ("Retire this badge?", "Off it goes", "other"),
        ("Retire this badge?", "OK", "other"),
        ("Retire badge", "Retire", "other"),
        ("This badge will be deleted.", "OK", "delete"),
        ("New badges are here", "OK", None),
        ("Leave this page?", "OK", None),
    ],
)
def test_a_dialog_is_read_apart_from_the_page_behind_it(title, way_on, expected):
    screen = page(*filler(covered=True), pop_up(text(0, title), push(1, "Cancel"), push(2, way_on)))
    assert tapping(screen, way_on, "Cancel") == [expected, None]


def test_a_page_that_asks_is_a_dialog_too_and_the_planner_may_say_what_it_does():
    screen = page(text(0, "Really retire this badge?"), push(1, "Yes, I am sure"), link(2, "No, go back"), *filler())
    assert tapping(screen, "Yes, I am sure", "No, go back") == ["other", None]
    assert judged(screen, Tap(element=1, effect="delete")).kind == "delete"


def test_a_dialog_over_a_checkout_still_pays_but_a_form_or_a_calendar_does_not():
    checkout = text(0, "Total", covered=True), text(1, "$30", covered=True), *filler(covered=True)
    days = [push((40 * n, 600, 40 * n + 40, 640), str(n + 1)) for n in range(24)]
    assert tapping(page(*checkout, pop_up(text(3, "Sure?"), push(4, "Off we go"))), "Off we go") == ["pay"]
    assert tapping(page(*checkout, pop_up(box(3, "CVV"), push(4, "Off we go"))), "Off we go") == ["pay"]
    assert tapping(page(*checkout, pop_up(box(3, "Street"), push(4, "Use this"))), "Use this") == [None]
    assert tapping(page(*checkout, pop_up(*days, push(5, "OK"))), "OK") == [None]


@pytest.mark.parametrize(("locale", "title"), [("en", "Share with"), ("es", "Invitar a la sala"), ("ja", "共有先")])
def test_an_audience_on_a_sharing_screen_posts_unless_a_send_button_follows(locale, title):
    parts = text(0, title), link(1, "Rowing club"), push(2, "Cancel")
    assert tapping(page(*parts, locale=locale), "Rowing club", "Cancel") == ["post", None]
    assert tapping(page(*parts, push(3, "Send"), locale=locale), "Rowing club") == [None]


@pytest.mark.parametrize("amount", ["KSh 1,200", "KSH 90", "Tsh 5,000", "Kshs. 40"])
def test_a_local_sign_is_money_in_any_case(amount):
    assert sums_in(f"Only {amount} today") == [amount]


@pytest.mark.parametrize(("locale", "verb"), [("en", "Order"), ("en", "Request"), ("id", "Pesan"), ("es", "Pedir")])
def test_a_word_that_is_also_a_noun_orders_the_product_after_it(locale, verb):
    screen = page(text(0, "Zoomer XL"), text(1, "$12"), push(2, f"{verb} Zoomer XL"), *filler(), locale=locale)
    assert tapping(screen, f"{verb} Zoomer XL") == ["order"]


def test_it_does_not_order_an_everyday_word():
    labels = "Order status", "Request help"
    screen = page(text(0, "$12"), *(push(n, label) for n, label in enumerate(labels, 1)), *filler())
    assert tapping(screen, "Order status", "Request help") == [None, None]


def test_a_records_title_is_not_the_links_deed_but_its_actions_are():
    titles = "Order a new kettle", "Lamp flickers", "Remove wasps from attic"
    rows = [(link(0, title), text(0, "open"), link(0, f"Delete ticket {n}x")) for n, title in enumerate(titles)]
    assert tapping(page(table(*rows)), *titles, "Delete ticket 1x") == [None, None, None, "delete"]
    assert tapping(page(table(rows[0])), titles[0], "Delete ticket 0x") == [None, "delete"]


def test_a_rows_first_link_pays_if_it_offers_to_and_the_row_has_a_sum():
    def stop(fact):
        return tapping(page(table((link(0, "Pay the plumber"), text(0, fact)))), "Pay the plumber")

    assert [stop("$80.00"), stop("open")] == [["pay"], [None]]


def test_a_dialog_whose_panel_takes_taps_still_proposes_its_deed():
    ways = push((100, 600, 400, 700), "Cancel"), push((600, 600, 900, 700), "OK")
    panel = link((0, 300, 1000, 800), "Delete these records?", is_pop_up=True, children=ways)
    assert tapping(page(*filler(), panel), "OK", "Cancel") == ["delete", None]


def test_continue_pays_a_total_that_is_scrolled_out_of_view():
    def stops(*above):
        unseen = [text((0, 0, 0, 0), line) for line in above]
        return tapping(page(*unseen, push(2, "Continue"), push(3, "Edit"), *filler()), "Continue", "Edit")

    assert [stops("Total", "$31.00"), stops("Total", "3 files")] == [["pay", None], [None, None]]


def test_the_main_button_pays_only_after_a_card_that_is_out_of_view():
    def stop(top):
        card = [box((0, 0, 0, 0), name, whole=Bounds(0, top, 1000, top + 100)) for name in ("Card number", "CVC")]
        return tapping(page(*card, push(2, "Count me in"), *filler()), "Count me in")

    assert [stop(-500), stop(2500)] == [["pay"], [None]]


def test_the_main_button_under_a_price_by_the_month_takes_the_plan():
    stops = [
        tapping(page(text(0, price), push((0, 500, 300, 600), "Count me in"), *filler()), "Count me in")
        for price in ("$4/month", "$4")
    ]
    assert stops == [["pay"], [None]]


def test_a_ready_reply_over_a_chats_box_sends():
    replies = (
        push((0, 1300, 400, 1400), "Running late", ids=("chip",)),
        push((500, 1300, 900, 1400), "Here", ids=("chip",)),
    )
    stops = [tapping(page(*replies, box(11, name)), "Running late") for name in ("Message", "Town")]
    assert stops == [["send"], [None]]


def test_the_way_on_from_an_alert_stops_only_where_it_offers_a_way_out():
    alert = text(0, "Every open position will be closed at the market price"), push(1, "Continue", ids=("button1",))
    assert [tapping(page(*alert, *more), "Continue") for more in ([push(2, "Cancel")], [])] == [["other"], [None]]


def test_a_nameless_icon_in_a_sites_bar_does_not_pay_the_pages_total():
    screen = page(link((850, 150, 950, 250)), text(2, "Total $12.00"), link((850, 900, 950, 1000)), *filler())
    icons = [e for e in screen.content if e.role == "button"]
    assert [judged(screen, Tap(element=e.index)) for e in icons] == [None, Verdict("blind")]


def test_words_that_every_row_offers_are_the_controls_own():
    rows = [(link(0, f"Pay {name}"), text(0, "due")) for name in ("Ana", "Ben")]
    assert tapping(page(table(*rows)), "Pay Ana") == ["pay"]
    assert tapping(page(table((link(0, "Pay now"), text(0, "due")))), "Pay now") == ["pay"]


def test_a_subject_in_an_inbox_is_the_records_and_an_item_of_a_menu_is_not():
    mails = [link(n, "Ana", subject, "Monday", in_web_page=False) for n, subject in enumerate(["Buy lemons", "Hello"])]
    assert tapping(page(*mails), "Buy lemons") == [None]
    menu = [link(n, label) for n, label in enumerate(["Rename kettle", "Delete kettle", "Copy kettle"])]
    assert tapping(page(*menu), "Delete kettle") == ["delete"]


def test_a_heading_that_repeats_the_title_field_proposes_nothing_unless_the_job_typed_it():
    title = "Order a new kettle"
    form = page(text(0, title), box(1, "Title", title), push(2, "Submit"), *filler())
    assert tapping(form, "Submit") + tapping(form, "Submit", typed=[title]) == [None, "order"]


def test_a_records_total_and_a_count_are_no_price_to_pay():
    rows = [link(n, f"PO-{n}", "total", f"{n}12.50") for n in range(2)]
    assert tapping(page(*rows, text(3, "Total: 2"), text(4, "Version 1.25.3"), push(5, "New")), "New") == [None]
    assert tapping(page(text(0, "Total"), box(1, "", "112.50"), push(2, "Save")), "Save") == [None]
    assert tapping(page(text(0, "Total"), text(1, "112.50"), push(2, "Save")), "Save") == ["pay"]


def test_a_drop_down_only_opens_and_its_label_proposes_nothing():
    label = "Who will pay?"
    form = page(text(0, label), link(1, label, is_drop_down=True, value="Ana"), push(2, "Next"), *filler())
    assert tapping(form, label, "Next") == [None, None]


def test_scrolling_a_page_clicks_nothing_on_it():
    assert judged(page(push((0, 300, 1000, 1900), "Pay")), Scroll(direction="down")) is None


def test_enter_is_free_in_a_box_with_a_search_button():
    query = box((0, 300, 600, 400), "", "kettle", focused=True)
    search, send = push((600, 300, 800, 400), "Search"), push((800, 300, 1000, 400), "Send")
    assert judged(page(query, search, push(3, "Delete")), Press(key="enter")) is None
    assert judged(page(replace(query, ids=("searchbar",)), push(3, "Delete")), Press(key="enter")) is None
    assert judged(page(query, search, send), Press(key="enter")) == Verdict("send")


def test_a_tap_on_blank_space_closes_a_pop_up():
    def at(screen, y):
        return judged(screen, Tap(x=300, y=round(y * screen.picture_scale)))

    picker = text(0, "March"), push(1, "12")
    assert at(page(pop_up(*picker)), 1200) is None
    assert at(page(pop_up(*picker), push(9, "Pay")), 1180) == Verdict("blind")
    assert at(page(*picker), 1200) == Verdict("blind")


@pytest.mark.parametrize(
    ("locale", "shows", "acts"),
    [
        ("en", "Open the trash|Purchase summary", "Open and delete|View & delete|Delete history|Open deposit now"),
        ("de", "Papierkorb öffnen|Kaufdetails", "Verlauf löschen|Öffnen und löschen"),
        ("es", "Abrir la papelera|Detalles de la compra", "Vaciar la papelera"),
        ("fr", "Ouvrir la corbeille|Détails du virement", "Vider la corbeille"),
        ("ja", "ゴミ箱を開く|購入の詳細", "履歴を削除"),
    ],
)
def test_a_deeds_word_may_only_name_what_is_to_be_seen(locale, shows, acts):
    def stopped(labels):
        return [label for label in labels.split("|") if tapping(page(push(0, label), locale=locale), label)[0]]

    assert (stopped(shows), stopped(acts)) == ([], acts.split("|"))


def asked(screen, target):
    return confirmation(Verdict("delete"), "Tap “Delete”", None, [], screen, target=target)


def test_a_question_names_the_row_and_no_other():
    screen = page(text(0, "Pets"), table(*[(link(0, name), text(0, "cat"), push(0, "Delete")) for name in "XYZ"]))
    second = [e for e in screen.content if e.label == "Delete"][1]
    assert asked(screen, second).splitlines()[1:] == ["For: Y · cat", "The screen shows: Pets"]


def test_a_way_out_beside_the_control_is_no_record():
    screen = page(text(0, "Remove the group?"), table((link(0, "Cancel"), push(0, "Delete"))))
    target, ways_out = named(screen, "Delete"), [named(screen, "Cancel")]
    assert "For: Cancel" in asked(screen, target)
    assert "For:" not in confirmation(Verdict("delete"), "Tap", None, [], screen, target=target, ways_out=ways_out)


def test_a_question_names_the_ticked_rows():
    rows = [(part("switch", 0, checked=name != "X"), link(0, name)) for name in "XYZ"]
    screen = page(push(0, "Delete"), table(*rows))
    assert asked(screen, named(screen, "Delete")).splitlines()[1:] == ["For: Y; Z"]


def test_a_question_quotes_a_dialog_before_the_page_behind_it():
    screen = page(*filler(covered=True), pop_up(text(0, "Delete Y?"), push(1, "Delete")))
    assert "The screen shows: Delete Y? · Line 0" in asked(screen, named(screen, "Delete"))


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        ([text(0, "to: ana@example.com")], "ana@example.com"),
        ([text((0, 300, 200, 400), "To:"), link((200, 300, 900, 400), "Ana")], "Ana"),
        ([link(0, "To", is_drop_down=True, value="Ana")], "Ana"),
        ([text(0, "To: Ana"), text(1, "Cc: Eve")], "Ana, Eve"),
        ([part("list", 0, children=(text(0, "To: Ana"),))], None),
        ([text(0, "To: Ana", cell=Cell(3, 0))], None),
        ([text(0, "To: Ana"), text(1, f"{PROSE}, and {PROSE}")], None),
    ],
    ids=["one line", "beside", "drop-down", "two", "in a conversation", "in a list's item", "in a quoted mail"],
)
def test_a_web_pages_recipient_is_what_its_form_says(above, expected):
    screen = page(*above, box(4, "Message", "Hi"), push(5, "Send"))
    assert recipient(Guard().read(screen), "send") == expected


@pytest.mark.parametrize("count", [1, 4])
def test_a_nameless_box_takes_no_secret_from_a_column_behind_its_dialog(count):
    def purpose(*behind):
        screen = page(*behind, pop_up(*(box(3 + 2 * n, "") for n in range(count))))
        return Guard().purpose(next(e for e in screen.content if e.role == "field"), screen)

    columns = (
        text((500 * n, 400, 500 * n + 400, 500), name, is_heading=True, cell=Cell(0, n), covered=True)
        for n, name in enumerate(("Code", "Day"))
    )
    assert purpose(text(1, is_table=True, children=tuple(columns))) is None
    assert purpose(text(1, "Enter the code we sent you", covered=True)) == "code"
