"""The secrets of one phone's tasks. Their values are held in memory only."""

import time
from dataclasses import dataclass, field

from devices.agent.actions import Action, Move, Type
from devices.agent.guard.meaning import Meaning
from devices.agent.guard.topics import SECRET_KINDS
from devices.agent.secrets.logins import login_fields
from devices.agent.secrets.owners import owner_of
from devices.agent.secrets.scrubbing import Scrubber, Secret, SecretHash, hashes_of
from devices.protocol import LoginPart, LoginRequest

KEPT_CHAINS = 8
LASTING_HASHES = 50
KEPT_S = 3600
LASTING_CHARS = 4
NAME_CHARS = 40  # so that all of `names`, sealed, fit in a report
SCREENS_PAST_A_LOGIN = 3  # an error, and a page that it leads to, are fewer


@dataclass
class Keyring:
    """What one chain of continuations has been given."""

    secrets: dict[str, Secret] = field(default_factory=dict)
    hashes: list[SecretHash] = field(default_factory=list)
    opened_at: float = 0
    typed: set[LoginPart] = field(default_factory=set)  # of a stored login
    tried: set[LoginPart] = field(default_factory=set)  # typed, and perhaps sent
    typed_since_given: set[LoginPart] = field(default_factory=set)  # a password and a PIN are one part
    tried_in: str = ""  # the key of that app or site
    screens_since: set[str] = field(default_factory=set)  # of its own, in a row, that ask for no login

    def note_step(self, move: Move, page: Meaning) -> bool:
        """Returns whether this step, taken on this page, shows that the stored login has worked.

        A stored password or code is typed once, so that a planner's retries cannot lock the account.
        """
        secret = self.secrets.get(move.action.secret or "") if isinstance(move.action, Type) else None
        if secret and secret.stored_as and secret.stored_as != "identity":
            self.typed.add(secret.stored_as)
            self.typed_since_given.add(secret.stored_as)
            self.tried_in = secret.owner
            del self.secrets[secret.name]
        is_logged_in = bool(self.tried) and self._is_past_the_login(move, page)
        if is_logged_in:
            self.forget_tries()
        elif not isinstance(move.action, Type):
            self.tried |= self.typed
        return is_logged_in

    def _is_past_the_login(self, move: Move, page: Meaning) -> bool:
        """The job fills in one of the app's ordinary fields, or has worked several of its ordinary screens."""
        owner = owner_of(page.screen)
        purposes = {page.purpose(box) for box in page.fields}
        if login_fields(page) or not purposes.isdisjoint((*SECRET_KINDS, "captcha")):
            self.screens_since.clear()
            return False
        if owner is None or owner.key != self.tried_in or move.target is None or move.target.is_address_bar:
            return False
        self.screens_since.add(page.screen.signature)
        fills_in = isinstance(move.action, Type) and page.purpose(move.target) != "identity"
        return fills_in or len(self.screens_since) >= SCREENS_PAST_A_LOGIN

    def forget_tries(self) -> None:
        self.typed, self.tried, self.screens_since = set(), set(), set()


class Vault:
    def __init__(self) -> None:
        self._chains: dict[str, Keyring] = {}
        self._current = Keyring()
        self._lasting: list[SecretHash] = []  # of passwords, codes and cards, which unrelated tasks must not see either
        self.names: list[SecretHash] = []  # of user names and the like, which an app goes on showing to later tasks
        self._prompt = ""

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
        self._current.typed_since_given -= {secret.stored_as}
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

    def give_back_untyped(self, request: LoginRequest) -> LoginRequest:
        """Drop the stored secrets that are asked for anew, and say so: never typed, they were not refused."""
        ring = self._current
        held = {name: secret.stored_as for name, secret in ring.secrets.items() if secret.stored_as != "identity"}
        untyped = {name: part for name, part in held.items() if part and part in request.wants.values()}
        for name in untyped:
            del ring.secrets[name]
        return request.model_copy(update={"untyped": sorted(set(untyped.values()) - ring.typed_since_given)})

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
