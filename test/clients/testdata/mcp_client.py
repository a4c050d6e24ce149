"""Lists a harness's tools and asks it each prompt in one session, with the MCP project's own client. Prints JSON."""

import asyncio
import json
import sys

import httpx
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client


async def main(url, key, *prompts):
    async with (
        httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False) as http,
        streamable_http_client(url, http_client=http) as (read, write, _),
        ClientSession(read, write) as client,
    ):
        await client.initialize()
        tools = (await client.list_tools()).tools
        results, session = [], {}
        for prompt in prompts:
            result = await client.call_tool("ask", {"prompt": prompt, **session})
            results.append(result.model_dump(mode="json"))
            if result.structuredContent:
                session = {"session": result.structuredContent["session"]}
    print(json.dumps({"tools": [tool.model_dump(mode="json") for tool in tools], "results": results}))


asyncio.run(main(*sys.argv[1:]))
