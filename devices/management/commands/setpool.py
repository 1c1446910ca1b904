import json
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from devices.models import Pool


class Command(BaseCommand):
    help = "Choose what programs with a key may approve in a pool, and whether its people need a second factor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument(
            "--callers-approve",
            choices=Pool.CallersApprove.values,
            help="nothing: only people in the console answer. no-money (a new pool's): payments, transfers and "
            "orders need a person. everything: a calling model can approve its own payments.",
        )
        parser.add_argument(
            "--second-factor",
            choices=["required", "optional"],
            help="required: its members, every superuser, and their keys are shut out until they have set one up.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name, given = options["name"].strip(), {}
        if options["callers_approve"]:
            given["callers_approve"] = options["callers_approve"]
        if options["second_factor"]:
            given["requires_second_factor"] = options["second_factor"] == "required"
        if not given:
            raise CommandError("Give --callers-approve, --second-factor or both.")
        # Making the pool would let a misspelt name pass for a tightened pool.
        if not Pool.objects.filter(name=name).update(**given):
            raise CommandError(f"No pool is named {name!r}. `createuser` and `createdevice` make one with --pool.")
        self.stdout.write(json.dumps({"pool": name, **given}))
