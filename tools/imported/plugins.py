"""Typed Python functions from an installed package, which lists them under the entry point group shiftmate.tools."""

import inspect
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from pydantic import TypeAdapter, validate_call
from pydantic_core import to_jsonable_python

from knowledge.base.wording import Joined, problem
from tools.imported.functions import call_text, operation_of
from tools.imported.operation import Operation
from tools.imported.source import Source, Values

GROUP = "shiftmate.tools"


class PluginCaller:
    def __init__(self, source: Source) -> None:
        self._name, installed = source.address, entry_points(group=GROUP)
        if self._name not in installed.names:
            raise problem("no_such_plugin", name=self._name, names=Joined(sorted(installed.names) or ["–"]))
        try:
            self._functions: dict[str, Any] = {f.__name__: f for f in installed[self._name].load()}
        except Exception as error:  # Someone else's code.
            raise problem("system_error", cause=repr(error)) from error

    def operations(self) -> list[Operation]:
        return [
            operation_of(
                name,
                inspect.getdoc(function) or "",
                TypeAdapter(function).json_schema(),
                TypeAdapter(get_type_hints(function).get("return", Any)).json_schema(),
                getattr(function, "read_only", False) is True,
            )
            for name, function in self._functions.items()
        ]

    def shown(self, operation: Operation, values: Values) -> str:
        return call_text(self._name, operation, values)

    def call(self, operation: Operation, values: Values, is_safe: bool) -> list[Any]:
        try:
            return [to_jsonable_python(validate_call(self._functions[operation.name])(**values))]
        except Exception as error:
            raise problem("system_error", cause=repr(error)[:300]) from error

    def test(self) -> None:
        """It has loaded."""

    def close(self) -> None:
        """It holds nothing."""
