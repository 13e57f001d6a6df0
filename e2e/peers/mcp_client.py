"""`mcp_client.py MODE SERVER [ARGUMENT...]` runs the official MCP client, driven by JSON lines.

MODE is "auto" for the newest protocol that both sides share, or "legacy" for the one that begins
with a handshake. SERVER is the program to start as the MCP server.

The client reads these commands from standard input:

    {"id": 1, "tool": "ping", "args": {}}    starts a call
    {"cancel": 1}                            cancels one

It prints these events:

    {"listed": {...}}                        the server's tools, once at the start
    {"id": 1, "progress": 0.5, ...}          a progress notification
    {"id": 1, "result": {...}}               the result of a call
"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import Implementation
from pydantic import BaseModel


def print_event(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def to_json(model: BaseModel) -> dict[str, Any]:
    """Returns one of the SDK's objects as it was on the wire."""
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


async def call_tool(client: Client, call_id: int, tool: str, args: dict[str, Any]) -> None:
    """Makes one call, and prints its progress and its result."""

    async def print_progress(progress: float, total: float | None, message: str | None) -> None:
        print_event(id=call_id, progress=progress, total=total, message=message)

    try:
        result = await client.call_tool(tool, args, progress_callback=print_progress)
        print_event(id=call_id, result=to_json(result))
    except MCPError as error:
        print_event(id=call_id, result={"refused": str(error)})


async def run_commands(client: Client) -> None:
    """Carries out the commands on standard input, until it closes."""
    calls: dict[int, asyncio.Task[None]] = {}
    while True:
        line = await asyncio.to_thread(sys.stdin.readline)
        if not line:
            return

        command = json.loads(line)
        if "cancel" in command:
            calls[command["cancel"]].cancel()
        else:
            call = call_tool(client, command["id"], command["tool"], command["args"])
            calls[command["id"]] = asyncio.create_task(call)


async def main(mode: str, server_program: str, *server_args: str) -> None:
    server = StdioServerParameters(command=server_program, args=list(server_args), env=dict(os.environ))
    identity = Implementation(name="python-client", version="1")
    async with Client(server, client_info=identity, mode=mode) as client:
        tools = await client.list_tools()
        print_event(listed=to_json(tools))
        await run_commands(client)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
