"""Turn each stored version's steps into a program. Its pictures become those of an example, and steps become lines."""

from django.db import migrations, models

from devices.routines import released
from devices.routines.program import read_program


def convert(apps, schema_editor):
    versions, kept_runs, jobs, steps = (
        apps.get_model("tasks", name).objects for name in ("RoutineVersion", "KeptRun", "Job", "Step")
    )
    for pk in list(versions.values_list("pk", flat=True)):
        version = versions.get(pk=pk)
        version.source, lines = released.as_program(released.read_definition(version.definition), version.output_schema)
        program = read_program(version.source)
        version.output_schema = version.output_schema or program.output_schema
        if any(version.picture_ids):
            example = kept_runs.create(
                version=version,
                taught=True,
                job_id=version.task_id,
                created_at=version.created_at,
                prompt=program.prompt,
                lines=lines[:-1],
                picture_ids=version.picture_ids,
            )
            version.example_ids = [example.pk]
        version.save()

        line_of = dict(enumerate(lines, 1))
        for job_id, numbers in list(jobs.filter(routine_version=pk).values_list("pk", "fell_back_at")):
            if numbers:
                stopped_at = dict.fromkeys(line_of[number] for number in numbers if number in line_of)
                jobs.filter(pk=job_id).update(fell_back_at=list(stopped_at))
        as_line = models.Case(*(models.When(fell_back_at=number, then=line) for number, line in line_of.items()))
        steps.filter(task__job__routine_version=pk, fell_back_at__isnull=False).update(fell_back_at=as_line)


class Migration(migrations.Migration):
    dependencies = [("tasks", "0026_programs")]

    operations = [migrations.RunPython(convert)]
