"""Holding a result to its task's `output_schema`. A relay has checked nothing."""

from typing import Any

from devices import protocol, shapes
from tasks.lifecycle.refusals import BadInput
from tasks.models import Task


class Fitting(protocol.Succeeded):
    """A result that the server has checked. No frame is ever read as one."""


class Unchecked(Exception):
    """Leaves the change, since a check may take a second. Apply what `check` returns in the report's place."""

    def __init__(self, schema: dict[str, Any], report: protocol.Succeeded) -> None:
        self._schema, self._report = schema, report

    def check(self) -> Fitting | protocol.Failed:
        report = self._report
        if (misfit := shapes.misfit(self._schema, report.data)) is None:
            return Fitting.model_construct(**dict(report))
        message = f"The result does not fit the output_schema: {misfit}. The phone finished, and said: {report.summary}"
        return protocol.Failed(
            **report.model_dump(include=set(protocol.Finished.model_fields)),
            message=message[: protocol.MAX_TEXT_CHARS],
            data=report.data,
        )


def check_schema(schema: dict[str, Any] | None) -> None:
    """Refuse a bad schema. Call it before a job or a plan is stored with it, and under no lock."""
    if schema is not None:
        try:
            shapes.check_schema(schema)
        except shapes.BadSchema as error:
            raise BadInput(f"output_schema: {error}") from None


def insist_on_a_check(task: Task, report: protocol.Succeeded) -> None:
    if task.job.output_schema and not isinstance(report, Fitting):
        raise Unchecked(task.job.output_schema, report)
