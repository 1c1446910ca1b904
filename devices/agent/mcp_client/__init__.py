"""A client of any server with Handrail's MCP tools, for `handrail task` and `handrail relay`."""
