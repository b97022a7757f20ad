"""Tools of an MCP server, through the official SDK."""

import json
import os
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from knowledge.base.wording import Phrase, problem
from tools.imported.functions import call_text, operation_of
from tools.imported.http import credentials
from tools.imported.operation import Operation
from tools.imported.paging import MOST_PAGES
from tools.imported.replies import error_in
from tools.imported.source import Source, Values
from tools.keychain import without_secrets
from tools.web import LARGEST_REPLY_MB, LONGEST_CAUSE, NoAnswer, checked_url, trust

TIMEOUT_S = 30


class McpCaller:
    def __init__(self, source: Source, secret: str) -> None:
        self._source, self._secret = source, secret
        self._stack = ExitStack()
        self._session: tuple[BlockingPortal, Client] | None = None

    def close(self) -> None:
        self._session = None
        with suppress(Exception):  # A server that has died cannot be taken leave of.
            self._stack.close()

    def test(self) -> None:
        self._ask(lambda client: client.list_tools())

    def operations(self) -> list[Operation]:
        pages = [self._ask(lambda client: client.list_tools())]
        while pages[-1].next_cursor:
            if len(pages) == MOST_PAGES * 10:
                raise problem("too_many_results", limit=len(pages))
            pages.append(self._ask(lambda client: client.list_tools(cursor=pages[-1].next_cursor)))
        return [
            operation_of(
                tool.name,
                tool.description or tool.title or "",
                tool.input_schema,
                tool.output_schema,
                bool(tool.annotations and tool.annotations.read_only_hint),
            )
            for page in pages
            for tool in page.tools
        ]

    def shown(self, operation: Operation, values: Values) -> str:
        return call_text("MCP", operation, values)

    def call(self, operation: Operation, values: Values, is_safe: bool) -> list[Any]:
        result = self._ask(lambda client: client.call_tool(operation.name, values))
        text = "\n".join(part.text for part in result.content if isinstance(part, TextContent))
        if len(text) > LARGEST_REPLY_MB * 10**6:
            raise problem("reply_too_large", limit=LARGEST_REPLY_MB)
        reply: Any = result.structured_content or text
        with suppress(ValueError, TypeError, RecursionError):
            reply = json.loads(reply)
        if cause := (text or "?") if result.is_error else error_in(reply):
            raise problem("system_error", cause=self._cleaned(cause)[:LONGEST_CAUSE])
        return [self._cleaned(reply)]

    def _cleaned(self, value: Any) -> Any:
        return without_secrets(value, [self._secret])

    def _ask[T](self, question: Callable[[Client], Awaitable[T]]) -> T:
        async def in_time() -> T:
            with anyio.fail_after(TIMEOUT_S):
                return await question(client)

        portal, client = self._session = self._session or self._connect()
        try:
            return portal.call(in_time)
        except Exception as error:  # The SDK raises many kinds, and in groups. The next call connects afresh.
            self.close()
            raise NoAnswer(Phrase("error.no_answer", host=self._source.address)) from error

    def _connect(self) -> tuple[BlockingPortal, Client]:
        try:
            portal = self._stack.enter_context(start_blocking_portal())
            client = Client(self._transport(portal), read_timeout_seconds=TIMEOUT_S)
            return portal, self._stack.enter_context(portal.wrap_async_context_manager(client))
        except Exception as error:
            self.close()
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            raise problem("unreachable", host=self._source.address, cause=self._cleaned(str(cause))) from None

    def _transport(self, portal: BlockingPortal) -> Any:
        source = self._source
        if source.command:
            variables = {source.key_place.name: self._secret} if self._secret else {}
            server = StdioServerParameters(command=source.command[0], args=source.command[1:], env=variables)
            # What the server prints may hold its secret.
            return stdio_client(server, self._stack.enter_context(Path(os.devnull).open("w")))
        headers = dict([credentials(source, self._secret)] if self._secret else [])
        web = httpx2.AsyncClient(headers=headers, verify=trust(source.certificate), timeout=TIMEOUT_S, trust_env=False)
        self._stack.enter_context(portal.wrap_async_context_manager(web))
        return streamable_http_client(str(checked_url(source.url)), http_client=web)
