"""Learning a routine from one finished job. A step that cannot be traced to the prompt is left to the model."""

from collections.abc import Iterator, Sequence
from itertools import islice

from pydantic import ValidationError

from devices.protocol import explain
from devices.routines.errors import RoutineError
from devices.routines.forms import Form, as_taught
from devices.routines.learning import results
from devices.routines.learning.lesson import Lesson
from devices.routines.learning.logins import logins_in, with_optional_logins
from devices.routines.learning.prompt import Prompt, splits
from devices.routines.learning.targets import Untraced
from devices.routines.patterns import figures_in, inputs_in
from devices.routines.records import RecordedScreen, RecordedStep, Recording
from devices.routines.routine import FORMAT, MAX_STEPS, Routine, names_of
from devices.routines.steps import End, Step
from devices.routines.template import Template, column_key

MAX_RECORDS = 1000
TRIED_SPLITS = 8

ONLY_IN_WORDS = "The job gave its answer only in words, and not as data that was read from the screen."


def learn(recording: Recording, template: str, by_hand: bool = False) -> Routine:
    """`template` is the job's prompt with {input} in place of what varies.

    A person who taught `by_hand` meant the words that they typed, even if the prompt does not have them.
    """
    recorded, final = _records(recording)
    learnt, refusals = [], []
    for prompt in _prompts(recording, template.strip()):
        try:
            learnt.append(_learn(recording, recorded, final, prompt, template.strip(), by_hand))
        except RoutineError as refusal:
            refusals.append(refusal)
    if not learnt:
        raise refusals[0]
    return max(learnt, key=lambda routine: (len(_used(routine)), -sum(step.decided for step in routine.steps)))


def same_steps(recordings: Sequence[Recording], template: str) -> bool:
    """Whether each of these jobs teaches the same routine, logins and pop-ups apart, with something to replay."""
    try:
        routines = [learn(recording, template) for recording in recordings]
    except RoutineError:
        return False
    ways = {tuple((step.words, step.decided) for step in each.steps if not step.optional) for each in routines}
    return len(ways) == 1 and not all(decided for _, decided in ways.pop())


def _records(recording: Recording) -> tuple[list[RecordedStep], RecordedScreen]:
    if not recording.steps:
        raise RoutineError("The job took no steps, so there is nothing to learn.")
    if len(recording.steps) > MAX_RECORDS:
        raise RoutineError(f"The job took more than {MAX_RECORDS:,} steps.")
    if recording.end is None or None in recording.steps:
        raise RoutineError(
            "The job's steps were not all recorded, or are no longer. Old records are dropped to save space, "
            "and a relayed phone or an older agent makes none."
        )
    try:
        return [*map(RecordedStep.model_validate, recording.steps)], RecordedScreen.model_validate(recording.end)
    except ValidationError:
        raise RoutineError("The job was recorded in a format that this version of Handrail cannot read.") from None


def _prompts(recording: Recording, text: str) -> list[Prompt]:
    """In "Send go to bed to Ana" only the steps can tell where the message ends, so each way is tried."""
    template = Template(text)
    names = names_of(template)
    ways: Iterator[dict[str, str]] = splits(template, recording.prompt.strip())
    given = {column_key(name): value for name, value in (recording.inputs or {}).items()}
    if all(name in given for name in names) and template.fill(given).strip() == recording.prompt.strip():
        ways = iter([{name: given[name] for name in names}])
    prompts = [Prompt(template, values) for values in islice(ways, TRIED_SPLITS)]
    if not prompts:
        raise RoutineError(
            "The prompt must be the job's own, with {input} in place of each thing that varies. "
            f"The job's was: {recording.prompt[:500]}"
        )
    return prompts


def _learn(
    recording: Recording, recorded: list[RecordedStep], final: RecordedScreen, prompt: Prompt, text: str, by_hand: bool
) -> Routine:
    _refuse_lookalikes(prompt)
    try:
        sources, result = _result(recording, [*recorded, final], prompt)
        lesson = Lesson(prompt, recorded, final, sources, by_hand)
        used = {name for step in lesson.steps for name in step.inputs}
        unused, logins = [name for name in prompt.inputs if name not in used], logins_in(lesson.steps, recorded)
        if unused or logins:  # these show only once every step is known
            lesson = Lesson(prompt, recorded, final, sources, by_hand, unused, logins)
        steps = with_optional_logins(lesson.steps, recorded)
        if all(step.reading for step in steps):
            raise RoutineError("The job only scrolled and waited, so there is nothing to learn.")
        if len(steps) > MAX_STEPS:
            raise RoutineError(f"A routine may have {MAX_STEPS} steps at most.")
        read = [source.item for source in sources if source.place == len(recorded)]
        end = lesson.expectations.end(final.screen, read, any(step.sensitive for step in steps))
        end = End.model_validate({**dict(end), **result, "wait_s": lesson.wait_s})
        forms = _forms(steps, recorded)
        routine = Routine(handrail_routine=FORMAT, prompt=text, steps=tuple(steps), end=end, forms=forms)
    except ValidationError as error:
        raise RoutineError(f"The job makes no valid routine: {explain(error)}") from None
    except (KeyError, ValueError) as error:
        if isinstance(error, RoutineError):
            raise
        raise RoutineError("The record of one of the job's steps is incomplete.") from None
    _refuse_unused(routine, unused)
    return routine


def _forms(steps: list[Step], recorded: list[RecordedStep]) -> tuple[Form, ...]:
    """None where much is at stake, since “Address” may become “Billing address”."""
    if any(step.sensitive or step.effect != "none" for step in steps):
        return ()
    forms: list[Form] = []
    for screen in (recorded[step.source].screen for step in steps if step.action == "type"):
        if not any(form.controls_on(screen) for form in forms) and (form := Form.on(screen)):
            forms.append(form)
    takes_a_secret = [each.screen for each in recorded if each.secret]
    return tuple(
        form
        for form in forms
        if not any(map(form.controls_on, takes_a_secret))
        and all(as_taught(each.screen, [form]) == each.screen for each in recorded)  # the job may have two alike
    )


def _result(
    recording: Recording, screens: list[RecordedScreen], prompt: Prompt
) -> tuple[list[results.Source], dict[str, object]]:
    """What is read from the screens, and what the end must say of the rest."""
    if screens[-1].helped:
        return [], {"untraced": "A person worked the phone, or said how to go on, after the last step."}
    leaves = list(islice(results.leaves(recording.data), results.MAX_RESULTS + 1))
    if len(leaves) > results.MAX_RESULTS:
        return [], {"untraced": f"The result has more than {results.MAX_RESULTS} values."}
    if not leaves and _answers_in_words(recording, screens, prompt):
        return [], {"untraced": ONLY_IN_WORDS}
    sources, echoes = [], []
    for path, value in leaves:
        echo = prompt.template_for(value) if isinstance(value, str) else ""
        if inputs_in([echo]) and prompt.accounts_for(echo):
            echoes.append((path, echo))
            continue
        try:
            sources += results.sources(path, value, screens, prompt)
        except Untraced as why:
            return [], {"untraced": str(why)}
    return sources, {"echoes": echoes}


def _answers_in_words(recording: Recording, screens: list[RecordedScreen], prompt: Prompt) -> bool:
    """A replay that said only "done" would lose the answer to a question."""
    acted = (each.sensitive or each.action == "type" for each in screens[-3:] if isinstance(each, RecordedStep))
    if recording.prompt.rstrip().endswith(("?", "？", "؟")):
        return True
    shown = [name for item in screens[-1].screen.items for name in item.names]
    figures = [recording.summary[start:end] for start, end in figures_in(recording.summary)]
    return not any(acted) and any(f not in recording.prompt and any(f in text for text in shown) for f in figures)


def _refuse_lookalikes(prompt: Prompt) -> None:
    names: dict[str, str] = {}
    for name, value in prompt.inputs.items():
        if not value.strip():
            raise RoutineError(f"{{{name}}} was blank in this job, so its steps cannot show where it goes.")
        if (other := names.setdefault(column_key(value), name)) != name:
            raise RoutineError(
                f"{{{other}}} and {{{name}}} had the same value in this job, so its steps cannot tell them apart. "
                "Teach it with different values."
            )


def _used(routine: Routine) -> set[str]:
    return {name for step in routine.steps for name in step.inputs}


def _refuse_unused(routine: Routine, unused: list[str]) -> None:
    """Such a routine would do the same for every row, and call it done."""
    if routine.end.untraced or any(step.decided for step in routine.steps):
        return
    checked = inputs_in(pattern for each in routine.steps for pattern in each.patterns) + inputs_in(
        routine.end.screen.patterns
    )
    is_asked_for = [step.secret.name.casefold() for step in routine.steps if step.secret]
    for name in (name for name in unused if name not in checked):
        hint = " A secret cannot be an input: a person or a stored login gives it." if is_asked_for else ""
        raise RoutineError(
            f"No step types or chooses {{{name}}}, so every row would do the same. Write its value out.{hint}"
        )
