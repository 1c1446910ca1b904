import pytest

from devices.consent import DONE, NO, YES, decide, kind_of_text


def listed(words):
    """Those that are written out, with no choices."""
    return [word for word in words.split("|") if not set(word) & set("()") and word == word.strip()]


@pytest.mark.parametrize(
    ("words", "at_a_login", "at_a_confirmation"),
    [(YES, {"by_hand"}, {"approve"}), (NO, {"decline"}, {"decline"}), (DONE, {"by_hand"}, {"by_hand", "text"})],
    ids=["yes", "no", "done"],
)
def test_each_word_has_one_meaning_and_only_a_yes_approves(words, at_a_login, at_a_confirmation):
    assert {kind_of_text(word, "need_login") for word in listed(words)} == at_a_login
    assert {kind_of_text(word, "needs_confirmation") for word in listed(words)} == at_a_confirmation


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("OK, I’ve signed in.", "by_hand"),
        ("ya esta", "by_hand"),
        ("हो गया", "by_hand"),
        ("No thanks", "decline"),
        ("i cant", "decline"),
        ("ไม่", "decline"),
        ("not done", "text"),
        ("done?", "text"),
        ("#done$", "text"),
        ("done.done", "text"),
        ("Ready123", "text"),
    ],
)
def test_what_says_more_than_done_or_no_may_be_a_password(text, kind):
    assert kind_of_text(text, "need_login") == kind


@pytest.mark.parametrize("text", ["si", "yés", "да", "continue", "ready", "ok done", "I'm logged in"])
def test_a_mere_acknowledgement_decides_no_confirmation(text):
    assert kind_of_text(text, "needs_confirmation") == "text"


@pytest.mark.parametrize(
    ("given", "kind", "note"),
    [
        ({"text": "Yes, send it"}, "approve", None),
        ({"approved": True, "text": "Continue"}, "approve", None),
        ({"approved": True, "text": " only the small one "}, "approve", "only the small one"),
        ({"approved": True, "text": "stop"}, "approve", "stop"),
        ({"approved": False, "text": "never mind"}, "decline", None),
        ({"kind": "by_hand", "text": "with the other card"}, "by_hand", "with the other card"),
        ({"text": "later"}, "text", "later"),
    ],
)
def test_a_verdict_keeps_only_a_note_that_says_more(given, kind, note):
    answer = decide("needs_confirmation", "send", **given)
    assert (answer.kind, answer.text) == (kind, note)
