"""A screen with far too much text is cut to what can be read beside other phones."""

import pytest

from devices.agent.actions import Tap
from devices.agent.guard import Guard
from devices.agent.guard.plain_text import KEPT_LONG_TEXTS, READ_CHARS, reading
from devices.agent.handoffs.questions import TOO_LONG
from devices.agent.screen.long_texts import CUT, MAX_LINES, MAX_SCREEN_CHARS
from devices.agent.screen.uiautomator import read_dump
from devices.agent.secrets.scrubbing import Scrubber, hashes_of, secret_boxes
from devices.kinds import MONEY
from tests.support.chain import Chain, Plans
from tests.support.dumps import StillPhone, button, dump, field, node


def test_the_longest_texts_share_the_limit_and_labels_stay_whole():
    screen = read_dump(dump(node(0, "a" * 90_000), field(1, "Note", "b" * 500_000), button(2, "Pay now")))
    text, note, pay = screen.elements
    assert (text.label.endswith(CUT), note.value.endswith(CUT), pay.label) == (True, True, "Pay now")
    assert len(text.label) == len(note.value)
    assert MAX_SCREEN_CHARS - 100 < len(screen.text) < MAX_SCREEN_CHARS + 100


def test_a_text_within_the_limit_is_whole_however_many_lines_it_has():
    lines = [f"Line {number}" for number in range(5000)]
    [element] = read_dump(dump(node(0, "\n".join(lines)))).elements
    assert (len(element.names), " ".join(element.names)) == (MAX_LINES + 1, " ".join(lines))


def test_the_guard_reads_both_ends_of_a_long_question():
    screen = read_dump(dump(node(0, "word " * 10_000 + "Pay this bill?"), button(2, "OK")))
    assert Guard().judge(Tap(element=1).aim(screen), screen).kind == "pay"


def test_few_long_texts_are_remembered_and_none_whole():
    read = []
    remembering = reading(read.append)
    texts = [f"{number} " + "x" * 9000 for number in range(KEPT_LONG_TEXTS + 1)]
    for text in ["Pay", *texts, texts[-1], texts[0], "Pay"]:
        remembering(text)
    assert len(read) == 1 + len(texts) + 1
    assert max(map(len, read)) == READ_CHARS


def test_a_secret_at_the_cut_or_beyond_it_does_not_show():
    screen = read_dump(dump(node(0, "x" * (MAX_SCREEN_CHARS - 6) + "plum-tractor-91" + "x" * 100)))
    safe = Scrubber(hashes_of("password", "plum-tractor-91")).screen(screen, Guard())
    assert "plum" in screen.text
    assert "plum" not in safe.text
    assert secret_boxes(screen, safe) == [screen.elements[0].bounds]


def stop_for(number, *nodes):
    screen = read_dump(dump(*nodes))
    verdict = Guard().judge(Tap(element=number).aim(screen), screen)
    return verdict and verdict.kind


@pytest.mark.parametrize("padding", ["word " * 1000, "- " * 3000, "word " * 30_000], ids=["prose", "marks", "cut"])
def test_nothing_in_the_unread_part_of_a_text_frees_a_step_or_makes_it_milder(padding):
    hidden = f"{padding}Pay $900 to Ann?{padding}"
    stops = [stop_for(1, node(0, hidden), button(2, label)) for label in ("OK", "Let's go", "Send", "Pay", "Cancel")]
    assert {*stops[:4], stop_for(0, button(0, hidden, kind="View"))} <= {"blind", *MONEY}
    assert stops[4] is None


def test_blanks_do_not_hide_a_sum_in_a_field():
    assert stop_for(1, field(0, "To Ann", f"{' ' * 5000}$900{' ' * 5000}"), button(2, "Send")) == "transfer"


def test_a_long_page_can_still_be_moved_about():
    links = [button(2 + n, label, kind="View") for n, label in enumerate(["Older posts", "About us", "Archive"])]
    assert stop_for(1, node(0, "word " * 1000), *links) is None


async def test_a_step_beside_an_unread_text_is_left_to_a_person_who_is_told_so():
    phone = StillPhone(node(0, "word " * 1000), button(2, "Pay"))
    question = await Chain("Pay", Plans(Tap(element=1)), phone).start()
    assert TOO_LONG in question.prompt
    assert question.guarded.only_a_person == TOO_LONG
