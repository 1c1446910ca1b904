"""Scripts that stand in for a model on the simulated phone. Like a model, they go by what they are shown."""

import re
from collections.abc import Callable

from devices.agent.actions import Action, Ask, Finish, OpenApp, Press, Tap, Type
from devices.agent.planners.base import NEEDS_A_PLANNER, Meter, NoModel, Situation
from devices.agent.screen import Element
from devices.protocol import AskedField

COFFEE_PROMPT = "Order a latte from Corner Coffee"
MESSAGE_PROMPT = 'Send "Running ten minutes late" to Ana'
BATTERY_PROMPT = "What is the battery level?"
CONTACT_PROMPT = "Look up the phone number of Ben"
CAPTCHA_PROMPT = "Check how many concert tickets are left"
DEMO_PROMPTS = (COFFEE_PROMPT, MESSAGE_PROMPT, BATTERY_PROMPT, CONTACT_PROMPT, CAPTCHA_PROMPT)

_PASSWORD = AskedField(name="password", label="Password")
_COFFEE_LOGIN = (AskedField(name="email", label="Email"), _PASSWORD)
_BANK_LOGIN = (AskedField(name="username", label="Username"), _PASSWORD)

Script = Callable[[Situation, re.Match[str]], Action]


class ScriptedPlanner:
    async def plan(self, situation: Situation, meter: Meter) -> Action:
        for pattern, package, script in _SCRIPTS:
            if wanted := re.fullmatch(pattern, situation.prompt.strip(), re.IGNORECASE | re.DOTALL):
                if situation.declined:
                    return Finish(success=False, summary="Stopped, as you asked.")
                if not situation.steps or situation.screen.app != package:
                    return OpenApp(app=package)
                return script(situation, wanted)
        raise NoModel(f"{NEEDS_A_PLANNER} By itself it knows prompts like these: {' | '.join(DEMO_PROMPTS)}")


def _find(situation: Situation, name: str) -> Element | None:
    return next((element for element in situation.screen.content if element.id == name), None)


def _read(situation: Situation, name: str) -> str:
    element = _find(situation, name)
    return element.label if element else ""


def _tap(situation: Situation, name: str, thought: str = "") -> Action:
    element = _find(situation, name)
    return Tap(element=element.index, thought=thought) if element else Press(key="back")


def _order_coffee(situation: Situation, wanted: re.Match[str]) -> Action:
    if _find(situation, "sign_in"):
        return _sign_in(situation, _COFFEE_LOGIN, "Corner Coffee", "make something up")
    if _find(situation, "pay"):
        return _tap(situation, "pay", "The basket is right.")
    if _find(situation, "receipt"):
        drink, paid = _read(situation, "drink"), _read(situation, "paid")
        summary = f"Ordered one {drink} for {paid}, to pick up at Market Street."
        return Finish(success=True, summary=summary, data={"drink": drink, "paid": paid})
    named = re.search("cappuccino|espresso|cold brew", wanted[0].lower())
    return _tap(situation, named[0].replace(" ", "_") if named else "latte")


def _sign_in(situation: Situation, fields: tuple[AskedField, AskedField], app: str, hint: str) -> Action:
    uses = situation.secrets.items()
    given = {("password" if "pass" in use.lower() else fields[0].name): name for name, use in uses if use != "code"}
    missing = []
    for asked in fields:
        field = _find(situation, asked.name)
        if field and not field.value:
            if asked.name in given:
                return Type(element=field.index, secret=given[asked.name])
            missing.append(asked)
    if not missing:
        return _tap(situation, "sign_in")
    needs = " and ".join(asked.name for asked in missing)
    question = f"{app} needs your {needs} to sign in. This phone is simulated, so {hint}."
    return Ask(control_type="need_login_details", question=question, fields=missing)


def _read_balance(situation: Situation, wanted: re.Match[str]) -> Action:
    if _find(situation, "sign_in"):
        is_empty = not any(element.value for element in situation.screen.content)
        if _find(situation, "wrong") and is_empty and not situation.just_answered:
            return Ask(control_type="need_login_details", question="That login was wrong.", fields=list(_BANK_LOGIN))
        return _sign_in(situation, _BANK_LOGIN, "Pocket Bank", "the manual has its login")
    if code := _find(situation, "code"):
        if code.value:
            return _tap(situation, "verify")
        given = [name for name, use in situation.secrets.items() if use == "code" and situation.just_answered]
        if given:
            return Type(element=code.index, secret=given[0])
        question = "Pocket Bank needs a one-time code."
        return Ask(control_type="need_login_details", question=question, fields=[AskedField(name="code", label="Code")])
    if number := _find(situation, "number"):
        if number.value == wanted["number"]:
            return _tap(situation, "show")
        return Type(element=number.index, text=wanted["number"])
    if _read(situation, "shown") != wanted["number"]:
        return Press(key="back")
    balance = _read(situation, "balance")
    return Finish(success=True, summary=f"The balance is {balance}.", data={"balance": float(balance.lstrip("$"))})


def _send_message(situation: Situation, wanted: re.Match[str]) -> Action:
    text, name = wanted["text"], " ".join(wanted["name"].split())
    if recipient := _find(situation, "recipient"):
        if recipient.value == name:
            return _tap(situation, "start_chat")
        return Type(element=recipient.index, text=name)
    draft = _find(situation, "draft")
    if draft is None or _read(situation, "title") != name:
        return Press(key="back")
    if draft.value == text or ("«" in draft.value and not situation.just_answered):  # « marks a secret
        return _tap(situation, "send")
    # The chat may hold the same words from an earlier task, so they count only once a person was asked.
    is_in_chat = any(e.id == "bubble" and e.label.split() == text.split() for e in situation.screen.content)
    was_sent_by_hand = situation.milestones and is_in_chat and not draft.value
    if was_sent_by_hand or any("Carried out" in line for line in situation.milestones):
        return Finish(success=True, summary=f"Sent “{text}” to {name}.")
    return Type(element=draft.index, text=text)


def _read_battery(situation: Situation, wanted: re.Match[str]) -> Action:
    if level := _read(situation, "level"):
        return Finish(success=True, summary=f"The battery is at {level}.", data={"battery": level})
    return _tap(situation, "battery")


def _look_up(situation: Situation, wanted: re.Match[str]) -> Action:
    name = wanted["name"]
    if number := _read(situation, "number"):
        return Finish(success=True, summary=f"{name}: {number}", data={"name": name, "phone": number})
    for row in situation.screen.content:
        if row.id == "contact" and row.names[0].casefold() == name.casefold():
            return Tap(element=row.index)
    return Finish(success=True, summary=f"No contact is named {name}.", data={"name": name, "phone": None})


def _count_tickets(situation: Situation, wanted: re.Match[str]) -> Action:
    field = _find(situation, "captcha")
    if field is None:
        seats = _read(situation, "seats")
        return Finish(success=True, summary=f"{seats} seats are left.", data={"seats": seats})
    if situation.just_answered and situation.secrets and not (field.value and field.focused):
        return Type(element=field.index, secret=next(iter(situation.secrets)))
    if field.value and field.focused:
        return _tap(situation, "verify")
    return Tap(element=field.index, thought="Only a person may solve this, and the guard will say so.")


_SCRIPTS: list[tuple[str, str, Script]] = [
    (r"send [\"“](?P<text>.+)[\"”] to (?P<name>\S.*?)", "sim.messages", _send_message),
    (r"look up (the )?((phone )?number (of|for) |contact )?(?P<name>.+?)[.?]?", "sim.contacts", _look_up),
    (r"(order|buy|get)\b.*\b(coffee|latte|cappuccino|espresso|cold brew)\b.*", "sim.coffee", _order_coffee),
    (r"(what|check|read|report)\b.*\bbattery\b.*", "sim.settings", _read_battery),
    (r"(check|how many)\b.*\btickets\b.*", "sim.tickets", _count_tickets),
    (r"(read|check) the balance of account (?P<number>\d+)\.?", "sim.bank", _read_balance),
]
