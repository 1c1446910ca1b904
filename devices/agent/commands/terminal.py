"""Showing text to the person at a terminal, and asking them a question."""

from prompt_toolkit import PromptSession

from devices.agent.reports import Question
from devices.consent import SECRET_ANSWERS, decide
from devices.protocol import Answer


class Stop(EOFError):
    """The person typed `stop` in place of an answer."""


def _inert(text: str) -> str:
    """Take out control characters, so that no screen or model can drive the terminal."""
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def show(text: str) -> None:
    print(_inert(text))


async def read(label: str, *, secret: bool = False) -> str:
    """Read a line, in a session of its own so that no history holds a secret. Ctrl-C and Ctrl-D raise `EOFError`."""
    session: PromptSession[str] = PromptSession(interrupt_exception=EOFError)
    return await session.prompt_async(_inert(label), is_password=secret, set_exception_handler=False)


async def ask(question: Question) -> Answer:
    """Put the question to the person. Raises `Stop` if they end the job instead."""
    # The question is part of the label: printed text is buffered, and could come after it.
    lead_in = f"{question.prompt}\n"
    fields = {}
    for field in question.fields or []:
        if value := await read(f"{lead_in}{field.label or field.name} (hidden; empty to skip): ", secret=True):
            fields[field.name] = value
        lead_in = ""
    if fields:
        return Answer(kind="fields", fields=fields)
    confirming = question.control_type == "needs_confirmation"
    label = lead_in + ("yes or no: " if confirming else "Answer, or `stop`: ")
    is_secret, text = question.control_type in SECRET_ANSWERS, ""
    while not text.strip():
        text = await read(label, secret=is_secret)
    if not confirming and text.strip() == "stop":
        raise Stop
    return decide(question.control_type, question.guarded.kind if question.guarded else None, text=text)
