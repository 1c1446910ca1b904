# mypy: disable-error-code="import-not-found"
"""byro, which keeps a club's members and fees, in German."""

import os
import sys
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any

import django
from django.core.management import call_command

from bench.routines import cast, django_site

CONFIGURATION = """[filesystem]
data = {here}
static = {static}
[site]
debug = False
url = http://club.localhost
https = False
[database]
engine = sqlite3
name = {here}/db.sqlite
[locale]
language_code = de
time_zone = UTC
"""


def seed(clerk: Any) -> None:
    from byro.bookkeeping.models import Transaction
    from byro.bookkeeping.special_accounts import SpecialAccounts
    from byro.common.models.configuration import Configuration
    from byro.members.models import Member, Membership

    club = Configuration.get_solo()
    club.name, club.language, club.currency = "Beispielverein e.V.", "de", "EUR"
    club.mail_from = club.backoffice_mail = "verein@example.org"
    club.save()
    for account in ("donations", "lost_income", "opening_balance"):  # each is made when it is first asked for
        getattr(SpecialAccounts, account)
    for number, person in enumerate(cast.PEOPLE, 101):
        address = f"Lindenweg {number - 100}\n12345 Beispielstadt"
        member = Member.objects.create(number=str(number), name=person, email=cast.email(person), address=address)
        Membership.objects.create(
            member=member, start=cast.day(person, 2024), amount=cast.amount(person, 400), interval=12
        )
        member.update_liabilites()
        for profile in member.profiles:  # or the first look at a member would make them
            profile.save()
        paid = Transaction.objects.create(
            value_datetime=datetime.combine(cast.day(person, 2025), time(), UTC), user_or_context="seed"
        )
        entry = {"amount": cast.amount(number, 900), "memo": "Beitrag", "user_or_context": "seed"}
        paid.debit(account=SpecialAccounts.bank, **entry)
        paid.credit(account=SpecialAccounts.fees_receivable, member=member, **entry)
    call_command("collectstatic", interactive=False, verbosity=0)
    call_command("compress", verbosity=0)


if __name__ == "__main__":
    Path("site.cfg").write_text(CONFIGURATION.format(here=Path.cwd(), static=Path(sys.prefix) / "static"))
    os.environ |= {"BYRO_CONFIG_FILE": "site.cfg", "DJANGO_SETTINGS_MODULE": "byro.settings"}
    django.setup()
    django_site.main(seed)
