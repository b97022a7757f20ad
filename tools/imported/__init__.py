"""Tools that come from OpenAPI files, MCP servers and plug-ins, and finding one among a thousand."""
