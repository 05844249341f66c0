"""Serves the replies of each case, at the path `/NUMBER`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from e2e.mcp.replies import STATELESS, sound

UNKNOWN_TOOL = "hookproof_no_such_tool"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        version, messages = self.server.cases[int(self.path[1:])]
        try:
            request = dict(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        except (TypeError, ValueError):
            return self.send(400)
        if "Origin" in self.headers:
            return self.send(403)
        if "id" not in request:
            return self.send(202)
        method, params, id = request["method"], request.get("params", {}), {"id": request["id"]}
        if version == STATELESS and self.headers["MCP-Protocol-Version"] != version:
            return self.refuse(400, id, -32022, data={"supported": [version], "requested": "other"})
        if version == STATELESS and self.headers["Mcp-Method"] != method:
            return self.refuse(400, id, -32020)
        if method not in messages:
            return self.refuse(200, id, -32601)
        if "cursor" in params:
            last = sound(version)[method]
            last["result"] |= {method.partition("/")[0]: []}
            last["result"].pop("nextCursor", None)
            return self.send(200, last | id)
        if params.get("name") == UNKNOWN_TOOL:
            return self.send(200, messages["error"] | id)
        return self.send(200, *[messages["log"]] * (method == "tools/call"), messages[method] | id)

    def do_GET(self):
        self.send(405)

    def refuse(self, status, id, code, **more):
        self.send(status, {"jsonrpc": "2.0", **id, "error": {"code": code, "message": "Refused", **more}})

    def send(self, status, *messages):
        form = "data: {}\n\n" if len(messages) > 1 else "{}"
        body = "".join(form.format(json.dumps(message)) for message in messages).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if len(messages) > 1 else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def serve(cases):
    """Gives the server, and the URL of each case."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.socket.listen(128)
    server.cases = [(case.version, case.messages()) for case in cases]
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server, [f"http://127.0.0.1:{server.server_port}/{number}" for number in range(len(cases))]
