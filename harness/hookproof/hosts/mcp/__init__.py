"""A raw JSON-RPC client for MCP servers. It uses no SDK, since an SDK hides the faults that are looked for.

Describe a server with `server.Server`, or get one from a command line or URL with `given.given_server`.

To list and call its tools, over stdio in a sandbox, Streamable HTTP or legacy SSE:

    server = Server("notes", argv=["python3", "server.py"], files=find_shipment(root), file="manifest.json")
    with connect(server, lab) as client:        # hookproof.hosts.mcp.connect
        if client.open():                       # `initialize`, or `server/discover` where that is refused
            tools = client.tools()
            exchange = client.call("add", {"text": "hello"})    # .result, .error, .text, .ending

To put the servers that your surface declares through every `mcp.*` contract, give your evidence a
`hookproof_contracts.mcp.evidence.McpEvidence(servers, lab)`, and in one of your suite's topics call

    adopt(SUITE, lambda evidence: evidence.wire)    # hookproof_contracts.mcp.adopt
"""
