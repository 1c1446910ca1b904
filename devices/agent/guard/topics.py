"""What a word can be about: the keys of a word file."""

from typing import Literal, get_args

# Strictest first: when several fit, the earliest names the action.
DeedKind = Literal[
    "pay", "transfer", "order", "uninstall", "delete", "install", "permission", "setting", "call", "post", "send"
]
SecretKind = Literal["card", "code", "password"]
Clue = Literal[
    "harmless",
    "confirm",
    "agree",
    "dismiss",
    "total",
    "money",
    "identity",
    "recipient",
    "search",
    "message",
    "captcha",
    "gesture",
    "viewing",
    "sharing",
    "ordering",
    "common",
]
Topic = DeedKind | SecretKind | Clue

DEEDS: tuple[DeedKind, ...] = get_args(DeedKind)
MONEY: tuple[DeedKind, ...] = ("pay", "transfer", "order")
SECRET_KINDS: tuple[SecretKind, ...] = get_args(SecretKind)
TOPICS: tuple[Topic, ...] = (*DEEDS, *SECRET_KINDS, *get_args(Clue))
