from django.db import models
from django.db.models import Q

from devices import protocol
from devices.models import Pool

MAX_RULES = 200  # in force in one pool, since each offer of a task carries them all
IN_FORCE = Q(removed_at__isnull=True)


class GuardRule(models.Model):
    """An operator's word on one control in one app. A removed rule stays, as the record of who allowed what."""

    class Ask(models.TextChoices):
        ALWAYS = "always", "Always ask"
        NEVER = "never", "Never ask"

    pool = models.ForeignKey(Pool, models.CASCADE, related_name="guard_rules")
    app = models.CharField(max_length=protocol.MAX_NAME_CHARS, help_text="A package, or a site.")
    name = models.CharField(max_length=protocol.MAX_NAME_CHARS, help_text="The control's label, or else its #id.")
    by_enter = models.BooleanField(default=False, help_text="It is about Enter in that field.")
    ask = models.CharField(max_length=8, choices=Ask)
    kind = models.CharField(max_length=16, default="", help_text="The kind of stop that a “never” lifts.")

    made_by = models.TextField()
    made_at = models.DateTimeField()
    removed_by = models.TextField(default="")
    removed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["pool", "app", "name", "by_enter"], condition=IN_FORCE, name="one_rule_a_control"
            )
        ]

    def __str__(self) -> str:
        control = protocol.Control(app=self.app, name=self.name, by_enter=self.by_enter)
        return f"{self.get_ask_display()} before {control}"
