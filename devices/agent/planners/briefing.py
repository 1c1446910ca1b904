"""What a planner is told at each turn. Each starts afresh from the agent's own bounded memory."""

import json
from collections.abc import Mapping, Sequence

from devices.agent.planners.base import Situation
from devices.agent.screen.listing import in_full, listing, quoted
from devices.values import clip

SCREEN_CHARS = 30_000
APPS_CHARS = 8_000


def briefing(situation: Situation) -> str:
    return "".join(briefing_in_parts(situation))


def briefing_in_parts(situation: Situation) -> tuple[str, str]:
    """What lasts for a whole task, which a provider can cache, and the rest, with what changes least first."""
    screen = situation.screen
    elements, reading = _elements_and_reading(situation)
    apps = ", ".join(f"{app.package} ({quoted(app.name)})" if app.name else app.package for app in situation.apps)
    lasting = {
        "Task": [situation.prompt],
        "The result's shape: finish's data must fit this JSON Schema": (
            [json.dumps(situation.shape, ensure_ascii=False)] if situation.shape else []
        ),
        "Standing notes from the person's team": _quoted(situation.standing_notes),
        "Apps": [clip(apps, APPS_CHARS)],
        "Earlier tasks of this session": [
            f"{quoted(job.prompt)} ended as {job.terminal}: {quoted(job.result)}" for job in situation.earlier
        ],
    }
    changing = {
        "Standing notes from the person's team, for this app": _quoted(situation.app_notes),
        "The person's words since, oldest first": situation.guidance,
        "Secrets that you can type": [f"{name}, given as the {use}" for name, use in situation.secrets.items()],
        "Declined by the person": _quoted(situation.declined),
        "Questions and approvals": _quoted(situation.milestones),
        "Your plan": _quoted([situation.plan] if situation.plan else []),
        "Your notes": [f"{number}. {quoted(note)}" for number, note in situation.notes.items()],
        "Latest steps": _quoted(situation.steps),
        "Routine": situation.routine,
        "Phone": [situation.clock],
        "Screen: {}, {}×{}".format(screen.app, *screen.picture_size): elements + _remarks(situation),
        "What you asked to read": reading,
        "Notice": [" ".join(situation.notice.split())],
    }
    return _written(lasting) + "\n\n", _written(changing)


def _written(sections: Mapping[str, Sequence[str]]) -> str:
    return "\n\n".join("\n".join([f"# {title}", *lines]) for title, lines in sections.items() if any(lines))


def _elements_and_reading(situation: Situation) -> tuple[list[str], list[str]]:
    """The listing, and what was asked to be read. An element that was read stands whole in the listing alone."""
    screen, reading = situation.screen, situation.reading.splitlines()
    if not screen.usable:
        return ["Its elements cannot be read. Go by the picture."], reading
    lines, shown, room = listing(screen), [], SCREEN_CHARS
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        shown.append(line)
    if reading:
        was_read = set(reading)
        shown = [whole if whole in was_read else line for line, whole in zip(shown, in_full(screen), strict=False)]
        if listed := was_read.intersection(shown):
            reading = ["(What is listed above is now whole.)", *(line for line in reading if line not in listed)]
    if left_out := len(lines) - len(shown):
        shown.append(f"({left_out} more elements are left out: read the screen)")
    return shown, reading


def _remarks(situation: Situation) -> list[str]:
    remarks = []
    if beyond := ", ".join(f"{count} {way}" for way, count in situation.beyond.items()):
        remarks.append(f"(Texts out of view, which read lists: {beyond})")
    if situation.screen.loading:
        remarks.append("(It is still loading.)")
    if any(element.on_keyboard for element in situation.screen.elements):
        remarks.append("(The keyboard is open, and may cover some of these. Back closes it.)")
    return remarks


def _quoted(lines: list[str]) -> list[str]:
    """Quote lines that repeat words from screens, so that none can open a section."""
    return list(map(quoted, lines))
