"""A batch that pays on a routine, for tests that play its phones."""

from tasks import lifecycle
from tasks.batches.approval import ledger
from tasks.lifecycle import Answer
from tasks.models import Handoff, Routine
from tests.support.batches import ask, batch_of, tick
from tests.support.dumps import APP
from tests.support.routines import written

SOURCE = '''"""Pay {amount} to {payee}"""

def run(payee: str, amount: Decimal):
    open_app("Desk")
    commit("pay", find("Confirm"), amount=find(id="total"), recipient=find(id="payee"))
    for old in find(id="reminder").all():
        commit("delete", find("Remove").row(old), recipient=old)
'''
ROWS = "payee,amount\nAnn,10.00\nBen,20.00\nCleo,30.00"
TERMS = {"approve": ["pay"], "approve_app": APP, "approve_recipient": "{payee}", "approve_amount": "{amount}"}
TERMS |= {"approve_currency": "EUR", "approve_total": 100}


def routine(pool, source=SOURCE):
    found = Routine.objects.filter(pool=pool, name="Dues").first()
    return found.latest if found else written(pool, source, "Dues")


def paying_batch(pool, author, rows=ROWS, source=SOURCE, terms=TERMS, **changes):
    version = routine(pool, source)
    return batch_of(pool, rows=rows, author=author, routine_version=version, prompt=version.prompt, **terms | changes)


def stop(payee, amount, kind="pay", verdict=None, **commit):
    """What the agent reports of a commit."""
    facts = {"kind": kind, "line": 5, "amount": amount, "recipient": payee, "place": "usual"} | commit
    return {"kind": verdict or kind, "app": APP, "recipient": payee, "commit": facts}


def is_open(task_id):
    return Handoff.objects.get(pk=task_id).is_open


def carry_out(phone):
    """The phone takes the step that was approved, and ends its job."""
    phone.start()
    phone.step(deed={"kind": "pay"})
    phone.finish()
    tick()
    tick()


def pay_the_first(phone, person, payee="Ann", amount="€10.00"):
    tick()
    asked = ask(phone, guarded=stop(payee, amount))
    assert is_open(asked)
    lifecycle.answer_handoff(person, asked, Answer(approved=True))
    carry_out(phone)


def spent(batch):
    batch.refresh_from_db()
    return ledger.spent(batch)
