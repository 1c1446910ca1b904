"""What a planner may choose. Each action says what it takes, where it aims, what it risks and how it is done.

To add one, write its class and list it in `catalogue.py`. A planner reads its docstring.
"""

from devices.agent.actions.base import Action, BadMove, Move, PhoneAction
from devices.agent.actions.catalogue import ACTIONS, BadAction, parse_action
from devices.agent.actions.gestures import Drag, LongPress, Slide, Swipe, Tap
from devices.agent.actions.navigation import OpenApp, OpenLink, Press, Wait
from devices.agent.actions.passive import Ask, Finish, Look, Read
from devices.agent.actions.scroll import Scroll
from devices.agent.actions.type_text import Type

__all__ = [
    "ACTIONS", "Action", "Ask", "BadAction", "BadMove", "Drag", "Finish", "LongPress", "Look", "Move", "OpenApp",
    "OpenLink", "PhoneAction", "Press", "Read", "Scroll", "Slide", "Swipe", "Tap", "Type", "Wait", "parse_action",
]  # fmt: skip
