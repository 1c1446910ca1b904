import pytest

from devices.agent.guard import Guard
from devices.agent.handoffs.answers import read_answer
from devices.agent.handoffs.memory import Pending
from devices.protocol import Answer, Continues


@pytest.mark.parametrize(
    ("control_type", "text", "typed", "words"),
    [
        ("captcha", "done", ["done"], ""),
        ("captcha", "code: 12", ["code: 12"], ""),
        ("need_login_details", " pass word ", [" pass word "], ""),
        ("need_login", "no", ["no"], ""),
        ("needs_confirmation", "yes", [], "yes"),
    ],
)
def test_the_agent_reads_no_verdict_out_of_text(control_type, text, typed, words):
    continues = Continues(task_id="t", control_type=control_type, prompt="?", answer=Answer(kind="text", text=text))
    answer = read_answer(continues, Pending(question="?"), Guard())
    assert (answer.agreed, [secret.value for secret in answer.secrets], answer.words) == (None, typed, words)
