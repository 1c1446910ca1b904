"""What an approval in advance is held against, beside its terms."""

import hashlib
import json
import re
from datetime import timedelta

from django.db import models
from django.db.models import QuerySet
from django.utils import timezone

from devices.routines.texts import folded
from tasks.models.batch import Batch
from tasks.models.job import Job
from tasks.models.routine import RoutineVersion


class Payment(models.Model):
    """A yes to a step of money, in a batch that has a total. It stays, whatever came of the step."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="payments", db_index=False)
    question_id = models.UUIDField(unique=True)
    amount = models.DecimalField(max_digits=15, decimal_places=3)
    currency = models.CharField(max_length=3)
    # SQLite would add decimals up as floats.
    spent = models.DecimalField(max_digits=15, decimal_places=3, help_text="This and all before it in its currency.")

    class Meta:
        indexes = [models.Index(fields=["batch", "currency", "id"], name="payments_in_order")]


class FirstYes(models.Model):
    """A person has checked where one commit reads its facts, and so started the rest."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="first_yeses")
    approval_id = models.UUIDField(db_index=True)
    place = models.CharField(max_length=64)
    at = models.DateTimeField()


class RecentCommit(models.Model):
    """A job on a routine has made a commit, or holds a yes to one. Only a digest, since it may outlive the job."""

    KEPT = timedelta(days=7)

    job_id = models.UUIDField(primary_key=True)
    device_id = models.UUIDField()
    digest = models.CharField(max_length=64, db_index=True, help_text="Of the routine and the inputs.")
    at = models.DateTimeField(db_index=True)

    @classmethod
    def note(cls, job: Job) -> None:
        if job.routine_version_id is not None:
            made = RecentCommit(job_id=job.pk, device_id=job.device_id, digest=_digest_of(job), at=timezone.now())
            RecentCommit.objects.bulk_create([made], ignore_conflicts=True)

    @classmethod
    def like(cls, job: Job) -> "QuerySet[RecentCommit]":
        return cls.objects.filter(digest=_digest_of(job), at__gt=timezone.now() - cls.KEPT)

    @classmethod
    def old(cls) -> "QuerySet[RecentCommit]":
        return cls.objects.filter(at__lte=timezone.now() - cls.KEPT)


def _digest_of(job: Job) -> str:
    """The same for every version of a routine, and for 10, 10.0 and 10.00."""
    assert job.routine_version_id is not None
    routine_id = RoutineVersion.objects.filter(pk=job.routine_version_id).values_list("routine", flat=True).get()
    given = {name: folded(value) for name, value in (job.inputs or {}).items() if value}
    plain = {name: re.sub(r"^(-?\d+)(?:\.0+|(\.\d*[1-9])0+)$", r"\1\2", value) for name, value in given.items()}
    return hashlib.sha256(json.dumps([str(routine_id), plain], sort_keys=True).encode()).hexdigest()
