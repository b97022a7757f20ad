"""Who may use which tool. Nothing here can switch confirmation off."""

import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Callable, Iterable
from typing import Literal

from pydantic import BaseModel

from knowledge.base.wording import Phrase, UserError, problem

Role = Literal["viewer", "operator", "supervisor"]
Rule = Literal["allowed", "supervisor", "forbidden"]
PIN_SHAPE = re.compile(r"[0-9]{4,12}")
MOST_WRONG_PINS, LOCKED_S = 5, 60
SIGNED_IN_S = 15 * 60


class PinError(UserError):
    """The PIN was wrong; another try may succeed."""


class Policy(BaseModel):
    role: Literal["viewer", "operator"] = "operator"
    """Of whoever sits at this workstation, until a supervisor signs in."""
    rules: dict[str, Rule] = {}
    pin_hash: str = ""


def hash_pin(pin: str) -> str:
    if not PIN_SHAPE.fullmatch(pin):
        raise problem("pin_shape")
    salt = secrets.token_hex(16)
    return f"{salt}:{_stretched(pin, salt)}"


def _stretched(pin: str, salt: str) -> str:
    return hashlib.scrypt(pin.encode(errors="replace"), salt=salt.encode(), n=2**14, r=8, p=1).hex()


class Access:
    def __init__(
        self,
        policy: Callable[[], Policy],
        clock: Callable[[], float] = time.monotonic,
        on_duty: Callable[[], str] = str,
    ) -> None:
        self._policy, self._clock, self._on_duty = policy, clock, on_duty
        self._wrong_pins = 0
        self._locked_until = self._signed_in_until = float("-inf")
        self._raised_for = ""

    @property
    def user(self) -> str:
        """Who has the desk; empty for nobody."""
        return self._on_duty()

    @property
    def role(self) -> Role:
        """A supervisor's PIN does not pass to the next person at the desk."""
        is_raised = self._clock() < self._signed_in_until and self.user == self._raised_for
        return "supervisor" if is_raised else self._policy().role

    def sign_in(self, pin: str) -> None:
        self.check_pin(pin)
        self._signed_in_until, self._raised_for = self._clock() + SIGNED_IN_S, self.user

    def sign_out(self) -> None:
        self._signed_in_until = float("-inf")

    def check_pin(self, pin: str) -> None:
        salt, _, expected = self._policy().pin_hash.partition(":")
        if not expected:
            raise problem("no_pin")
        if self._clock() < self._locked_until:
            raise problem("pin_locked", seconds=LOCKED_S)
        if not hmac.compare_digest(_stretched(pin, salt), expected):
            self._wrong_pins += 1
            if self._wrong_pins >= MOST_WRONG_PINS:
                self._locked_until = self._clock() + LOCKED_S
            raise PinError(Phrase("error.wrong_pin"))
        self._wrong_pins = 0

    def require(self, tool: str) -> None:
        """For a tool that runs without a confirmation, at which a PIN could be asked for."""
        if self.needs_supervisor([tool], changes_site=False):
            raise problem("supervisor_only", tool=Phrase(f"tool.{tool}"))

    def require_supervisor(self, pin: str) -> None:
        """Where there is no supervisor, any operator will do. An empty PIN is refused, but not counted as a guess."""
        if not self._policy().pin_hash:
            self.needs_supervisor([], changes_site=True)
        elif self.role != "supervisor":
            if not pin:
                raise PinError(Phrase("error.wrong_pin"))
            self.check_pin(pin)

    def needs_supervisor(self, tools: Iterable[str], changes_site: bool) -> bool:
        """Raises if not even a supervisor's PIN would do."""
        rules = {tool: self._policy().rules.get(tool) for tool in tools}
        for tool, rule in rules.items():
            if rule == "forbidden":
                raise problem("forbidden", tool=Phrase(f"tool.{tool}"))
        if changes_site and self.role == "viewer":
            raise problem("viewer")
        return "supervisor" in rules.values() and self.role != "supervisor"
