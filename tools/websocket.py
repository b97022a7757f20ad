"""A short conversation over a websocket, with the trust and the limits of the Web that it belongs to."""

import base64
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

import httpcore
from wsproto import ConnectionType
from wsproto.connection import Connection
from wsproto.events import CloseConnection, TextMessage
from wsproto.frame_protocol import CloseReason
from wsproto.utilities import ProtocolError

from knowledge.base.wording import Phrase
from tools.web import LARGEST_REPLY_MB, NoAnswer, Refused, Web

CLOSED_WITHIN_S = 0.5
BROKEN = (httpcore.NetworkError, httpcore.TimeoutException, ProtocolError)


class Socket:
    def __init__(self, stream: httpcore.NetworkStream, timeout_s: float) -> None:
        self._stream, self._deadline = stream, time.monotonic() + timeout_s
        self._frames = Connection(ConnectionType.CLIENT)

    def send(self, text: str) -> None:
        self._stream.write(self._frames.send(TextMessage(text)), self._time_left())

    def receive(self) -> str:
        text = ""
        while len(text) <= LARGEST_REPLY_MB * 10**6:
            for event in self._frames.events():
                if isinstance(event, CloseConnection):
                    raise httpcore.ReadError
                if isinstance(event, TextMessage):
                    text += event.data
                    if event.message_finished:
                        return text
            self._frames.receive_data(self._stream.read(2**16, self._time_left()) or None)
        raise NoAnswer(Phrase("error.reply_too_large", limit=LARGEST_REPLY_MB))

    def close(self) -> None:
        """It waits for the other side to close too, which would otherwise log an error."""
        self._deadline = min(self._deadline, time.monotonic() + CLOSED_WITHIN_S)
        with suppress(*BROKEN):
            self._stream.write(self._frames.send(CloseConnection(CloseReason.NORMAL_CLOSURE)), self._time_left())
            while True:
                self.receive()

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise httpcore.ReadTimeout
        return left


@contextmanager
def websocket(web: Web, path: str, headers: Mapping[str, str]) -> Iterator[Socket]:
    key, host = base64.b64encode(os.urandom(16)).decode(), web.base.netloc.decode()
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": key}
    with web.stream("GET", web.address(path), headers={**headers, **upgrade}) as response:
        if (status := response.status_code) != 101:
            raise Refused(Phrase("error.no_websocket", host=host, path=path, status=status), status)
        socket = Socket(response.extensions["network_stream"], web.timeout_s)
        try:
            yield socket
        except BROKEN:
            raise NoAnswer(Phrase("error.no_answer", host=host)) from None
        finally:
            socket.close()
