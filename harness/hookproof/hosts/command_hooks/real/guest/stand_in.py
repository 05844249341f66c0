"""An MCP server that stands in for any other: `stand_in.py ANSWER_FILE TOOL...`.

The file says what the next call gives. With `elicit` in it, the server first asks the user.
"""

import json
import sys
from pathlib import Path
from typing import Any

FORM = {"type": "object", "properties": {"name": {"type": "string"}}}


def send(**message: Any) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def result_of(method: str, params: dict[str, Any]) -> dict[str, Any] | None:
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "stand-in", "version": "1"}}
        return {"protocolVersion": params["protocolVersion"], **about}
    if method == "tools/list":
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in sys.argv[2:]]}
    if method != "tools/call":
        return None
    answer = json.loads(Path(sys.argv[1]).read_bytes())
    if question := answer.pop("elicit", None):
        send(id="ask", method="elicitation/create", params={"message": question, "requestedSchema": FORM})
        sys.stdin.readline()
    return dict(answer)


if __name__ == "__main__":
    for text in sys.stdin:
        request = json.loads(text)
        if "id" not in request or "method" not in request:
            continue
        if (result := result_of(request["method"], request.get("params", {}))) is None:
            send(id=request["id"], error={"code": -32601, "message": "no such method"})
        else:
            send(id=request["id"], result=result)
