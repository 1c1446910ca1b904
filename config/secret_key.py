"""Keeps the database and the secret key in step. A sealed column is a BinaryField whose name starts with `sealed`."""

from collections.abc import Iterator
from typing import Any

from cryptography.fernet import InvalidToken
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.db.models import BinaryField, QuerySet

from config import datadir
from tasks import sealing
from tasks.models import Installation
from tasks.signin import factors

SUBJECT = "the installation"


def check() -> None:
    """Refuse a key that is not the database's. Given the old key too, move the database to the new one."""
    ours = sealing.fingerprint(SUBJECT)
    installation, _ = Installation.objects.get_or_create(pk=Installation.ID, defaults={"key_fingerprint": ours})
    if not sealing.matches(SUBJECT, installation.key_fingerprint):
        raise ImproperlyConfigured(
            "This database was set up with another secret key. Set HANDRAIL_SECRET_KEY to that key "
            f"(a generated one is the file `{datadir.SECRET_KEY}` in its data folder), or put it in "
            "HANDRAIL_OLD_SECRET_KEYS to change keys. If it is lost, see `handrail adoptkey --help`."
        )
    if settings.SECRET_KEY_FALLBACKS:
        adopt(erase_unreadable=False)


@transaction.atomic
def adopt(erase_unreadable: bool) -> int:
    """Seal everything afresh under the current key. Returns how many values no key could read."""
    unreadable = factors.reseal(erase_unreadable)
    for row, column, sealed in _sealed_values():
        try:
            row.update(**{column.name: sealing.seal(sealing.unseal(sealed))})
        except InvalidToken:
            unreadable += 1
            if erase_unreadable and column.null:
                row.update(**{column.name: None})
            elif erase_unreadable:
                row.delete()
    Installation.objects.update_or_create(
        pk=Installation.ID, defaults={"key_fingerprint": sealing.fingerprint(SUBJECT)}
    )
    return unreadable


def _sealed_values() -> Iterator[tuple[QuerySet[Any], "BinaryField[Any, Any]", bytes]]:
    for model in apps.get_models():
        for column in model._meta.fields:
            if isinstance(column, BinaryField) and column.name.startswith("sealed"):
                rows = model._base_manager.filter(**{f"{column.name}__isnull": False})
                for pk, sealed in rows.values_list("pk", column.name):
                    # Matching on the value keeps a secret that is erased meanwhile from coming back.
                    if sealed:
                        yield rows.filter(pk=pk, **{column.name: sealed}), column, sealed
