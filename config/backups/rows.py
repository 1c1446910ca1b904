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
    """Django's own rounds times to the millisecond, and history is ordered by them."""

    def default(self, o: Any) -> Any:
        return o.isoformat() if isinstance(o, datetime | time) else super().default(o)


def dump(lines: IO[str]) -> None:
    """In Django's `jsonl` format. Its own writer hands the file each comma by itself, and takes far longer."""
    rows, encode = _without_secrets(), ExactEncoder(ensure_ascii=False, separators=(",", ": ")).encode
    while some := serializers.serialize("python", islice(rows, ROWS_AT_ONCE)):
        lines.write("".join(f"{encode(row)}\n" for row in some))


def load(lines: IO[str], models: Apps = apps) -> None:
    """`models` are those of the version that wrote the lines."""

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
    """History can. An insert in bulk would leave out links between rows, and work some fields out anew."""
    is_stamped = any(vars(field).get("auto_now") or vars(field).get("auto_now_add") for field in model._meta.fields)
    return model._meta.app_label == "tasks" and not (is_stamped or model._meta.many_to_many)


def _without_secrets() -> Iterator[Model]:
    """A backup can hold the secret key, so it leaves out whatever that would open of what people typed for a phone."""
    for model in apps.get_models():
        if model is not PhoneRequest:
            for row in model._base_manager.order_by("pk").iterator():
                if isinstance(row, Continuation) and row.has_secrets:
                    vars(row).update(Continuation.FORGOTTEN)
                elif isinstance(row, StoredLogin):
                    row.sealed = None
                yield row
