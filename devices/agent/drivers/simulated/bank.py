"""A simulated app that checks its login: a password, then an authenticator's code. All of it is made up."""

import zlib

import pyotp

from devices.agent.drivers.simulated.page import Page, SimulatedApp

USERNAME = "pocket-demo"
PASSWORD = "tin-piggy-42"
SEED = "KBXWG23FOQQEEYLONMQGIZLNN4QHGZLF"
TRIES = 3


def balance(account: str) -> float:
    return (10_000 + zlib.crc32(account.encode()) % 90_000) / 100


class Bank(SimulatedApp):
    """Stays signed in. It takes each code once, and locks after three wrong passwords or codes."""

    name, package, colour = "Pocket Bank", "sim.bank", "#166534"

    def __init__(self) -> None:
        super().__init__()
        self.signed_in = False
        self.wrong_tries = 0
        self._complaint = ""
        self._used_codes: set[str] = set()

    def show(self, page: Page) -> None:
        page.bar(self.name)
        if self.wrong_tries >= TRIES:
            page.text("This account is locked.", "locked", "error")
        elif self.signed_in:
            (self._account if self.place else self._search)(page)
        else:
            (self._second_step if self.place else self._first_step)(page)
            if self._complaint:
                page.text(self._complaint, "wrong", "error")

    def close(self) -> None:
        super().close()
        self._complaint = ""

    def _first_step(self, page: Page) -> None:
        page.field("username", "Username")
        page.field("password", "Password", password=True)
        page.button("Sign in", self._sign_in, "sign_in")
        page.on_enter = self._sign_in

    def _second_step(self, page: Page) -> None:
        page.text("Open your authenticator app.")
        page.field("code", "One-time code")
        page.button("Verify", self._verify, "verify")
        page.on_enter = self._verify

    def _search(self, page: Page) -> None:
        page.field("number", "Search by number")
        page.button("Show", lambda: self.go(self.values.pop("number", "").strip()), "show")

    def _account(self, page: Page) -> None:
        page.pair("Number", self.place, "shown")
        page.pair("Balance", f"${balance(self.place):.2f}", "balance")

    def _sign_in(self) -> None:
        if self._accepts((self.values.get("username"), self.values.get("password")) == (USERNAME, PASSWORD)):
            self.go("code")

    def _verify(self) -> None:
        code = self.values.get("code", "")
        if self._accepts(code not in self._used_codes and pyotp.TOTP(SEED).verify(code)):
            self._used_codes.add(code)
            self.signed_in, self.wrong_tries = True, 0
            self.go("")

    def _accepts(self, is_right: bool) -> bool:
        if self.values and not is_right:
            self.wrong_tries += 1
        self.values.clear()
        self._complaint = "" if is_right else "That was not right. Try again."
        return is_right
