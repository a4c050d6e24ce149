#!/usr/bin/env python3
"""A module with one tool, which counts words."""
import json
import sys

TOOL = {
    "name": "words_count",
    "description": "Count the words of a text.",
    "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
    "readOnly": True,
}

METHODS = {
    "initialize": lambda _: {"protocolVersion": 1, "id": "words", "version": "1.0.0", "apiVersion": 1},
    "setup": lambda _: {"tools": [TOOL]},
    "tool.execute": lambda params: {"text": str(len(params["value"]["input"]["text"].split()))},
}

for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" not in request:
        continue
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] in METHODS:
        reply["result"] = METHODS[request["method"]](request["params"])
    else:
        reply["error"] = {"code": -32601, "message": "no such method"}
    print(json.dumps(reply), flush=True)
