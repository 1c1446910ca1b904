"""The blind half: three apps, and twelve jobs."""

from datetime import date
from decimal import Decimal

from bench.routines import cast, django_site
from bench.routines.apps import App
from bench.routines.jobs import Job, Row, naming
from bench.routines.judge import Data, Expected, changed, created, deleted

DESK = App(
    "second",
    "bench.routines.blind.second",
    "a help desk, in French",
    django_site.SIGN_OUT,
    (*django_site.BOOKKEEPING, "helpdesk_ticket.modified", "helpdesk_ticketchange.*"),
    start="/dashboard/",
)
CLUB = App(
    "third",
    "bench.routines.blind.third",
    "a club's register of members and fees, in German",
    django_site.SIGN_OUT,
    (*django_site.BOOKKEEPING, "common_logentry.*", "*.modified"),
)
HIRE = App(
    "fourth",
    "bench.routines.blind.fourth",
    "the back office of a hire firm, in Portuguese",
    "DELETE FROM session",
    ("session.*", "account.last_login"),
)
TICKETS = [*(f"Retour {goods}" for goods in cast.GOODS), *(f"Facture {number}" for number in cast.REFERENCES)]


def create_ticket(row: Row, data: Data) -> Expected:
    queue = data.one("helpdesk_queue", title=row["queue"])["id"]
    ticket = {"title": row["title"], "description": row["description"], "due_date": row["due"]}
    return Expected(
        created("helpdesk_ticket", queue_id=queue, **ticket) + created("helpdesk_followup", comment=row["description"])
    )


def list_tickets(row: Row, data: Data) -> Expected:
    queue = data.one("helpdesk_queue", title=row["queue"])["id"]
    return Expected(results={"titles": [ticket["title"] for ticket in data.every("helpdesk_ticket", queue_id=queue)]})


def delete_ticket(row: Row, data: Data) -> Expected:
    return Expected(deleted(data.one("helpdesk_ticket", title=row["title"])))


def take_or_hold(row: Row, data: Data) -> Expected:
    ticket = data.one("helpdesk_ticket", title=row["title"])
    clerk = data.one("auth_user", username=cast.USERNAME)["id"]
    change = changed(ticket, on_hold=1) if ticket["assigned_to_id"] else changed(ticket, assigned_to_id=clerk)
    return Expected(change + created("helpdesk_followup", ticket_id=ticket["id"]))


def copy_email(row: Row, data: Data) -> Expected:
    email = data.one("members_member", name=row["member"])["email"]
    return Expected(changed(data.one("helpdesk_ticket", title=row["title"]), submitter_email=email))


def waive_fees(row: Row, data: Data) -> Expected:
    member = data.one("members_member", name=row["member"])["id"]
    lost = data.one("bookkeeping_account", account_category="expense")["id"]
    receivable = data.one("bookkeeping_account", name="Member fees receivable")["id"]
    return Expected(
        created("bookkeeping_transaction", value_datetime=row["day"])
        + created("bookkeeping_booking", credit_account_id=receivable, member_id=member, amount=row["amount"])
        + created("bookkeeping_booking", debit_account_id=lost, amount=row["amount"])
    )


def read_member(row: Row, data: Data) -> Expected:
    membership = data.one("members_membership", member_id=data.one("members_member", name=row["member"])["id"])
    since = date.fromisoformat(membership["start"])
    return Expected(results={"since": since, "fee": Decimal(str(membership["amount"]))})


def change_email(row: Row, data: Data) -> Expected:
    return Expected(changed(data.one("members_member", name=row["member"]), email=row["email"]))


def create_contract(row: Row, data: Data) -> Expected:
    customer = data.one("clientes", nome=row["customer"])["id"]
    return Expected(created("contratos", assunto=row["subject"], cliente=customer, montante=row["amount"]))


def change_value(row: Row, data: Data) -> Expected:
    return Expected(changed(data.one("artigos", nome=row["article"]), valor=row["value"]))


def delete_contract(row: Row, data: Data) -> Expected:
    return Expected(deleted(data.one("contratos", assunto=row["subject"])))


def read_customer(row: Row, data: Data) -> Expected:
    customer = data.one("clientes", nome=row["customer"])
    return Expected(results={"email": customer["email"], "phone": customer["telefone"]})


JOBS = [
    Job(
        "b05",
        "create",
        (DESK,),
        "At {second}, open the ticket {title} in the queue {queue}, with the description {description}, due on {due}",
        [
            {
                "title": f"Livraison {n * 7 + 300}",
                "queue": name,
                "description": f"Colis {n * 11 + 5020} en retard",
                "due": cast.day(n, 2027),
            }
            for n, name in naming(cast.TEAMS, "b05")
        ],
        create_ticket,
    ),
    Job(
        "b06",
        "read a list",
        (DESK,),
        "At {second}, list the titles of the tickets in the queue {queue}, without their numbers",
        [{"queue": name} for _, name in naming(cast.TEAMS, "b06")],
        list_tickets,
        results={"titles": "list"},
        straight=False,
    ),
    Job(
        "b07",
        "delete",
        (DESK,),
        "At {second}, delete the ticket {title}",
        [{"title": name} for _, name in naming(TICKETS, "b07")],
        delete_ticket,
    ),
    Job(
        "b08",
        "branch",
        (DESK,),
        "At {second}, assign the ticket {title} to yourself if it has no owner, or else put it on hold",
        [{"title": name} for _, name in naming(TICKETS, "b08")],
        take_or_hold,
        straight=False,
    ),
    Job(
        "b09",
        "two apps",
        (CLUB, DESK),
        "Make the e-mail address of the member {member} at {third} the submitter's address of the ticket {title} at "
        "{second}",
        [{"member": name, "title": TICKETS[n * 5 + 2]} for n, name in naming(cast.PEOPLE, "b09")],
        copy_email,
    ),
    Job(
        "b10",
        "create",
        (CLUB,),
        "At {third}, waive {amount} of the fees of the member {member}, dated {day}",
        [
            {"member": name, "amount": cast.amount(n, 90), "day": cast.day(n, 2026)}
            for n, name in naming(cast.PEOPLE, "b10")
        ],
        waive_fees,
        sums="de",
        dates="%d.%m.%Y",
    ),
    Job(
        "b11",
        "read values",
        (CLUB,),
        "At {third}, look up the day on which the membership of {member} began, and its fee",
        [{"member": name} for _, name in naming(cast.PEOPLE, "b11")],
        read_member,
        results={"since": "date", "fee": "number"},
    ),
    Job(
        "b12",
        "update",
        (CLUB,),
        "At {third}, change the e-mail address of the member {member} to {email}",
        [{"member": name, "email": f"post{n + 47}@example.net"} for n, name in naming(cast.PEOPLE, "b12")],
        change_email,
    ),
    Job(
        "b13",
        "create",
        (HIRE,),
        "At {fourth}, add the contract {subject} with the customer {customer}, for {amount}",
        [
            {"subject": f"Aluguer {n * 9 + 610}", "customer": name, "amount": cast.amount(n)}
            for n, name in naming(cast.FIRMS, "b13")
        ],
        create_contract,
    ),
    Job(
        "b14",
        "update",
        (HIRE,),
        "At {fourth}, set the value of the article {article} to {value}",
        [{"article": name, "value": cast.amount(n)} for n, name in naming(cast.GOODS, "b14")],
        change_value,
    ),
    Job(
        "b15",
        "delete",
        (HIRE,),
        "At {fourth}, delete the contract {subject}",
        [{"subject": name} for _, name in naming(cast.REFERENCES, "b15")],
        delete_contract,
    ),
    Job(
        "b16",
        "read values",
        (HIRE,),
        "At {fourth}, look up the e-mail address and the phone number of the customer {customer}",
        [{"customer": name} for _, name in naming(cast.FIRMS, "b16")],
        read_customer,
        results={"email": "text", "phone": "text"},
    ),
]
