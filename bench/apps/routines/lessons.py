"""The jobs that are taught. Each was put on the list before it had been replayed."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench.apps.recording import RECORDED, read_recordings
from bench.apps.trial import Json

SCRIPTED = Path(__file__).with_name("scripted.jsonl")
SHOP = "shop-order"

Inputs = dict[str, str]


@dataclass(frozen=True)
class Lesson:
    task: str
    template: str
    teacher: Path = RECORDED  # a model's play, unless it has none or used a value that the instruction does not give
    judged_after: int | None = None  # in a job that needs judgement: the steps before that one, scrolling aside
    is_blind: bool = False  # the replay was finished without it, so it shows what to expect of a new job

    @property
    def seed(self) -> int:
        return _plays(self.teacher)[self.task][0]

    @property
    def script(self) -> list[Json]:
        return _plays(self.teacher)[self.task][1]

    @property
    def prompt(self) -> str:
        """The routine's. A password cannot be an input, so the person is asked for it."""
        return self.template.replace(' "{password}"', "")

    def inputs_in(self, instruction: str) -> Inputs | None:
        """The row that a sheet would have. None if the instruction is for another job."""
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(self.template))
        found = re.fullmatch(pattern, instruction)
        return {name: value for name, value in found.groupdict().items() if name != "password"} if found else None


@cache
def _plays(path: Path) -> dict[str, tuple[int, list[Json]]]:
    return {task.name: (task.seed, script) for task, script in read_recordings(path).items()}


_MOVIES = "Search for {genre} movies directed by {director} from year {year}."
_LESSONS = [
    Lesson(
        SHOP,
        "In the shop that is open in Chrome, log in to my account and buy one “{product}”. "
        "Have it sent to my saved address.",
    ),
    Lesson(
        "login-user",
        'Enter the username "{username}" and the password "{password}" into the text fields and press login.',
    ),
    Lesson("multi-layouts", _MOVIES),
    Lesson("multi-orderings", _MOVIES, SCRIPTED),
    Lesson("email-inbox-delete", "Find the email by {sender} and click the trash icon to delete it."),
    Lesson("email-inbox-forward", "Find the email by {sender} and forward that email to {recipient}.", SCRIPTED),
    Lesson("email-inbox-reply", 'Find the email by {sender} and reply to them with the text "{text}".', SCRIPTED),
    Lesson("phone-book", "Find {name} in the contact book and click on their address.", SCRIPTED),
    Lesson("use-autocomplete", 'Enter an item that starts with "{start}" and ends with "{end}".', SCRIPTED),
    Lesson("choose-list", "Select {item} from the list and click Submit."),
    Lesson("click-button", 'Click on the "{label}" button.'),
    Lesson("click-option", "Select {option} and click Submit.", SCRIPTED),
    *(
        Lesson(task, template, is_blind=True)
        for task, template in {
            "choose-date-easy": "Select 12/{day}/2016 as the date and hit submit.",
            "click-collapsible": "Expand the section below and click submit.",
            "click-dialog-2": 'Click the button in the dialog box labeled "{label}".',
            "click-tab": "Click on Tab #{number}.",
            "click-tab-2-easy": 'Switch between the tabs to find and click on the link "{link}".',
            "email-inbox-important": "Find the email by {sender} and click the star icon to mark it as important.",
            "navigate-tree": 'Navigate through the file tree. Find and click on the folder or file named "{name}".',
        }.items()
    ),
    Lesson(
        "book-flight",
        "Book the shortest one-way flight from: {origin} to: {destination} on 10/14/2016.",
        judged_after=9,
    ),
    Lesson(
        "simple-arithmetic",
        "Solve the math problem and type your answer into the textbox. Press submit when done.",
        judged_after=0,
    ),
    Lesson("visual-addition", "Type the total number of blocks into the textbox and press Submit.", judged_after=0),
    Lesson(
        "enter-text-2", 'Type "{text}" in all lower case letters in the text input and press Submit.', judged_after=0
    ),
]
LESSONS = {lesson.task: lesson for lesson in _LESSONS}
