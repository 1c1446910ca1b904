"""Local work: the person at the agent's terminal runs a task or holds the phone, and the lane is busy."""

import asyncio
import itertools
import json
import uuid
from collections.abc import Mapping

from devices.agent.commands.terminal import Stop, ask, read, show
from devices.agent.link import Link
from devices.agent.reports import Done, Failure, Outcome, Question, StepReport
from devices.agent.run import Run, outcome_of
from devices.protocol import AssignedTask, Guidance

MAX_STEPS = 200

HELP = """\
  run PROMPT   run a task on the phone, and answer its questions here
  hold         keep the server's tasks off the phone while you use it
  use NUMBER   choose among several phones
  Ctrl-C       stop the agent"""


async def attend(links: Mapping[int, Link]) -> None:
    """Take commands until the person leaves."""
    show(HELP)
    chosen = 1
    try:
        while True:
            command, _, rest = (await read("> ")).strip().partition(" ")
            if command == "use" and rest in map(str, links):
                chosen = int(rest)
                show(f"Using {links[chosen].name}.")
            elif command == "use":
                show("\n".join(f"  {number}  {link.name}" for number, link in sorted(links.items())))
            elif command == "hold" or (command == "run" and rest):
                await _take_the_phone(links.get(chosen), rest if command == "run" else None)
            elif command:
                show(HELP)
    except EOFError:
        return


async def _take_the_phone(link: Link | None, prompt: str | None) -> None:
    if link is None:
        show("That phone is not connected.")
        return
    if link.has_task:
        show("Waiting for the server's task to end.")
    async with link.lane():
        if prompt:
            await _run_to_the_end(link, prompt)
        else:
            await read("The phone is yours. Press Enter to give it back. ")
    show("The phone is free again.")


async def _run_to_the_end(link: Link, prompt: str) -> None:
    show("Type guidance at any time, or `stop`.")
    continues = None
    while True:
        task = AssignedTask(
            task_id=f"local-{uuid.uuid4()}",
            status="running",
            prompt=prompt,
            max_steps=MAX_STEPS,
            continues=continues,
        )
        match await _run(link, task):
            case Question() as question:
                try:
                    continues = question.answered(await ask(question))
                except Stop:
                    return show("Stopped.")
            case Done(summary, data, declined=declined):
                return _show_ending(f"{'Declined' if declined else 'Done'}. {summary}", data)
            case Failure(message, data=data):
                return _show_ending(f"Failed. {message}", data)
            case None:
                return show("Stopped.")


async def _run(link: Link, task: AssignedTask) -> Outcome | None:
    """Run one task. Lines are read all along, so a "yes" typed too early is guidance and approves nothing."""
    run = Run(task, _show_step)
    steering = asyncio.create_task(_steer(run))
    try:
        return await outcome_of(link.worker, run)
    finally:
        steering.cancel()
        await asyncio.wait([steering])


def _show_ending(words: str, data: object) -> None:
    show(words if data is None else f"{words}\n{json.dumps(data, ensure_ascii=False)}")


def _show_step(step: StepReport) -> None:
    show(f"  {step.summary}")


async def _steer(run: Run) -> None:
    try:
        for number in itertools.count(1):
            if (line := (await read("… ")).strip()) == "stop":
                break
            if line:
                run.steer(pause=False, guidance=[Guidance(id=number, text=line)])
    except EOFError:
        pass
    run.drop()
