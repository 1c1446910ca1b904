from collections.abc import Iterator
from contextlib import contextmanager

from devices.routines.errors import RoutineError
from tasks.lifecycle import BadInput, Code, Refusal


def no_such_routine() -> Refusal:
    return Refusal(Code.ROUTINE_NOT_FOUND, "There is no such routine in your pools. List your routines for its name.")


@contextmanager
def as_refusals() -> Iterator[None]:
    try:
        yield
    except RoutineError as error:
        raise BadInput(str(error)) from None
