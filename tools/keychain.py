"""Passwords and keys, which are kept in the system keyring and nowhere else."""

import base64
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

lazy import keyring.errors  # Slow to import, and many sites need no secret.

from knowledge.base.files import fingerprint
from knowledge.base.wording import problem

HIDDEN = "•••"


class Keychain:
    """A secret is filed under its address too, so that editing a connection cannot send it elsewhere."""

    def __init__(self, home: Path) -> None:
        self._service = f"shiftmate-{fingerprint(str(home))}"

    @staticmethod
    def variable(name: str) -> str:
        return f"SHIFTMATE_SECRET_{re.sub('[^A-Z0-9]', '_', name.upper())}"

    def secret(self, name: str, address: str) -> str:
        if given := os.environ.get(self.variable(name)):
            return given
        with suppress(keyring.errors.KeyringError):
            if kept := keyring.get_password(self._service, f"{name} {address}"):
                return kept
        raise problem("no_secret", name=name, variable=self.variable(name))

    def keep(self, name: str, address: str, secret: str) -> None:
        try:
            keyring.set_password(self._service, f"{name} {address}", secret)
        except keyring.errors.KeyringError:
            raise problem("no_keyring", variable=self.variable(name)) from None

    def forget(self, name: str, address: str) -> None:
        with suppress(keyring.errors.KeyringError):
            keyring.delete_password(self._service, f"{name} {address}")


def without_secrets(value: Any, secrets: Sequence[str]) -> Any:
    """A server may echo what it was sent, in any of the ways that it travelled."""
    forms = {
        form for s in secrets if s for form in (s, quote(s, ""), quote_plus(s), base64.b64encode(s.encode()).decode())
    }
    found = re.compile("|".join(map(re.escape, sorted(forms, key=len, reverse=True))))

    def cleaned(part: Any) -> Any:
        if isinstance(part, dict):
            return {cleaned(key): cleaned(item) for key, item in part.items()}
        if isinstance(part, list):
            return [cleaned(item) for item in part]
        return found.sub(HIDDEN, part) if isinstance(part, str) else part

    return cleaned(value) if forms else value
