from django.core.exceptions import ValidationError
from django.core.management import CommandError
from django.db.models import Model

from devices.models import Pool


def checked(model: type[Model], field: str, value: str) -> str:
    """The value, if the model's field takes it. SQLite would store any length."""
    try:
        model._meta.get_field(field).clean(value.strip(), None)  # type: ignore[union-attr]
    except ValidationError as error:
        raise CommandError(f"{model.__name__} name {value!r}: {' '.join(error.messages)}") from None
    return value.strip()


def pool_named(name: str) -> Pool:
    """The pool, made if it is new."""
    return Pool.objects.get_or_create(name=checked(Pool, "name", name))[0]
