"""All of a database's rows, as lines of JSON."""

from collections.abc import Iterator
from datetime import datetime, time
from itertools import groupby, islice
from typing import IO, Any

from django.apps import apps
from django.apps.registry import Apps
from django.core import serializers
from django.core.serializers import jsonl
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Model

from tasks.models import Continuation, PhoneRequest, StoredLogin

ROWS_AT_ONCE = 200


class ExactEncoder(DjangoJSONEncoder):
    """Keeps microseconds. Django's own rounds times to the millisecond, and history is ordered by them."""

    def default(self, o: Any) -> Any:
        return o.isoformat() if isinstance(o, datetime | time) else super().default(o)


def dump(lines: IO[str]) -> None:
    """Write every row in Django's `jsonl` format. Its own writer writes each comma by itself, and is far slower."""
    rows, encode = _without_secrets(), ExactEncoder(ensure_ascii=False, separators=(",", ": ")).encode
    while some := serializers.serialize("python", islice(rows, ROWS_AT_ONCE)):
        lines.write("".join(f"{encode(row)}\n" for row in some))


def load(lines: IO[str], models: Apps = apps) -> None:
    """Insert the rows that `dump` wrote. `models` are those of the version that wrote them."""

    class Deserializer(jsonl.Deserializer):
        _get_model_from_node = staticmethod(models.get_model)

    for model, rows in groupby(Deserializer(lines), lambda row: type(row.object)):
        if _can_go_in_bulk(model):
            while some := [row.object for row in islice(rows, ROWS_AT_ONCE)]:
                model._base_manager.bulk_create(some)
        else:
            for row in rows:
                row.save(force_insert=True)


def _can_go_in_bulk(model: type[Model]) -> bool:
    """Whether it is history that `bulk_create` leaves whole. That drops links between rows, and stamps times anew."""
    is_stamped = any(vars(field).get("auto_now") or vars(field).get("auto_now_add") for field in model._meta.fields)
    return model._meta.app_label == "tasks" and not (is_stamped or model._meta.many_to_many)


def _without_secrets() -> Iterator[Model]:
    """Every row, without what people typed for a phone. A backup can hold the secret key, which would open that."""
    for model in apps.get_models():
        if model is not PhoneRequest:
            for row in model._base_manager.order_by("pk").iterator():
                if isinstance(row, Continuation) and row.has_secrets:
                    vars(row).update(Continuation.FORGOTTEN)
                elif isinstance(row, StoredLogin):
                    row.sealed = None
                yield row
