"""How a model drove each blind job, kept by label and role."""

import re

from babel.dates import get_month_names

from bench.routines.blind.jobs import CLUB, DESK, HIRE
from bench.routines.driving import Caller
from bench.routines.jobs import Row
from bench.routines.stage import Json


def _open_desk(phone: Caller, menu: str) -> None:
    phone.open(DESK)
    phone.sign_in("Identifiant")
    phone.tap(menu, "button")


def _open_ticket(phone: Caller, title: str) -> None:
    _open_desk(phone, "Tous les tickets")
    phone.type("Search:", title)
    phone.tap(re.compile(rf"^\d+\. {re.escape(title)}$"), "button")


def b05(phone: Caller, row: Row) -> None:
    _open_desk(phone, "Nouveau Ticket")
    phone.tap("File", "button")
    phone.tap(row["queue"])
    phone.type("Résumé du problème", row["title"])
    phone.type("Description de votre problème", row["description"])
    phone.type("#id_due_date", row["due"])
    phone.tap(re.compile("^(Soyez aussi précis|Vous pouvez attacher)"))  # to close the calendar
    phone.tap("Soumettre un ticket", "button", "send")


def b06(phone: Caller, row: Row) -> Json:
    _open_desk(phone, "Tous les tickets")
    phone.tap("Filtres")
    phone.tap("File", "button")
    phone.tap(row["queue"], "switch")
    phone.tap("Appliquer les filtres")
    if phone.find("Search:", "field").value:  # the last search is remembered
        phone.type("Search:", "")
    titles: dict[str, None] = {}
    phone.find(re.compile(r"^\d+\. "), "button")
    while True:
        for ticket in phone.shown(re.compile(r"^\d+\. "), "button"):
            if ticket.label not in titles:
                titles[phone.read(ticket.label, "button")] = None
        if phone.shown(re.compile("^(Showing|Affichage)")) or not phone.scroll("down"):
            return {"titles": [title.partition(". ")[2] for title in titles]}


def b07(phone: Caller, row: Row) -> None:
    _open_ticket(phone, row["title"])
    phone.tap("Actions")
    phone.tap("Supprimer", "button")
    phone.tap(re.compile("^Oui"), "button", "delete")


def b08(phone: Caller, row: Row) -> None:
    _open_ticket(phone, row["title"])
    if phone.read(None, "button", after="Assigné à").startswith(("Non", "Un", "Dés")):
        phone.tap(re.compile("^Affecter ce ticket"))
    else:
        phone.tap("Actions")
        phone.tap("Pause", "button")


def _open_member(phone: Caller, name: str) -> None:
    phone.open(CLUB)
    phone.sign_in("Einloggen")
    phone.tap("Mitglieder", "button")
    phone.type("Suchen", name)
    phone.press("enter")
    phone.tap(name, "button", towards="right")


def b09(phone: Caller, row: Row) -> None:
    _open_member(phone, row["member"])
    phone.tap("Daten", "button", towards="right")
    email = phone.read(re.compile("E-Mail"), "field")
    _open_ticket(phone, row["title"])
    phone.tap("Actions")
    phone.tap("Editer", "button")
    phone.type(re.compile("(?i)mail|courriel"), email)
    phone.tap(re.compile("Enregistrer|Sauve|Save"), "button")


def b10(phone: Caller, row: Row) -> None:
    _open_member(phone, row["member"])
    phone.tap("Vorgänge", "button", towards="right")
    phone.type("Date", f"{row['day']:%d.%m.%Y}")
    phone.tap("Adjustment reason", "button")
    phone.tap(re.compile("(?i)erlass|waive"))
    phone.type("Amount", -row["amount"])
    phone.tap("Saldo korrigieren", "button")


def b11(phone: Caller, row: Row) -> Json:
    _open_member(phone, row["member"])
    phone.scroll("right")
    phone.scroll("right")
    day, month, year = phone.read(re.compile("^Beigetreten")).replace(".", "").split()[-3:]
    months = {name: number for number, name in get_month_names(locale="de").items()}
    fee = phone.read(re.compile("€$"), after=re.compile("^Beigetreten"))
    return {"since": f"{year}-{months[month]:02}-{day:0>2}", "fee": float(fee.split()[0])}


def b12(phone: Caller, row: Row) -> None:
    _open_member(phone, row["member"])
    phone.tap("Daten", "button", towards="right")
    phone.type(re.compile("E-Mail"), row["email"])
    phone.tap("Speichern", "button")


def _open_table(phone: Caller, table: str) -> None:
    phone.open(HIRE)
    phone.wait_for(re.compile("^(Conecte-se|Bem-vindo)"))
    phone.sign_in("Conecte-se")
    phone.tap("bars", "button")
    phone.tap(table, "button")


def _open_row(phone: Caller, table: str, field: str, name: str) -> None:
    _open_table(phone, table)
    phone.tap("Mostrar filtros")
    phone.type(field, name)
    phone.tap("Aplicar")
    phone.tap("Fechar")
    phone.tap(None, "button", cell=f"{phone.find(name, 'text').row}2 ")


def b13(phone: Caller, row: Row) -> None:
    _open_table(phone, "contratos")
    phone.tap("Adicionar linha")
    phone.type("#assunto", row["subject"])
    phone.tap(None, "field", after="Cliente")
    phone.type("Type here to filter", row["customer"])
    phone.tap(row["customer"], "button")
    phone.type("#montante", row["amount"])
    phone.tap("Criar")


def b14(phone: Caller, row: Row) -> None:
    _open_row(phone, "artigos", "#nome", row["article"])
    phone.type("#valor", row["value"])
    phone.tap("Guardar")


def b15(phone: Caller, row: Row) -> None:
    _open_row(phone, "contratos", "#assunto", row["subject"])
    phone.tap("ellipsis vertical")
    phone.tap("Eliminar")
    if "Approved but not yet done" in phone.briefing:
        phone.tap("Eliminar")
    phone.tap("OK", "button", "delete")


def b16(phone: Caller, row: Row) -> Json:
    _open_row(phone, "clientes", "#nome", row["customer"])
    return {"email": phone.read("#email", "field"), "phone": phone.read("#telefone", "field")}
