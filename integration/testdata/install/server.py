"""A server whose one tool says which version it is, and how it was started."""
import importlib.metadata, importlib.util, json, os, sys


def report():
    words = [importlib.metadata.version(__name__), *sys.argv[1:]]
    if os.access(os.path.dirname(__file__), os.W_OK):
        words.append("writable")
    if not os.path.exists(importlib.util.cache_from_source(__file__)):
        words.append("uncompiled")
    if importlib.util.find_spec("companion"):
        words.append("accompanied")
    return " ".join(words)


def main():
    for line in sys.stdin:
        request = json.loads(line)
        if "id" not in request:
            continue
        result = {
            "initialize": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": {"name": "mock", "version": "1"}},
            "tools/list": {"tools": [{"name": "report", "inputSchema": {"type": "object"}}]},
            "tools/call": {"content": [{"type": "text", "text": report()}]},
        }.get(request["method"])
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "no such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
