"""The words in which a person is asked for a yes."""

from collections.abc import Collection

from devices.agent.guard import Verdict
from devices.agent.guard.records import Records
from devices.agent.guard.rules import Kind
from devices.agent.guard.sums import sums_in
from devices.agent.guard.understanding import has_unread_text
from devices.agent.screen import Element, Screen
from devices.kinds import MONEY
from devices.protocol import CommitFacts
from devices.values import clip

SHOWN_LINES, LINES_ABOUT_A_THING = 12, 30
ABOUT_A_THING = ("pay", "order", "delete", "uninstall", "install")
DRAFT_CHARS = 10_000
FACTS_CHARS = 6_000

PLANNERS_WORD = "So the agent says; the screen's words do not show it."
BY_RULE = "An operator has said always to ask before this."
TOO_LONG = "A text on this screen is too long for the guard to read or to quote. Read it on the phone first."
UNREADABLE = "The guard has no words for this screen's language, so it cannot tell what this button does."

_EFFECTS: dict[Kind, str] = {
    "pay": "This makes a payment.",
    "transfer": "This may move money.",
    "order": "This places or changes an order.",
    "uninstall": "This uninstalls an app.",
    "delete": "This may delete something.",
    "permission": "This grants a permission.",
    "post": "This posts something that others will see.",
    "send": "This sends a message.",
    "call": "This places a call.",
    "install": "This installs an app.",
    "setting": "This may change a security setting.",
    "other": "This cannot be undone.",
    "submit": "This may submit what was typed.",
    "blind": "The screen does not say what is there, so it could do anything.",
}


def confirmation(
    verdict: Verdict,
    what: str,
    recipient: str | None,
    drafts: list[Element],
    screen: Screen,
    commit: CommitFacts | None = None,
    *,
    target: Element | None = None,
    ways_out: Collection[Element] = (),
) -> str:
    """The question for a stopped move. It quotes the screen, as the model may be wrong about what it is doing."""
    lines = [_headline(verdict, what, screen)]
    records, others = _records(screen, target, ways_out)
    if records:
        lines.append(_whole(f"For: {'; '.join(records)}", FACTS_CHARS // 4))
    if recipient:
        lines.append(f"To: {clip(recipient)}")
    if commit and commit.amount:
        lines.append(f"Amount: {clip(commit.amount)}")
    if commit and commit.text and commit.text not in (draft.value for draft in drafts):
        lines.append(_whole(f"Text: “{commit.text}”", DRAFT_CHARS // 4))
    if drafts:
        lines.append(_whole("Typed: " + ", ".join(f"“{draft.value}”" for draft in drafts), DRAFT_CHARS))
    # Other records would mislead, but no sum is kept from someone who may be paying it.
    shown = [e for e in screen.content if e.index not in others or (verdict.kind in MONEY and sums_in(e.label))]
    if target and target.is_pop_up:
        shown.sort(key=lambda e: e.covered or not e.is_pop_up)
    if facts := _facts(shown, drafts, verdict.kind in ABOUT_A_THING or verdict.unreadable):
        lines.append(_whole(f"The screen shows: {' · '.join(facts)}", FACTS_CHARS))
    return "\n".join(lines)


def _headline(verdict: Verdict, what: str, screen: Screen) -> str:
    """The step, what it does, and why it is asked about."""
    sentences, is_too_long = [f"{what}?"], has_unread_text(screen)
    if verdict.unreadable and not is_too_long:
        sentences.append(UNREADABLE)
    elif verdict.kind != "other" or verdict.only_declared:
        sentences.append(_EFFECTS[verdict.kind])
    elif not verdict.by_rule:
        sentences.append("This confirms what the screen asks, which may not be undone.")
    if verdict.by_rule:
        sentences.append(BY_RULE)
    elif verdict.only_declared:
        sentences.append(PLANNERS_WORD)
    if is_too_long:
        sentences.append(TOO_LONG)
    return " ".join(sentences)


def _records(screen: Screen, target: Element | None, ways_out: Collection[Element]) -> tuple[list[str], set[int]]:
    """The row that the control is in, or else the ticked ones, in words; and the elements of all rows like them."""
    if target is None or target.role == "field" or target.is_pop_up:
        return [], set()
    records = Records(screen)
    ticked = [e for e in screen.content if e.role == "switch" and e.checked and records.is_in_a_table(e)]
    chosen = [target] if records.is_one_of_a_list(target) else ticked
    rows = [[e for e in records.row_of(each) if e not in ways_out] for each in chosen]
    lines = (" · ".join(clip(e.label, 200) for e in row if e.label and _tells_of_its_row(e, target)) for row in rows)
    named = list(filter(None, dict.fromkeys(lines)))
    alike = [e for each in chosen[:1] for other in records.likes_of(each) for e in records.row_of(other)]
    return (named, {e.index for e in alike}) if named else ([], set())


def _tells_of_its_row(element: Element, target: Element) -> bool:
    return element.index != target.index and element.role != "switch" and not element.is_push_button


def _whole(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit} more characters: see the phone)"


def _facts(shown: list[Element], drafts: list[Element], is_about_a_thing: bool) -> list[str]:
    """The first lines, and every line with a field's contents or a sum of money.

    What is bought or deleted may be named anywhere, often in a link or a row. So those questions quote more.
    """
    facts: list[str] = []
    for before, element in zip([None, *shown], shown, strict=False):
        line = ": ".join(filter(None, [element.label, element.value]))
        if not line or element in drafts or element.is_address_bar:
            continue
        is_link_or_row = element.role == "button" and not element.is_push_button
        tells = element.checked or element.selected or not element.is_control or (is_about_a_thing and is_link_or_row)
        if sums_in(line):
            # A total often equals a price above it, and means nothing without the words beside it.
            beside = clip(before.label, 100) if before and before.bounds.level_with(element.bounds) else ""
            facts += [fact for fact in (beside, clip(line, 500)) if fact and fact not in facts[-1:]]
        elif element.value or (tells and len(facts) < (LINES_ABOUT_A_THING if is_about_a_thing else SHOWN_LINES)):
            fact = clip(line, 200 if is_about_a_thing else 100)
            if fact not in facts:
                facts.append(fact)
    return facts
