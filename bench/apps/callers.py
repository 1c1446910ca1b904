"""The harness as the MCP caller: replaying a script, or leaving the steps to the agent's own model."""

from bench.apps.briefings import ListedElement, find
from bench.apps.stage import Stage
from bench.apps.trial import Trial
from bench.tools import Json, result_of, tool_call

MAX_STEPS = 80
TIME_LIMIT_S = 900
FINISH = {"name": "finish", "success": True, "summary": "The script has ended."}


class Stuck(Exception):
    """The trial can go no further, and is judged as it stands."""


async def replay(stage: Stage, trial: Trial, script: list[Json]) -> None:
    task = await _start(stage, trial, drive=True)
    for action in with_scrolls_to_texts([*script, FINISH]):
        if task["monitor_timed_out"]:
            task = await _call(stage, trial, "phone_task_monitor", task_id=task["task_id"], follow_handoffs=True)
        if not (turn := task["turn"]):
            raise Stuck(f"no turn came for {action}: {task['error'] or task['status']}")
        act = {"task_id": task["task_id"], "turn": turn["number"], "action": _aimed(action, turn["briefing"])}
        task = await _call(stage, trial, "phone_task_act", **act, follow_handoffs=True)


def with_scrolls_to_texts(script: list[Json]) -> list[Json]:
    """Like scrolls that lead to an element with a name become one scroll to that name."""
    shorter: list[Json] = []
    targets = [ListedElement(*action.get("element", ("", ""))) for action in script]
    repeated = {target.label for target in targets if target.twin}  # a scroll to one might stop at another
    for action, wanted in zip(script, targets, strict=True):
        is_named = wanted.label and not wanted.label.startswith("#") and wanted.label not in repeated
        if is_named and action["name"] != "scroll" and shorter and (scroll := shorter[-1])["name"] == "scroll":
            while shorter and shorter[-1] == scroll:
                shorter.pop()
            shorter.append({**scroll, "text": wanted.label})
        shorter.append(action)
    return shorter


async def leave_to_the_model(stage: Stage, trial: Trial) -> None:
    task = await _start(stage, trial, drive=False)
    while task.get("monitor_timed_out", True):
        task = await _call(stage, trial, "phone_task_monitor", task_id=task["task_id"], follow_handoffs=True)
        if trial.steps + len(trial.questions) > MAX_STEPS or any(asked.trouble for asked in trial.questions):
            raise Stuck("it went on for too long, or a question could not be answered")


def _aimed(action: Json, briefing: str) -> Json:
    if "element" not in action:
        return action
    wanted = ListedElement(*action["element"])
    if (number := find(wanted, briefing)) is None:
        raise Stuck(f"the screen has no {wanted}")
    return {**action, "element": number}


async def _start(stage: Stage, trial: Trial, drive: bool) -> Json:
    limits = {"max_steps": MAX_STEPS, "per_call_timeout_s": TIME_LIMIT_S}
    goal = trial.scene.goal
    return await _call(stage, trial, "phone_run_task", prompt=goal, device_id=trial.device_id, drive=drive, **limits)


async def _call(stage: Stage, trial: Trial, tool: str, **arguments: object) -> Json:
    return result_of(tool, await stage.relay(tool_call(tool, arguments), trial))
