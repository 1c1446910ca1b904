"""The secrets of one phone's tasks. Their values are held in memory only."""

import time
from dataclasses import dataclass, field

from devices.agent.actions import Action, BadMove, Move, Type
from devices.agent.guard.meaning import Meaning
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.secrets.logins import password_box
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.scrubbing import Scrubber, Secret, SecretHash, hashes_of
from devices.agent.secrets.trial import Trial, may_send_a_form
from devices.protocol import LoginNews, LoginRequest

KEPT_CHAINS = 8
LASTING_HASHES = 50
KEPT_S = 3600
LASTING_CHARS = 4
NAME_CHARS = 40  # so that all of `names`, sealed, fit in a report


@dataclass
class Keyring:
    """What one chain of continuations has been given."""

    secrets: dict[str, Secret] = field(default_factory=dict)
    hashes: list[SecretHash] = field(default_factory=list)
    opened_at: float = 0
    trial: Trial = field(default_factory=Trial)


class Vault:
    def __init__(self) -> None:
        self._chains: dict[str, Keyring] = {}
        self._current = Keyring()
        self._lasting: list[SecretHash] = []  # of passwords, codes and cards, which unrelated tasks must not see either
        self.names: list[SecretHash] = []  # of user names and the like, which an app goes on showing to later tasks
        self._prompt = ""
        self._left_in: set[str] = set()  # the apps and sites whose form may hold a stored password

    @property
    def scrubber(self) -> Scrubber:
        """An earlier task's user name is no secret from a task whose own prompt holds it."""
        names = (hashed for hashed in self.names if not Scrubber([hashed]).finds(self._prompt))
        return Scrubber([*names, *self._lasting, *self._current.hashes])

    def open(self, chain: str, hashes: list[SecretHash], prompt: str) -> Keyring:
        """A side task may run between a handoff and its answer, so a few chains are kept."""
        now, self._prompt = time.monotonic(), prompt
        fresh = [(name, ring) for name, ring in self._chains.items() if now - ring.opened_at < KEPT_S]
        self._chains = dict(fresh[-KEPT_CHAINS:])
        self._current = self._chains[chain] = self._chains.pop(chain, Keyring(hashes=hashes))
        self._current.opened_at = now
        return self._current

    def add(self, secret: Secret) -> None:
        self._current.secrets[secret.name] = secret
        if secret.stored_as in ("password", "code"):
            self._current.trial.unsent.add(secret.stored_as)
        if "captcha" not in secret.fits:
            self.hide(secret.name, secret.value, lasting=secret.fits == SECRET_KINDS)
        elif len(secret.value.strip()) >= LASTING_CHARS:  # hiding a sum's "14" would spoil every result that holds it
            self._current.hashes += hashes_of(secret.name, secret.value)

    def hide(self, name: str, value: str, lasting: bool) -> None:
        hashes = hashes_of(name, value)
        self._current.hashes += hashes
        if lasting and len(value) >= LASTING_CHARS:
            self._lasting = _newest(self._lasting, hashes)
        elif len(value) >= LASTING_CHARS:
            self.names = _newest(self.names, hashes_of(name[:NAME_CHARS], value))

    def recall(self, names: list[SecretHash]) -> None:
        """Those from before a restart."""
        self.names = _newest(names, self.names)

    def refuse_if_left_over(self, move: Move, page: Meaning) -> None:
        """The server no longer counts a stored password that its job typed and did not send, so nobody may send it."""
        if not self._left_in or "password" in self._current.trial.typed or not may_send_a_form(move):
            return
        owner, box = owner_of(page.screen), password_box(page)
        if owner and owner.key in self._left_in and box and box.value:
            raise BadMove("The password in this form is left from before. Ask for the login, and type it anew.")

    def note_step(self, move: Move, before: Meaning, after: Meaning | None) -> LoginNews:
        """A stored password or code is typed once, so that a planner's retries cannot lock the account."""
        ring = self._current
        secret = ring.secrets.get(move.action.secret or "") if isinstance(move.action, Type) else None
        if secret and secret.stored_as in ("password", "code"):
            del ring.secrets[secret.name]
        news = ring.trial.note_step(move, secret, before, after)
        if "password" in ring.trial.typed:
            self._left_in.add(ring.trial.owner)
        elif self._left_in and (owner := owner_of(before.screen)) and (box := password_box(before)):
            is_retyped = isinstance(move.action, Type) and move.target == box
            if is_retyped or not box.value or may_send_a_form(move):
                self._left_in.discard(owner.key)
        return news

    def hand_login_to_a_person(self) -> None:
        """What the form holds from now on may be theirs."""
        self._current.trial.forget()
        self._left_in.clear()

    def give_back_unsent(self, request: LoginRequest) -> LoginRequest:
        """Drop the stored secrets that are asked for anew, and say so: never sent, they were not refused."""
        ring = self._current
        unsent = ring.trial.unsent & set(request.wants.values())
        ring.secrets = {name: secret for name, secret in ring.secrets.items() if secret.stored_as not in unsent}
        ring.trial.unsent -= unsent
        ring.trial.typed -= unsent
        return request.model_copy(update={"untyped": sorted(unsent)})

    def close(self, chain: str) -> None:
        """Forget the values. The hashes stay until the next task, for the live view."""
        self._chains.pop(chain, Keyring()).secrets.clear()

    def is_guess(self, action: Action, prompt: str) -> bool:
        """Scrubbing a PIN out of the planner's own words would tell it that it had guessed right."""
        hashes = (hashed for hashed in [*self._lasting, *self._current.hashes] if hashed.is_pin)
        pins = Scrubber(hashed for hashed in hashes if not Scrubber([hashed]).finds(prompt))
        return any(pins.finds(words) for _, words in action if isinstance(words, str))


def _newest(older: list[SecretHash], newer: list[SecretHash]) -> list[SecretHash]:
    return [*(hashed for hashed in older if hashed not in newer), *dict.fromkeys(newer)][-LASTING_HASHES:]
