"""Calls to Frigate: logged in, and past the cache of its nginx."""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from knowledge.base.wording import UserError, problem
from tools.sites.connector import TIMEOUT_S, Connection
from tools.web import Answer, Refused, Web
from tools.websocket import websocket

# The limit that Frigate's manual suggests is 1 login a second, 5 a minute and 20 an hour, for all at one address.
PAUSES_AFTER_REFUSAL_S = (60, 240, 900, 1800)
BETWEEN_LOGINS_S = 1.1
RENEWED_AFTER_S = 1800  # A token holds the role, so only a new one shows that the role has changed.
TOO_MANY = 429
NOT_RUNNING = (502, 503, 504)


class FrigateApi:
    """For any thread."""

    def __init__(self, connection: Connection, password: Callable[[], str]) -> None:
        self._web = Web(connection.url.rstrip("/").removesuffix("/api"), connection.certificate, (), TIMEOUT_S)
        self.host = self._web.base.host
        self._user, self._password = connection.user, password
        self._lock = threading.Lock()
        self._token, self._renew_at = "", 0.0
        self._refusal: UserError | None = None
        self._refused_password, self._refusals, self._next_try = "", 0, 0.0

    def close(self) -> None:
        self._web.close()

    def call(self, method: str, path: str, **options: Any) -> Answer:
        return self._logged_in(lambda headers: self._web.fetch(method, f"/api{path}", headers=headers, **options))

    def get(self, path: str, **query: object) -> Any:
        return self.call("GET", path, params=query).json()

    def ask(self, topic: str, payload: str, answer_topic: str) -> Any:
        """Over the websocket, on which Frigate also tells everybody of everything else."""

        def converse(headers: dict[str, str]) -> Any:
            with websocket(self._web, "/ws", headers) as socket:
                socket.send(json.dumps({"topic": topic, "payload": payload}))
                while (message := json.loads(socket.receive()))["topic"] != answer_topic:
                    pass
                return message["payload"]

        return self._logged_in(converse)

    def _logged_in[T](self, attempt: Callable[[dict[str, str]], T]) -> T:
        if self._token and time.monotonic() >= self._renew_at:
            self._renew_at = time.monotonic() + RENEWED_AFTER_S
            with suppress(UserError):  # The old token is still good.
                self._log_in(self._token)
        token = self._token
        try:
            return attempt(_headers(token))
        except Refused as refusal:
            if refusal.status != 401 or not self._user:
                raise
        self._log_in(token)
        return attempt(_headers(self._token))  # Nothing was done, so even a write may be sent again.

    def _log_in(self, old_token: str) -> None:
        with self._lock:
            if self._token != old_token:  # Another thread just has.
                return
            password = self._password()
            if password != self._refused_password:
                self._refusals = 0
            elif self._refusal and time.monotonic() < self._next_try:
                raise UserError(self._refusal.phrase)
            answer = self._send_login(password)
            if answer.status == TOO_MANY and not self._refusals:  # The connection test may have been a moment ago.
                time.sleep(BETWEEN_LOGINS_S)
                answer = self._send_login(password)
            # The cookie's name can be configured, and one marked secure is not sent back over plain HTTP.
            tokens = [cookie.value for cookie in self._web.client.cookies.jar if cookie.value]
            self._web.client.cookies.clear()
            if answer.status in NOT_RUNNING:
                self._web.checked(answer)
            if answer.status != 200 or not tokens:
                raise self._refused(password, answer.status)
            self._token, self._renew_at = tokens[0], time.monotonic() + RENEWED_AFTER_S
            self._web.secrets, self._refusal, self._refusals = [password, self._token], None, 0

    def _send_login(self, password: str) -> Answer:
        self._web.secrets = [password, self._token]
        return self._web.send("POST", self._web.address("/api/login"), json={"user": self._user, "password": password})

    def _refused(self, password: str, status: int) -> UserError:
        pause = PAUSES_AFTER_REFUSAL_S[min(self._refusals, len(PAUSES_AFTER_REFUSAL_S) - 1)]
        self._refused_password, self._refusals, self._next_try = password, self._refusals + 1, time.monotonic() + pause
        if status == TOO_MANY:
            self._refusal = problem("login_limited", minutes=pause // 60)
        else:
            self._refusal = problem("login_refused", user=self._user, status=status)
        return self._refusal


def _headers(token: str) -> dict[str, str]:
    """Without the first, nginx repeats an answer for five seconds."""
    return {"X-Cache-Bypass": "1"} | ({"Authorization": f"Bearer {token}"} if token else {})
