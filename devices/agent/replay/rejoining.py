"""Following what the model or a person does after a hand-over, to tell where the routine can go on."""

from devices.agent.replay.player import Player
from devices.routines import Step, layout
from devices.routines.finding import Finder
from devices.routines.patterns import id_stem
from devices.routines.records import RecordedStep
from devices.routines.template import Template


def follow(player: Player, record: RecordedStep, finder: Finder) -> None:
    """The model has taken a step on the finder's screen. If it is the routine's own, that one is done."""
    position, steps = player.position, player.routine.steps
    item = record.screen.item(record.target)
    position.others_acted, position.person_acted = True, False
    position.may_have_left = record.action not in ("scroll", "swipe") and not (item and item.role == "switch")
    if player.step and _is_like(player.step, record, finder):
        player.took(record)
        return
    position.unmatched_deeds += bool(record.sensitive)
    for number in range(position.step + 1, len(steps)):
        step = steps[number]
        if step.action != "type" and step.target and finder.is_at(step.screen) and _is_like(step, record, finder):
            position.taken_early = [*{*position.taken_early, number}]
            return


def place_to_rejoin(player: Player, finder: Finder) -> int | None:
    """The step that this screen is for. Steps are passed over only if the screen shows them to be behind."""
    position, steps = player.position, player.routine.steps
    first = position.step
    if not (position.others_acted or position.person_acted):
        return None
    if may_be_done_by_hand(player, finder) and not position.looked_done:
        return len(steps)  # they have gone on to the end by hand
    if position.asked_for == "step" and first < len(steps) and _is_ready_for(player, first + 1, finder):
        return first + 1  # they say that they took it
    if _is_ready_for(player, first, finder):
        may_have_taken_it = position.asked_for == "step" and player.step is not None and bool(player.step.sensitive)
        may_retry = position.may_retry or position.person_acted
        return first if first > position.stopped_at or (may_retry and not may_have_taken_it) else None
    if not (position.may_have_left or position.person_acted):
        return None  # a long form looks like another screen once it is scrolled
    if any(step.screen.landmarks and not finder.difference(step.screen) for step in steps[:first]):
        return None  # it may have gone back, and not on
    deeds = position.unmatched_deeds
    for number, step in enumerate(steps[first:], first):
        deeds -= bool(step.sensitive)
        if (step.screen.app and finder.is_at(step.screen)) or (deeds < 0 and not position.person_acted):
            return None
        if player.could_take(number + 1, finder):
            position.unmatched_deeds = max(0, deeds)
            return number + 1
    return None


def may_be_done_by_hand(player: Player, finder: Finder) -> bool:
    """Whether going on could repeat a sensitive step that a person has just taken."""
    is_ahead = any(step.sensitive for step in player.routine.steps[player.position.step :])
    return player.position.person_acted and is_ahead and player.looks_done(finder)


def _is_ready_for(player: Player, number: int, finder: Finder) -> bool:
    """The very next step needs less proof than a later one, and may be one that starts from any screen."""
    steps = player.routine.steps
    if number == len(steps):
        return not finder.difference_at_end(player.routine.end, player.position.texts_before)
    step = steps[number]
    if step.optional and number > player.position.stopped_at:
        return player.could_take(number, finder) or _is_ready_for(player, number + 1, finder)
    return player.could_take(number, finder) if step.target and not step.decided else not finder.difference(step.screen)


def _is_like(step: Step, record: RecordedStep, finder: Finder) -> bool:
    if step.action != record.action or (step.secret is None) != (record.secret is None):
        return False
    if step.target is None:
        text = Template(step.text or "").fill(finder.matcher.inputs)
        return not step.decided and text in record.arguments.values() and finder.is_at(step.screen)
    item = finder.screen.item(record.target)
    if item is None or not finder.is_at(step.screen):
        return False
    is_alone = len(layout.peers_of(item, finder.screen)) == 1
    if step.action != "type" and (step.decided or step.target.among) and not is_alone:
        return False  # one tick may not be the last, so the model goes on until the screen has moved on
    is_renamed = is_alone and bool(item.id) and (item.role, id_stem(item.id)) == (step.target.role, step.target.id)
    matches = finder.matches(step.target)
    is_one_field = step.action != "type" or len(matches) == 1
    return is_renamed or (item in matches and is_one_field)
