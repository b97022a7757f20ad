"""The passwords of locked documents. They are kept in the system's keyring, or without one until Shiftmate ends."""

from contextlib import suppress
from typing import Any, Protocol

from ingest.formats import format_of
from ingest.worker import Worker
from knowledge.base.wording import UserError, problem
from knowledge.library import Document

SECRET_NAME = "pdf password"


class Vault(Protocol):
    """Its methods raise UserError where there is no such secret, or no keyring."""

    def secret(self, name: str, address: str) -> str: ...

    def keep(self, name: str, address: str, secret: str) -> None: ...

    def forget(self, name: str, address: str) -> None: ...


class Passwords:
    """Any thread may use it."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._known: dict[str, str] = {}

    def call(self, worker: Worker, function: str, document: Document, *arguments: object) -> Any:
        """Run a function that takes a document's file and format."""
        if not document.original.exists():
            raise problem("original_lost")
        password = self._of(document) if document.is_protected else ""
        return worker.call(
            "ingest.opening:with_password", password, function, document.original, format_of(document.name), *arguments
        )

    def accept(self, worker: Worker, document: Document, password: str) -> None:
        """Raises if it is not the document's."""
        worker.call("ingest.opening:check_password", document.original, password)
        self._known[document.original.name] = password
        with suppress(UserError):
            self._vault.keep(SECRET_NAME, document.original.name, password)

    def forget(self, document: Document) -> None:
        if document.is_protected:
            self._known.pop(document.original.name, None)
            self._vault.forget(SECRET_NAME, document.original.name)

    def _of(self, document: Document) -> str:
        digest = document.original.name
        if digest not in self._known:
            with suppress(UserError):
                self._known[digest] = self._vault.secret(SECRET_NAME, digest)
        return self._known.get(digest, "")
