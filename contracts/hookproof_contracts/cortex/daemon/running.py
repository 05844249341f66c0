"""A daemon in a sandbox, and a client of it.

No verdict rests on how long something takes. What must happen by itself is waited for, up to a limit on the
daemon's own time that only a daemon which never does it will reach.
"""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import cortex_ref
from cortex_ref.sdk.home import VARIABLE
from hookproof.common.words import excerpt
from hookproof.engine.config import McpConfig
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.connect import connect
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.record import Exchange, Json, Shutdown
from hookproof.hosts.mcp.server import Server
from hookproof.hosts.mcp.stdio import Stdio
from hookproof_contracts.cortex.daemon.plugins import SamplePlugins
from hookproof_contracts.cortex.server.evidence import REFERENCE_COMMAND
from hookproof_contracts.promises import expect

PACKAGE = Path(cortex_ref.__file__).parent
PATIENCE = 30.0  # seconds


def server_for(plugins: SamplePlugins) -> Server:
    return Server(
        "cortex-ref daemon",
        config=McpConfig(call=("*",), call_limit=PATIENCE),
        argv=[*REFERENCE_COMMAND, "daemon"],
        env={VARIABLE: str(plugins.home.plugins.parent), "PYTHONPATH": str(PACKAGE.parent)},
        readable=[*Mirror(Path("/"), [sys.executable]).readable, PACKAGE, plugins.folder],
    )


class RunningDaemon:
    def __init__(self, plugins: SamplePlugins, lab: Lab, opened: ExitStack) -> None:
        self.client = opened.enter_context(connect(server_for(plugins), lab))
        line = self.client.line
        assert isinstance(line, Stdio)
        self.line, self.record, self._plugins = line, line.record, plugins
        is_open = self.client.open()
        expect(is_open, f"The daemon does not start: {excerpt(line.recent_stderr()[-300:], 300)}")
        self.request("ping", {})  # by its answer, the handshake is complete

    def request(self, method: str, params: Json) -> Exchange:
        return self.client.request(method, params, seconds=PATIENCE)

    def names(self, kind: str = "tools") -> list[str]:
        return sorted(each["name"] for each in self.client.listing(kind).items)

    def expect_tools(self, when: str, *names: str) -> None:
        listed = self.names()
        expect(listed == sorted(names), f"{when}, the daemon lists {listed}, and not {sorted(names)}.")

    def expect_answer(self, when: str, tool: str, text: str, **arguments: object) -> None:
        self.expect_result(when, self.client.call(tool, arguments), text)

    def expect_result(self, when: str, call: Exchange, text: str) -> None:
        self.client.rpc.wait(PATIENCE, call)
        got = repr(excerpt(call.text)) if call.response else f"nothing, as the daemon {self.ending}"
        holds = call.text == text and not call.is_refused
        expect(holds, f"{when}, `{call.params['name']}` gives {got}, and not {text!r}.")

    def begin(self, tool: str) -> Exchange:
        """A call that is under way when this returns."""
        params: Json = {"name": tool, "arguments": {"wait": True}}
        self.client.rpc.send(call := Exchange("tools/call", params, f"call {len(self.record.exchanges)}"), {})
        has_begun = self.eventually(lambda: not self._plugins.is_unlocked())
        expect(has_begun, f"A call of `{tool}` never reaches the tool.")
        return call

    def announcements(self, kind: str = "tools") -> int:
        return sum(each["method"] == f"notifications/{kind}/list_changed" for each in self.record.from_server)

    def eventually(self, condition: Callable[[], object]) -> bool:
        """It listens meanwhile, and sends nothing."""
        patience = self.line.patience(PATIENCE)
        while not (holds := bool(condition())) and patience.lasts() and not self.record.closed:
            self.client.rpc.hear_out()
            time.sleep(0.01)  # hearing takes no time once the daemon has gone
        return holds

    def end(self, *, is_signalled: bool = False) -> Shutdown:
        if is_signalled:
            self.line.terminate()
            self.eventually(lambda: self.record.exit is not None)
        return self.line.shut_down(signalled=is_signalled, grace=PATIENCE)

    def stderr(self) -> str:
        """It ends the daemon, so that all that it wrote has been read."""
        self.end()
        self.line.close()
        return self.record.stderr

    @property
    def ending(self) -> str:
        return self.record.closed or "stays silent"
