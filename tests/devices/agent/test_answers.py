import pytest

from devices.agent.guard import Guard, Vocabulary
from devices.agent.handoffs.answers import read_answer
from devices.agent.handoffs.memory import Pending
from devices.protocol import Answer, Continues


@pytest.mark.parametrize(
    ("control_type", "kind", "text", "agreed", "typed"),
    [
        ("captcha", "text", "Ready", None, ["Ready"]),
        ("captcha", "text", "skip", None, ["skip"]),
        ("captcha", "text", "code: 12", None, ["code: 12"]),
        ("need_login_details", "text", " pass word ", None, [" pass word "]),
        ("need_login_details", "by_hand", "done", True, []),
        ("need_login", "decline", "no", False, []),
        ("need_login", None, "I'm logged in", True, []),
    ],
)
def test_the_kind_of_an_answer_says_whether_its_text_is_typed(control_type, kind, text, agreed, typed):
    continues = Continues(task_id="t", control_type=control_type, prompt="?", answer=Answer(kind=kind, text=text))
    answer = read_answer(continues, Pending(question="?"), Guard())
    assert (answer.agreed, [secret.value for secret in answer.secrets], answer.words) == (agreed, typed, "")


def answered(control_type, guard=None, **answer):
    continues = Continues(task_id="t", control_type=control_type, prompt="?", answer=Answer(**answer))
    return read_answer(continues, Pending(question="?"), guard or Guard())


def test_a_users_word_file_adds_ways_to_say_done_and_no_but_no_yes(tmp_path):
    (words := tmp_path / "words.toml").write_text('[sw]\ndone = ["tayari"]\nno = ["=hapana"]')
    guard = Guard(Vocabulary(words))
    said = ("Tayari!", "hapana", "#tayari$", "done")
    assert [answered("need_login", guard, text=text).agreed for text in said] == [True, False, None, True]
    assert answered("needs_confirmation", guard, text="tayari").agreed is None


@pytest.mark.parametrize(
    ("approved", "note", "says_more"),
    [
        (True, "Yes, send it", False),
        (True, "Continue", False),
        (True, "only the small one", True),
        (True, "stop", True),
        (False, "never mind", False),
        (None, "fertig", False),
        (None, "later", True),
    ],
)
def test_a_note_is_guidance_unless_it_only_repeats_the_verdict(approved, note, says_more):
    assert answered("needs_confirmation", approved=approved, text=note).says_more is says_more
