"""Making and removing rules. Each is made from what a phone reported, never from typed words."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from devices.kinds import LIFTABLE
from devices.models import Pool
from devices.protocol import Control, Guarded
from devices.routines.recordings import read_record
from tasks.lifecycle import Actor, Code, Refusal
from tasks.models import GuardRule, Handoff, Step
from tasks.models.rule import IN_FORCE, MAX_RULES

TOUCHES = ("tap", "long_press")  # the steps that a rule can be made from


@dataclass(frozen=True)
class Subject:
    """The control that a question or a step was about."""

    pool: Pool
    control: Control
    kind: str  # of the guard's stop. Empty if it made none
    is_commit: bool = False

    @property
    def why_always_asked(self) -> str:
        """Why "never ask" cannot be said of it. Empty if it can."""
        if self.is_commit:
            return "This is a routine’s commit, which no rule lifts. Approve its batch in advance instead."
        if not self.kind:
            return "The guard did not ask before this step, so there is no question to lift."
        if self.kind not in LIFTABLE:
            return "This step may move money or use a secret, so no rule lifts its question."
        return ""

    @property
    def rule(self) -> GuardRule | None:
        return self.pool.guard_rules.filter(IN_FORCE, **self.control.model_dump()).first()


def subject_of_question(handoff: Handoff) -> Subject | None:
    guarded = Guarded.model_validate(handoff.guarded) if handoff.guarded else None
    if guarded is None or guarded.control is None:
        return None
    return Subject(handoff.task.job.pool, guarded.control, guarded.kind, guarded.commit is not None)


def subject_of_step(step: Step) -> Subject | None:
    record = read_record(step.record) if step.action in TOUCHES else None
    target = record.at(record.target) if record else None
    if record is None or target is None or not target.is_control:
        return None
    control = Control.named(record.site or record.app, target.label, target.id)
    return Subject(step.task.job.pool, control, record.sensitive) if control else None


@transaction.atomic
def make(actor: Actor, subject: Subject, ask: GuardRule.Ask) -> GuardRule:
    """Make the rule, in place of any other for that control."""
    actor.require_operator(subject.pool.pk)
    if ask == GuardRule.Ask.NEVER and subject.why_always_asked:
        raise Refusal(Code.INVALID_ARGUMENT, subject.why_always_asked)
    kind = subject.kind if ask == GuardRule.Ask.NEVER else ""
    Pool.objects.select_for_update(no_key=True).get(pk=subject.pool.pk)  # so that two operators take turns
    if old := subject.rule:
        if (old.ask, old.kind) == (ask, kind):
            return old
        remove(actor, old)
    if subject.pool.guard_rules.filter(IN_FORCE).count() >= MAX_RULES:
        raise Refusal(Code.INVALID_ARGUMENT, f"A pool may have {MAX_RULES} rules. Remove one first.")
    return subject.pool.guard_rules.create(
        **subject.control.model_dump(), ask=ask, kind=kind, made_by=actor.name, made_at=timezone.now()
    )


def remove(actor: Actor, rule: GuardRule) -> bool:
    """False if it was removed already."""
    actor.require_operator(rule.pool_id)
    in_force = GuardRule.objects.filter(IN_FORCE, pk=rule.pk)
    return bool(in_force.update(removed_by=actor.name, removed_at=timezone.now()))
