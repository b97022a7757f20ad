"""The built-in tools. Every tool declared in one of these modules is registered."""

from tools.builtin import (
    alarms,
    camera_settings,
    cameras,
    conversation,
    documents,
    emergency,
    gateway,
    handover,
    history,
    logbook,
    procedures,
    reports,
    scenarios,
    schedule,
    snapshot,
    system,
)
from tools.declaration import Tool
from tools.plans.runner import SEND_REQUEST


def builtin_tools() -> dict[str, Tool]:
    modules = (
        camera_settings,
        cameras,
        alarms,
        scenarios,
        schedule,
        history,
        handover,
        reports,
        logbook,
        procedures,
        snapshot,
        system,
        documents,
        gateway,
        emergency,
        conversation,
    )
    return {thing.name: thing for module in modules for thing in vars(module).values() if isinstance(thing, Tool)}


def governed_tools() -> list[str]:
    """Those that a site's policy may keep for a supervisor, or forbid."""
    return [*(name for name, tool in builtin_tools().items() if tool.kind != "conversation"), SEND_REQUEST]
