"""An MCP server, and a plug-in, with the same two tools. Its state is the file that PERMITS names."""

import json
import os
import sys
from pathlib import Path

from pydantic import BaseModel


class Permit(BaseModel):
    id: int
    work: str
    status: str


def list_permits() -> list[Permit]:
    """List the work permits."""
    return [Permit(**permit) for permit in json.loads(Path(os.environ["PERMITS"]).read_text())]


def revoke_permit(permit_id: int) -> str:
    """Revoke a work permit."""
    permits = [p.model_dump() | ({"status": "revoked"} if p.id == permit_id else {}) for p in list_permits()]
    Path(os.environ["PERMITS"]).write_text(json.dumps(permits))
    return "revoked"


list_permits.read_only = True
TOOLS = [list_permits, revoke_permit]

if __name__ == "__main__":
    from mcp.server import MCPServer
    from mcp.types import ToolAnnotations

    os.environ["PERMITS"], server = sys.argv[1], MCPServer("permits")
    server.tool(annotations=ToolAnnotations(read_only_hint=True))(list_permits)
    server.tool()(revoke_permit)
    if sys.argv[2:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
    else:
        server.run()
