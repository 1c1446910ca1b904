"""A stored approval covers what it did: its one kind, rows that repeat, and a schedule's routine as it is now."""

from django.db import migrations


def keep(apps, schema_editor):
    batches, schedules, versions = (
        apps.get_model("tasks", name).objects for name in ("Batch", "Schedule", "RoutineVersion")
    )
    for plans in (batches, schedules):
        for kind in ("send", "post"):
            plans.filter(approved_kind=kind).update(approve=[kind], allow_repeats=True)
    # Its prompt stays, since that tells the approved text.
    on_a_routine = schedules.exclude(approved_kind="").exclude(routine_version=None)
    for pk, routine_id in list(on_a_routine.values_list("pk", "routine_version__routine")):
        schedules.filter(pk=pk).update(routine_version=versions.filter(routine=routine_id).latest("number"))


class Migration(migrations.Migration):
    dependencies = [("tasks", "0030_approval_terms")]

    operations = [migrations.RunPython(keep)]
