"""HTTP to one system that the user named: bounded in time and size, and never led anywhere else."""

import json
import logging
import ssl
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from knowledge.base.wording import Phrase, UserError, problem
from tools.keychain import without_secrets

TIMEOUT_S, CONNECT_S, LARGEST_REPLY_MB = 15, 3, 20
LONGEST_CAUSE = 300  # characters

logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs whole addresses, which may hold a key.


class NoAnswer(UserError, TimeoutError):
    """The request may or may not have arrived."""


@dataclass(frozen=True)
class Answer:
    status: int
    content: bytes
    next_link: str = ""
    challenge: str = ""

    @property
    def text(self) -> str:
        return self.content.decode(errors="replace")

    def json(self) -> Any:
        try:
            return json.loads(self.content)
        except (ValueError, RecursionError) as error:
            raise problem("not_json") from error


def checked_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL as error:
        raise problem("bad_url") from error
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query or url.fragment:
        raise problem("bad_url")
    return url


def trust(certificate: Path | None) -> ssl.SSLContext:
    """The system's authorities, or else just this certificate, whatever name it bears."""
    try:
        context = ssl.create_default_context(cafile=certificate)
    except OSError as error:
        raise problem("bad_certificate", path=certificate, cause=error) from error
    context.check_hostname = certificate is None
    return context


class Web:
    def __init__(
        self, url: str, certificate: Path | None = None, secrets: Iterable[str] = (), timeout_s: float = TIMEOUT_S
    ) -> None:
        self.base, self.secrets, self._timeout_s = checked_url(url), list(secrets), timeout_s
        timeout = httpx.Timeout(timeout_s, connect=CONNECT_S)
        # A proxy in the environment is no connection that the user set up here.
        self.client = httpx.Client(verify=trust(certificate), timeout=timeout, trust_env=False)

    def close(self) -> None:
        self.client.close()

    def address(self, path: str) -> str:
        return f"{str(self.base).rstrip('/')}{path}"

    def is_own(self, url: str) -> bool:
        other = httpx.URL(url)
        return (other.scheme, other.host, other.port) == (self.base.scheme, self.base.host, self.base.port)

    def send(self, method: str, url: str, **options: Any) -> Answer:
        with self._stream(method, url, **options) as response:
            content = b"".join(self._bounded(response.iter_bytes()))
        next_link, challenge = response.links.get("next", {}).get("url", ""), response.headers.get("www-authenticate")
        return Answer(response.status_code, content, next_link, challenge or "")

    def lines(self, path: str, **options: Any) -> Iterator[str]:
        """Of the answer to a POST, as they arrive."""
        with self._stream("POST", self.address(path), **options) as response:
            if not response.is_success:
                self.checked(Answer(response.status_code, b"".join(self._bounded(response.iter_bytes()))))
            rest = b""
            for chunk in self._bounded(response.iter_bytes()):
                *whole, rest = (rest + chunk).split(b"\n")
                yield from (line.decode(errors="replace") for line in whole)

    @contextmanager
    def _stream(self, method: str, url: str, **options: Any) -> Iterator[httpx.Response]:
        if not self.is_own(url):
            raise problem("other_host")
        host = self.base.netloc.decode()
        try:
            with self.client.stream(method, url, **options) as response:
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise problem("unreachable", host=host, cause=self.cause(str(error))) from None
        except httpx.HTTPError:
            raise NoAnswer(Phrase("error.no_answer", host=host)) from None

    def _bounded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        deadline, size = time.monotonic() + self._timeout_s, 0
        for chunk in chunks:
            if (size := size + len(chunk)) > LARGEST_REPLY_MB * 10**6:
                raise NoAnswer(Phrase("error.reply_too_large", limit=LARGEST_REPLY_MB))
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("")
            yield chunk

    def fetch(self, method: str, path: str, **options: Any) -> Answer:
        return self.checked(self.send(method, self.address(path), **options))

    def checked(self, answer: Answer) -> Answer:
        if httpx.codes.is_redirect(answer.status):
            raise problem("redirected")
        if not httpx.codes.is_success(answer.status):
            key = "not_admitted" if answer.status in (401, 403) else "http_status"
            raise problem(key, status=answer.status, cause=self.cause(answer.text))
        return answer

    def cause(self, text: str) -> str:
        return " ".join(str(without_secrets(text, self.secrets)).split())[:LONGEST_CAUSE]
