"""How a model drove each blind job, kept by label and role."""

import re

from babel.numbers import parse_decimal

from bench.routines.blind.jobs import FAIR, SCHOOL, WIKI
from bench.routines.driving import Caller
from bench.routines.jobs import Row
from bench.routines.stage import Json

SEARCH, IDENTIFIER = "Rechercher un utilisateur...", "Identifiant (optionnel)"


def _open_school(phone: Caller) -> None:
    phone.open(SCHOOL)
    phone.wait_for(re.compile("^(Se connecter à Kolibri|Nouvelle classe)$"))
    if phone.shown("Se connecter à Kolibri"):
        phone.tap("Se connecter à Kolibri")
        phone.type("Nom d'utilisateur", SCHOOL.username)  # a stored login does not answer this first step
        phone.tap("Suivant")
        phone.wait_for(None, "password")
        phone.ask_for_login("password")
        phone.type_secret("password", "password")
        phone.tap("Se connecter", "button")
        phone.wait_for("Nouvelle classe")


def _open_class(phone: Caller, name: str) -> None:
    _open_school(phone)
    phone.tap(name, "button")
    phone.wait_for("Éducateurs", after="Options")


def _open_learner(phone: Caller, name: str) -> None:
    _open_school(phone)
    phone.tap("Utilisateurs", "button")
    _search(phone, name)
    phone.tap("container", "button", cell=phone.find(name, "text").row)
    phone.tap("Modifier les détails")
    phone.wait_for("Nom complet", "field")


def _search(phone: Caller, name: str) -> None:
    phone.wait_for(SEARCH, "field")
    phone.type(SEARCH, name)
    phone.wait_for(re.compile(r"^1 - \d de \d$"))


def b01(phone: Caller, row: Row) -> None:
    _open_class(phone, row["course"])
    phone.tap("Inscrire les apprenants")
    _search(phone, row["learner"])
    phone.tap(row["learner"], "button")
    phone.tap("Confirmer")
    phone.wait_for("Apprenant inscrit")


def b02(phone: Caller, row: Row) -> None:
    _open_learner(phone, row["learner"])
    phone.type(IDENTIFIER, row["identifier"])
    phone.tap("Enregistrer")
    phone.wait_for(SEARCH, "field")


def b03(phone: Caller, row: Row) -> Json:
    _open_learner(phone, row["learner"])
    username = phone.read("Nom d'utilisateur", "field")
    return {"username": username, "born": int(phone.read(None, "button", after="Année de naissance"))}


def b04(phone: Caller, row: Row) -> Json:
    _open_class(phone, row["course"])
    names: dict[str, None] = {}
    while True:
        for learner in phone.shown(None, "text", cell="c1 "):
            if learner.label not in names and "heading" not in learner.states:
                names[phone.read(learner.label, "text")] = None
        if not phone.scroll("down"):
            return {"names": list(names)}


def _open_fair(phone: Caller, menu: str) -> None:
    phone.open(FAIR)
    phone.sign_in("Log in")
    phone.tap("Navigatie schakelen")
    phone.tap(menu, "button")


def _find_voucher(phone: Caller, code: str) -> None:
    _open_fair(phone, "Vouchers")
    phone.type("Zoek voucher", code)
    phone.tap("Filter", "button")


def _open_order(phone: Caller, buyer: str) -> None:
    _open_fair(phone, "Bestellingen")
    phone.type("Zoek naar…", buyer)
    phone.tap("Filter", "button")
    phone.tap(None, "button", cell=f"{phone.find(buyer, 'text').row}2 ")


def b05(phone: Caller, row: Row) -> None:
    _open_fair(phone, "Vouchers")
    phone.tap("Maak een nieuwe voucher aan")
    phone.type("Maximaal gebruik", row["uses"])
    phone.tap(re.compile("^Product"), "button")
    phone.wait_for(re.compile("^Stand "), "button")
    phone.tap(row["product"], "button")
    phone.type("Tag Optioneel", row["tag"])
    phone.tap("Opslaan", "button")


def b06(phone: Caller, row: Row) -> None:
    _find_voucher(phone, row["voucher"])
    phone.tap(row["voucher"], "button")
    phone.type("Maximaal gebruik", row["uses"])
    phone.type("Datum", f"{row['day']:%d-%m-%Y}")
    phone.tap("Product", "text")  # to close the calendar
    phone.tap("Opslaan", "button")


def b07(phone: Caller, row: Row) -> None:
    _find_voucher(phone, row["voucher"])
    phone.tap(None, "switch", cell=phone.find(row["voucher"], "button").row)
    phone.tap(re.compile("^Verwijder geselecteerde"))
    phone.tap("Verwijderen", "button", "delete")


def b08(phone: Caller, row: Row) -> None:
    _open_order(phone, row["buyer"])
    if phone.read(re.compile("^(Betaald|Openstaand)$"), "text") == "Betaald":
        phone.type("Opmerking", row["comment"])
    else:
        phone.type("Datum voor opvolging", f"{row['day']:%d-%m-%Y}")
        phone.tap(re.compile("^We zullen"))  # to close the calendar
    phone.tap("Commentaar bijwerken", "button")


def b09(phone: Caller, row: Row) -> Json:
    _open_order(phone, row["buyer"])
    code = phone.read(None, "text", after="Bestelcode")
    day, month, year = phone.read(None, "text", after="Besteldatum").split()[0].split("-")
    total = parse_decimal(phone.read(None, "text", after="Totaal").split()[-1], "nl")
    return {"order": code, "placed": f"{year}-{month:0>2}-{day:0>2}", "total": float(total)}


def _open_page(phone: Caller, title: str) -> None:
    phone.open(WIKI)
    phone.sign_in("Log me in...")
    phone.tap("Toggle navigation")
    phone.type(None, title)
    phone.press("enter")
    phone.tap(title, "button")


def b10(phone: Caller, row: Row) -> None:
    _open_page(phone, row["office"])
    menu = f"Sub-articles for {row['office']}"
    phone.tap(menu, "button", after=menu)  # the second of that name
    phone.tap(re.compile("^New article below"))
    phone.type("Title", row["title"])
    phone.type("Contents", row["text"])
    phone.tap(re.compile("^Create"), "button")


def b11(phone: Caller, row: Row) -> None:
    _open_page(phone, row["supplier"])
    phone.tap("Edit")
    phone.tap("Delete article")
    phone.tap("Yes, I am sure", "switch")
    phone.tap("Delete article", "button", "delete")


def b12(phone: Caller, row: Row) -> None:
    _open_learner(phone, row["learner"])
    number = phone.read(IDENTIFIER, "field")
    _open_page(phone, row["office"])
    phone.tap("Edit")
    phone.type("Contents", f"Reception: {number}")
    phone.tap("Save changes")
