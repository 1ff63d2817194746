"""Connects to a server with an official Python SDK, lists its tools, makes some calls, and prints what happened as JSON.

usage: python client.py v1|legacy|auto CALLS COMMAND [ARG...]
"""

import asyncio
import contextlib
import json
import os
import sys

import mcp

mode, calls, command, *args = sys.argv[1:]
server = mcp.StdioServerParameters(command=command, args=args, env=dict(os.environ))


@contextlib.asynccontextmanager
async def connect():
    if mode == "v1":
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:
            greeting = await session.initialize()
            yield session, greeting.protocolVersion
    else:
        async with mcp.Client(server, mode=mode) as client:
            yield client, client.protocol_version


def plain(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main():
    async with connect() as (client, era):
        tools = plain(await client.list_tools())["tools"]
        replies = []
        for call in json.loads(calls) or []:
            result = plain(await client.call_tool(call["Tool"], json.loads(call["Arguments"])))
            text = "".join(part.get("text", "") for part in result["content"])
            replies.append({"text": text, "isError": result.get("isError", False)})
    print(json.dumps({"era": era, "tools": tools, "replies": replies}, sort_keys=True))


asyncio.run(main())
