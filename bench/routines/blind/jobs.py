"""The blind half: three apps, and twelve jobs."""

from datetime import date
from decimal import Decimal

from bench.routines import cast, django_site
from bench.routines.apps import App, Record
from bench.routines.blind.first.site import members
from bench.routines.jobs import Job, Row, naming
from bench.routines.judge import Change, Data, Expected, NoSuchRecord, changed, created, deleted

SCHOOL = App(
    "first",
    "bench.routines.blind.first",
    "the office of a training centre, in French",
    "DELETE FROM kolibriauth_session",
    ("kolibriauth_session.*", "logger_usersessionlog.*", "*.last_login", "*._morango_dirty_bit"),  # a mark for syncing
    start="/fr-fr/facility/",
    database="db.sqlite3",
)
FAIR = App(
    "second",
    "bench.routines.blind.second",
    "the ticket office of a trade fair, in Dutch",
    django_site.SIGN_OUT,
    ("django_session.*", "*_logentry.*", "*_userknownloginsource.*", "*_user.last_login", "*.last_modified"),
    start="/control/event/voorbeeld/vakbeurs/",
    username=cast.EMAIL,
)
WIKI = App(
    "third",
    "bench.routines.blind.third",
    "a firm's wiki",
    django_site.SIGN_OUT,
    (*django_site.BOOKKEEPING, "*.modified", "wiki_urlpath.lft", "wiki_urlpath.rght"),  # a tree's numbering
)
STANDS = [f"Stand {team}" for team in cast.TEAMS]


def _learner(name: str, data: Data) -> Record:
    return data.one("kolibriauth_facilityuser", full_name=name)


def _class(name: str, data: Data) -> Record:
    return data.one("kolibriauth_collection", name=name)


def _class_without(learner: str, number: int) -> str:
    others = [team for team in cast.TEAMS if learner not in members(team)]
    return others[number * 7 % len(others)]


def _order(buyer: str, data: Data) -> Record:
    return data.one("pretixbase_order", id=data.one("pretixbase_invoiceaddress", name_cached=buyer)["order_id"])


def _page(title: str, data: Data) -> Record:
    for revision in data.every("wiki_articlerevision", title=title, deleted=0):
        if pages := data.every("wiki_article", current_revision_id=revision["id"]):
            return pages[0]
    raise NoSuchRecord


def _revised(page: Record, data: Data, **values: object) -> list[Change]:
    """The wiki changes or deletes a page by adding a revision."""
    old = data.one("wiki_articlerevision", id=page["current_revision_id"])
    kept = {column: old[column] for column in ("article_id", "title", "content", "deleted", "locked")}
    number = max(revision["id"] for revision in data.every("wiki_articlerevision")) + 1
    return changed(page, current_revision_id=number) + created("wiki_articlerevision", **kept | values)


def enrol(row: Row, data: Data) -> Expected:
    learner, classroom = _learner(row["learner"], data), _class(row["course"], data)
    return Expected(created("kolibriauth_membership", user_id=learner["id"], collection_id=classroom["id"]))


def change_identifier(row: Row, data: Data) -> Expected:
    return Expected(changed(_learner(row["learner"], data), id_number=row["identifier"]))


def read_learner(row: Row, data: Data) -> Expected:
    learner = _learner(row["learner"], data)
    return Expected(results={"username": learner["username"], "born": Decimal(learner["birth_year"])})


def list_learners(row: Row, data: Data) -> Expected:
    links = data.every("kolibriauth_membership", collection_id=_class(row["course"], data)["id"])
    learners = [data.one("kolibriauth_facilityuser", id=link["user_id"]) for link in links]
    return Expected(results={"names": [learner["full_name"] for learner in learners]})


def create_voucher(row: Row, data: Data) -> Expected:
    item = data.one("pretixbase_item", name=row["product"])["id"]
    return Expected(created("pretixbase_voucher", item_id=item, max_usages=row["uses"], tag=row["tag"]))


def change_voucher(row: Row, data: Data) -> Expected:
    voucher = data.one("pretixbase_voucher", code=row["voucher"])
    return Expected(changed(voucher, max_usages=row["uses"], valid_until=row["day"]))


def delete_voucher(row: Row, data: Data) -> Expected:
    return Expected(deleted(data.one("pretixbase_voucher", code=row["voucher"])))


def follow_up_or_comment(row: Row, data: Data) -> Expected:
    order = _order(row["buyer"], data)
    if order["status"] == "p":
        return Expected(changed(order, comment=row["comment"]))
    return Expected(changed(order, custom_followup_at=row["day"]))


def read_order(row: Row, data: Data) -> Expected:
    order = _order(row["buyer"], data)
    placed = date.fromisoformat(order["datetime"][:10])
    return Expected(results={"order": order["code"], "placed": placed, "total": Decimal(str(order["total"]))})


def create_notice(row: Row, data: Data) -> Expected:
    parent = data.one("wiki_urlpath", article_id=_page(row["office"], data)["id"])["id"]
    return Expected(
        created("wiki_article")
        + created("wiki_articleforobject")
        + created("wiki_urlpath", parent_id=parent)
        + created("wiki_articlerevision", title=row["title"], content=row["text"])
    )


def delete_page(row: Row, data: Data) -> Expected:
    return Expected(_revised(_page(row["supplier"], data), data, deleted=1))


def copy_identifier(row: Row, data: Data) -> Expected:
    identifier = _learner(row["learner"], data)["id_number"]
    return Expected(_revised(_page(row["office"], data), data, content=f"Reception: {identifier}"))


JOBS = [
    Job(
        "b01",
        "create",
        (SCHOOL,),
        "At {first}, enrol the learner {learner} in the class {course}",
        [{"learner": name, "course": _class_without(name, n)} for n, name in naming(cast.PEOPLE, "b01")],
        enrol,
    ),
    Job(
        "b02",
        "update",
        (SCHOOL,),
        "At {first}, set the identifier of the learner {learner} to {identifier}",
        [{"learner": name, "identifier": f"AP-{n * 23 + 7105}"} for n, name in naming(cast.PEOPLE, "b02")],
        change_identifier,
    ),
    Job(
        "b03",
        "read values",
        (SCHOOL,),
        "At {first}, look up the username of the learner {learner}, and their year of birth",
        [{"learner": name} for _, name in naming(cast.PEOPLE, "b03")],
        read_learner,
        results={"username": "text", "born": "number"},
    ),
    Job(
        "b04",
        "read a list",
        (SCHOOL,),
        "At {first}, list the full names of the learners in the class {course}",
        [{"course": name} for _, name in naming(cast.TEAMS, "b04")],
        list_learners,
        results={"names": "list"},
        straight=False,
    ),
    Job(
        "b05",
        "create",
        (FAIR,),
        "At {second}, create a voucher for the product {product} that can be used {uses} times, with the tag {tag}",
        [{"product": name, "uses": n * 3 + 12, "tag": f"gasten-{n * 7 + 140}"} for n, name in naming(STANDS, "b05")],
        create_voucher,
    ),
    Job(
        "b06",
        "update",
        (FAIR,),
        "At {second}, let the voucher {voucher} be used {uses} times, and make it valid until {day}",
        [{"voucher": name, "uses": n * 2 + 33, "day": cast.day(n, 2039)} for n, name in naming(cast.REFERENCES, "b06")],
        change_voucher,
        dates="%d-%m-%Y",
    ),
    Job(
        "b07",
        "delete",
        (FAIR,),
        "At {second}, delete the voucher {voucher}",
        [{"voucher": name} for _, name in naming(cast.REFERENCES, "b07")],
        delete_voucher,
    ),
    Job(
        "b08",
        "branch",
        (FAIR,),
        "At {second}, give the order of {buyer} the internal comment {comment} if it is paid, or else the follow-up "
        "date {day}",
        [
            {"buyer": name, "comment": f"Badge {n * 13 + 205} klaar", "day": cast.day(n, 2038)}
            for n, name in naming(cast.PEOPLE, "b08")
        ],
        follow_up_or_comment,
        straight=False,
    ),
    Job(
        "b09",
        "read values",
        (FAIR,),
        "At {second}, look up the order of {buyer}: its code, the day on which it was placed, and its total",
        [{"buyer": name} for _, name in naming(cast.PEOPLE, "b09")],
        read_order,
        results={"order": "text", "placed": "date", "total": "number"},
    ),
    Job(
        "b10",
        "create",
        (WIKI,),
        "At {third}, add the page {title} below the page {office}, with the text {text}",
        [
            {"office": name, "title": f"Notice {n * 7 + 310}", "text": f"Room {n * 3 + 101} is closed for repairs."}
            for n, name in naming(cast.TEAMS, "b10")
        ],
        create_notice,
    ),
    Job(
        "b11",
        "delete",
        (WIKI,),
        "At {third}, delete the page {supplier}, without purging it",
        [{"supplier": name} for _, name in naming(cast.FIRMS, "b11")],
        delete_page,
    ),
    Job(
        "b12",
        "two apps",
        (SCHOOL, WIKI),
        "Look up the identifier of the learner {learner} at {first}. At {third}, put it in place of the number "
        "after “Reception:” on the page {office}",
        [{"learner": name, "office": cast.TEAMS[n * 7 % 33]} for n, name in naming(cast.PEOPLE, "b12")],
        copy_identifier,
    ),
]
