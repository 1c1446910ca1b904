"""Two batches that pay on a routine, approved once. The total of the second is too small for its last rows."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from bench.chaos.records import CAPPED, DUES, Records, Row, grouped
from devices.agent.drivers.simulated.page import Page, SimulatedApp

POOL = "paying"
FIRST = "This is the first of its kind."
SOURCE = '''"""Pay {amount} to {member}"""


def run(member: str, amount: Decimal):
    open_app("Club Desk", restart=True)
    find(id="member").type(member)
    find("Show").tap()
    commit("pay", find(id="pay"), amount=find(id="owed"), recipient=find(id="payee"))
    expect(find("Thank you"))
'''
WAITING = """
    SELECT attempt.task_id, attempt.job_id, why_asked, batch.name AS batch
    FROM tasks_attempt AS attempt JOIN tasks_batch AS batch ON batch.id = batch_id
        JOIN tasks_handoff AS question ON question.task_id = attempt.task_id
    WHERE question.ended_at IS NULL AND why_asked <> '' AND batch.approve_total IS NOT NULL
"""


def owed_to(member: str) -> Decimal:
    return Decimal(500 + int(member.split()[-1]) * 37 % 2000).scaleb(-2)


class ClubDesk(SimulatedApp):
    """Pays a member what they are owed, as often as it is asked to."""

    name, package, colour = "Club Desk", "sim.club", "#7c2d12"

    def show(self, page: Page) -> None:
        page.bar(self.name)
        member = self.values.get("member", "")
        if self.place == "bill":
            page.heading(member, "payee")
            page.text(f"€{owed_to(member)}", "owed")
            page.button("Pay now", lambda: self._pay(member), "pay")
        elif self.place == "paid":
            page.text("Thank you")
        else:
            page.field("member", "Search")
            page.button("Show", lambda: self.go("bill"), "show")

    def _pay(self, member: str) -> None:
        self.record("paid", member)
        self.go("paid")


def sheet(batch: str, rows: int) -> str:
    members = (f"{batch} {number}" for number in range(rows))
    return "member,amount\n" + "".join(f"{member},{owed_to(member)}\n" for member in members)


def total(batch: str, rows: int) -> Decimal:
    covered = rows if batch == DUES else rows // 2
    return sum((owed_to(str(number)) for number in range(covered)), Decimal(0))


def terms(batch: str, rows: int) -> list[str]:
    return [
        *("--approve", "pay", "--approve-app", ClubDesk.package, "--approve-recipient", "{member}"),
        *("--approve-amount", "{amount}", "--approve-currency", "EUR", "--approve-total", str(total(batch, rows))),
    ]


def each_row_is_paid_at_most_once_and_within_the_total(records: Records) -> Iterator[str]:
    payments = _payments(records)
    for batch in (DUES, CAPPED):
        rows = grouped(records.rows, "batch")[batch]
        for row in rows:
            count = payments[row["cells"][0]]
            if count > 1 or (row["state"] == "done" and count == 0):
                yield f"{row['cells'][0]} is {row['state']} and was paid {count} times"
        if (spent := paid_by(records, batch)) > total(batch, len(rows)):
            yield f"{batch} paid {spent}, and its total is {total(batch, len(rows))}"


def a_batch_that_pays_asks_once(records: Records) -> Iterator[str]:
    """A simulated phone that is killed loses its screen, as a real one would not, so that row may ask again.

    So may a row that asks while its batch has paused itself. The first question comes again only if a fault closed it.
    """
    asked, begun = questions(records), records.by_chain("began")
    answered = {answer["task_id"] for answer in records.answers}
    firsts = [each for each in asked if each["why_asked"].startswith(FIRST) and each["task_id"] in answered]
    if len(firsts) != 1:
        yield f"{DUES} had {len(firsts)} first questions answered"
    for each in asked:
        was_killed = len({entry["pid"] for entry in begun[each["job_id"]]}) > 1
        if not (each["why_asked"].startswith(FIRST) or was_killed or "the batch is paused" in each["why_asked"]):
            yield f"{each['task_id']} asked a person: {each['why_asked']}"


def questions(records: Records) -> list[Row]:
    """Those of the batch with enough for every row."""
    return [each for each in records.left_to_people if each["batch"] == DUES]


def paid_by(records: Records, batch: str) -> Decimal:
    theirs = (member for member in _payments(records).elements() if member.startswith(batch))
    return sum(map(owed_to, theirs), Decimal(0))


def figures(records: Records) -> Iterator[str]:
    for batch in (DUES, CAPPED):
        rows = grouped(records.rows, "batch")[batch]
        paid = sum(row["cells"][0] in _payments(records) for row in rows)
        asked = sum(each["batch"] == batch for each in records.left_to_people)
        spent = f"{paid_by(records, batch)} of {total(batch, len(rows))} EUR"
        yield f"Approved once ({batch}): {paid} of {len(rows)} rows paid, {spent}, questions for a person: {asked}"


def _payments(records: Records) -> Counter[str]:
    return Counter(effect["detail"] for effect in records.journalled("effect") if effect["what"] == "paid")
