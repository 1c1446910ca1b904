"""A passed trial as a short script: the actions that were carried out, with elements described, not numbered."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from bench.apps.briefings import elements
from bench.apps.tasks import Task
from bench.apps.trial import Trial
from bench.tools import Json

RECORDED = Path(__file__).with_name("recorded.jsonl")
NO_STEPS = {"look", "read", "ask", "finish"}
NOTES = {"thought", "plan", "remember", "forget", "then"}


def recording(trial: Trial) -> Json:
    return {**asdict(trial.task), "script": list(_script(trial))}


def read_recordings() -> dict[Task, list[Json]]:
    lines = map(json.loads, RECORDED.read_bytes().splitlines())
    return {Task(line["name"], line["seed"], line["language"]): line["script"] for line in lines}


def _script(trial: Trial) -> Iterator[Json]:
    """An approval leaves no trace, so the script holds however many of them the guard wants."""
    steps_after = [*(act.steps_before for act in trial.acts[1:]), trial.steps]
    for number, (act, steps) in enumerate(zip(trial.acts, steps_after, strict=False), 1):
        questions = [asked for asked in trial.questions if asked.after_acts == number]
        declined = sum(bool(asked.guarded) and asked.answer == "decline" for asked in questions)
        if not act.refusal:
            planned = [each for each in (act.action, *(act.action.get("then") or [])) if each["name"] not in NO_STEPS]
            for action in planned[: steps - act.steps_before + declined]:
                yield _described(action, act.briefing)
        for asked in questions:
            gave_a_login = asked.control_type == "need_login_details" and asked.answer == "send"
            said_no = asked.control_type == "needs_confirmation" and asked.answer == "decline"
            if gave_a_login or (said_no and not asked.guarded):
                yield {"name": "ask", "control_type": asked.control_type, "question": "Go on?", "fields": asked.fields}


def _described(action: Json, briefing: str) -> Json:
    kept = {key: value for key, value in action.items() if key not in NOTES and value is not None}
    if "element" in kept:
        kept["element"] = elements(briefing)[int(kept["element"])]
    return kept
