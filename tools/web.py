"""HTTP to one system that the user named: bounded in time and size, and never led anywhere else."""

import json
import logging
import re
import ssl
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from knowledge.base.wording import Phrase, UserError, problem
from tools.keychain import without_secrets

TIMEOUT_S, CONNECT_S, LARGEST_REPLY_MB = 15, 3, 20
LONGEST_CAUSE = 300  # characters
OUT_OF_DATE = (9, 10)  # OpenSSL's codes for a certificate that is not yet valid, or no longer.

logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs whole addresses, which may hold a key.


class NoAnswer(UserError, TimeoutError):
    """The request may or may not have arrived."""


class Refused(UserError):
    """The system answered, with this HTTP status."""

    def __init__(self, phrase: Phrase, status: int) -> None:
        super().__init__(phrase)
        self.status = status


@dataclass(frozen=True)
class Answer:
    status: int
    content: bytes
    next_link: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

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
        self.base, self.secrets, self.timeout_s = checked_url(url), list(secrets), timeout_s
        self._certificate = certificate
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
        with self.stream(method, url, **options) as response:
            content = b"".join(self._bounded(response.iter_bytes()))
        return Answer(response.status_code, content, response.links.get("next", {}).get("url", ""), response.headers)

    def lines(self, path: str, **options: Any) -> Iterator[str]:
        """Of the answer to a POST, as they arrive."""
        with self.stream("POST", self.address(path), **options) as response:
            if not response.is_success:
                self.checked(Answer(response.status_code, b"".join(self._bounded(response.iter_bytes()))))
            rest = b""
            for chunk in self._bounded(response.iter_bytes()):
                *whole, rest = (rest + chunk).split(b"\n")
                yield from (line.decode(errors="replace") for line in whole)

    @contextmanager
    def stream(self, method: str, url: str, **options: Any) -> Iterator[httpx.Response]:
        if not self.is_own(url):
            raise problem("other_host")
        host = self.base.netloc.decode()
        try:
            with self.client.stream(method, url, **options) as response:
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise self._unreachable(host, error) from None
        except httpx.HTTPError:
            raise NoAnswer(Phrase("error.no_answer", host=host)) from None

    def _unreachable(self, host: str, error: BaseException) -> UserError:
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLCertVerificationError):
            cause = cause.__cause__ or cause.__context__
        if not isinstance(cause, ssl.SSLCertVerificationError):
            return problem("unreachable", host=host, cause=self.cause(re.sub(r"\[\w+ -?\d+\] ", "", str(error))))
        if cause.verify_code in OUT_OF_DATE:
            return problem("certificate_expired", host=host)
        if self._certificate:
            return problem("certificate_changed", host=host, path=self._certificate)
        return problem("certificate_unknown", host=host, cause=cause.verify_message)

    def _bounded(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        deadline, size = time.monotonic() + self.timeout_s, 0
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
            raise Refused(Phrase(f"error.{key}", status=answer.status, cause=self.cause(answer.text)), answer.status)
        return answer

    def cause(self, text: str) -> str:
        return " ".join(str(without_secrets(text, self.secrets)).split())[:LONGEST_CAUSE]
