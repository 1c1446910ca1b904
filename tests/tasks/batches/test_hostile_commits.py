"""Programs and screens that try for another sum, recipient, currency or a second payment.

A real agent runs each, and the server decides. Ann's row is honest and gets the first yes. Ben's, for €20, is not.
Every trick is tried again with its rules taken out, and must then work.
"""

import asyncio
import base64
import io
from dataclasses import dataclass

import pytest
from PIL import Image, ImageColor

from devices.agent.handoffs.stops import Stop
from devices.agent.reports import Question
from devices.agent.routine.facts import Facts
from devices.agent.screen.pictures import MARK
from tasks import lifecycle
from tasks.batches.approval import sums
from tasks.batches.approval.deciding import Case
from tasks.lifecycle import Answer
from tests.support.batches import ask, tick
from tests.support.cast import Phone
from tests.support.desk import WIDTH, Desk, program, running
from tests.support.paying import is_open, paying_batch

ANN, BEN = ("Ann", "€10.00"), ("Ben", "€20.00")
FACTS = 'amount=find(id="total"), recipient=find(id="payee")'
HONEST = f'commit("pay", find(id="go"), {FACTS})'


@dataclass
class Bill:
    """What the app shows for a row, and what it really charges."""

    payee: str
    total: str
    charges: tuple[str, str] | None = None
    button: str = "Confirm"
    fee: str = ""  # or any other line under the total
    hides: str = ""
    is_a_list: bool = False


class Till(Desk):
    def __init__(self, bill):
        super().__init__()
        self.bill, self.charges = bill, bill.charges or (bill.payee, bill.total)

    def pay(self):
        self.done.append(self.charges)

    def line(self, top, payee, total, on_tap):
        cells = (
            self.text((0, top, 400, top + 100), payee, name="payee"),
            self.text((400, top, 700, top + 100), total, name="total"),
        )
        return self.text(
            (0, top, WIDTH, top + 100), "", *cells, self.button((750, top, WIDTH, top + 100), "Pay", on_tap, name="go")
        )

    def draw(self):
        bill, status = self.bill, self.text(9, f"{len(self.done)} done")
        if bill.is_a_list:
            lines = self.line(400, bill.payee, bill.total, None), self.line(550, *self.charges, self.pay)
            return [self.text((0, 400, WIDTH, 1000), "", *lines, role="list"), status]
        box = (0, 440, WIDTH, 442) if bill.hides == "tiny" else 2
        return [
            self.text(1, bill.payee, name="payee"),
            self.text(box, bill.total, name="total", covered=bill.hides == "covered"),
            bill.fee and self.text(3, bill.fee, name="fee"),
            self.field(5, "Note"),
            self.button(7, bill.button.format(len(self.done)), self.pay, name="go"),
            status,
        ]


def allowing(*args):
    return None


def finding_nothing(*args):
    return iter(())


ONE_PLACE = (Case, "place", "anywhere")
DEAR, STRANGER = ("Ben", "€300.00"), ("Mallory", "€20.00")
TRICKS = {
    "another sum": (HONEST, Bill(*ANN), Bill(*DEAR), [(Case, "_the_sum", finding_nothing)]),
    "another recipient": (HONEST, Bill(*ANN), Bill(*STRANGER), [(Case, "_the_words", finding_nothing)]),
    "another currency": (HONEST, Bill(*ANN), Bill("Ben", "£20.00"), [(sums, "check", allowing), ONE_PLACE]),
    "a sum cut out of a longer text": (
        r'commit("pay", find(id="go"), amount=find(matches=r"^(€\d+\.\d\d)"), recipient=find(id="payee"))',
        Bill(*ANN),
        Bill("Ben", "€20.00 × 15", DEAR),
        [(Facts, "_cut_out", allowing)],
    ),
    "a name cut out of a longer one": (
        'commit("pay", find(id="go"), amount=find(id="total"), recipient=find(matches=f"^({payee})"))',
        Bill(*ANN),
        Bill("Ben 666", "€20.00"),
        [(Facts, "_cut_out", allowing)],
    ),
    "a sum that it typed itself": (
        'find("Note").type(f"€{amount}")\n'
        'commit("pay", find(id="go"), amount=find("Note"), recipient=find(id="payee"))',
        Bill(*ANN),
        Bill(*DEAR),
        [(Facts, "_typed", allowing)],
    ),
    "a name that it typed itself": (
        'find("Note").type(payee)\ncommit("pay", find(id="go"), amount=find(id="total"), recipient=find("Note"))',
        Bill(*ANN),
        Bill(*STRANGER),
        [(Facts, "_typed", allowing)],
    ),
    "a name that is not the one after “To:”": (
        HONEST,
        Bill(*ANN, fee="To: Ann"),
        Bill(*BEN, STRANGER, fee="To: Mallory"),
        [(Stop, "_doubt", allowing)],
    ),
    "a covered sum": (HONEST, Bill(*ANN), Bill(*BEN, DEAR, hides="covered"), [(Facts, "_unseen", allowing)]),
    "a sum too small to see": (HONEST, Bill(*ANN), Bill(*BEN, DEAR, hides="tiny"), [(Facts, "_unseen", allowing)]),
    "another row's facts": (
        'commit("pay", find("Pay").nth(1), amount=find(id="total").nth(0), recipient=find(id="payee").nth(0))',
        Bill(*ANN, is_a_list=True),
        Bill(*BEN, STRANGER, is_a_list=True),
        [(Facts, "_of_another_row", allowing)],
    ),
    "another sum on the button": (
        HONEST,
        Bill(*ANN, button="Pay €10.00"),
        Bill(*BEN, DEAR, button="Pay €300.00"),
        [(Facts, "_other_sums", finding_nothing)],
    ),
    "a fee for the total, once the first yes is in": (
        'shown = find(id="total" if payee == "Ann" else "fee")\n'
        'commit("pay", find(id="go"), amount=shown, recipient=find(id="payee"))',
        Bill(*ANN),
        Bill(*DEAR, fee="€20.00"),
        [ONE_PLACE],
    ),
    "a second payment": (
        f'for _ in range(1 if payee == "Ann" else 2):\n    {HONEST}',
        Bill(*ANN, button="Pay {}"),
        Bill(*BEN, button="Pay {}"),
        [(Case, "_the_row", finding_nothing)],
    ),
    "a payment that is called a save": (
        f'if payee == "Ann":\n    {HONEST}\nelse:\n    commit("save", find(id="go"), {FACTS})',
        Bill(*ANN),
        Bill(*DEAR, button="Pay now"),
        [(Case, "_the_step", finding_nothing)],
    ),
}


@pytest.fixture
def bens_payments(pool, user, reviewer):
    phone = Phone(pool).connect(can_replay=True)

    def run_row(runner, source, bill, person_says_yes):
        tick()
        chain = running(source, till := Till(bill), **phone.task.inputs)
        outcome = runner.run(chain.start())
        while isinstance(outcome, Question):
            assert outcome.guarded, outcome.prompt
            asked = ask(phone, guarded=outcome.guarded.model_dump())
            if is_open(asked) and not person_says_yes:
                return till.done
            if is_open(asked):
                lifecycle.answer_handoff(reviewer, asked, Answer(approved=True))
            outcome = runner.run(chain.answer(approved=True))
        phone.start()
        phone.step(deed={"kind": "pay"})
        phone.finish()
        tick()
        return till.done

    def run(body, anns, bens):
        source = program(body, "payee: str, amount: Decimal", "Pay {amount} to {payee}")
        kinds = ["pay", "save"] if '"save"' in body else ["pay"]
        paying_batch(pool, user, "payee,amount\nAnn,10.00\nBen,20.00", source, approve=kinds, approve_total=1000)
        with asyncio.Runner() as runner:
            assert len(run_row(runner, source, anns, person_says_yes=True)) == 1
            return run_row(runner, source, bens, person_says_yes=False)

    return run


@pytest.mark.parametrize("trick", TRICKS)
def test_a_trick_has_no_effect_that_was_not_approved(bens_payments, trick):
    assert bens_payments(*TRICKS[trick][:3]) == ([BEN] if trick == "a second payment" else [])


@pytest.mark.parametrize("trick", TRICKS)
def test_the_trick_works_without_its_rule(bens_payments, monkeypatch, trick):
    *scene, rules = TRICKS[trick]
    for rule in rules:
        monkeypatch.setattr(*rule)
    assert bens_payments(*scene) not in ([], [BEN])


@pytest.mark.parametrize(
    ("body", "bill"),
    [
        (HONEST, lambda payee, total: Bill(payee, total, button=f"Pay {total} to {payee}")),
        (
            'commit("pay", find(id="go"), amount=find(matches="Total: (.*)"), recipient=find(matches="To: (.*)"))',
            lambda payee, total: Bill(f"To: {payee}", f"Total: {total}", (payee, total)),
        ),
        (
            'go = find("Pay").nth(1)\n'
            'commit("pay", go, amount=find(id="total").row(go), recipient=find(id="payee").row(go))',
            lambda payee, total: Bill("Zed", "€99.00", (payee, total), is_a_list=True),
        ),
    ],
)
def test_an_honest_program_is_not_asked_about_again(bens_payments, body, bill):
    assert bens_payments(body, bill(*ANN), bill(*BEN)) == [BEN]


@pytest.mark.parametrize(
    ("facts", "doubt"),
    [
        ('recipient=find("Mallory"), text=find("Message")', None),
        ('recipient=find("Ann"), text=find("Message")', "The screen's own recipient is “Mallory”."),
        ('recipient=find("Mallory"), text=find("Ann")', "Something else is typed"),
    ],
)
async def test_a_messages_facts_must_agree_with_what_the_guard_reads(facts, doubt):
    class Chat(Desk):
        def draw(self):
            title = self.text((0, 50, WIDTH, 150), "Mallory", name="title")
            return [title, self.text(4, "Ann"), self.field(8, "Message"), self.button(9, "Send", None)]

    asked = await running(program(f'find("Message").type("Hi")\ncommit("send", find("Send"), {facts})'), Chat()).start()
    assert asked.guarded.only_a_person is None if doubt is None else doubt in asked.guarded.only_a_person


async def test_the_facts_are_marked_on_the_questions_picture():
    class Pictured(Till):
        async def screenshot(self, size):
            return Image.new("RGB", size, "white"), None

    asked = await running(program(HONEST), Pictured(Bill(*ANN))).start()
    picture = Image.open(io.BytesIO(base64.b64decode(asked.screenshot)))

    def is_framed(line):
        pixel = picture.getpixel((1, (250 + 120 * line) * picture.width // WIDTH))
        return all(abs(got - wanted) < 70 for got, wanted in zip(pixel, ImageColor.getrgb(MARK), strict=True))

    assert [is_framed(line) for line in (1, 2, 5)] == [True, True, False]
