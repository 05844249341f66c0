"""One sandbox in which a server is started again and again, and keeps its files."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count

from hookproof import CouldNotTest
from hookproof.engine.budget import Budget
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.connect import Installed, installed
from hookproof.hosts.mcp.record import Exchange, Json
from hookproof.hosts.mcp.server import Server
from hookproof.hosts.mcp.steps import Purpose
from hookproof_contracts.mcp.probed_server import ProbedServer
from hookproof_contracts.stored_state.files import StateFiles

MOST_TOOLS = 16
_PLAIN_TEXT = "hookproof"  # of each made-up string argument
_TO_TIDY_UP = 0.5  # seconds


def working_calls(subject: ProbedServer) -> dict[str, Json]:
    """By tool, the arguments with which the probe got a result. Those that may write come first."""
    calls = [e for record in subject.opened for e in record.made_for(Purpose.CALL) if has_worked(e)]
    calls.sort(key=lambda call: subject.is_read_only(call.params["name"]))
    return dict([*{call.params["name"]: call.params["arguments"] for call in calls}.items()][:MOST_TOOLS])


def has_worked(exchange: Exchange) -> bool:
    return exchange.result is not None and not exchange.is_refused


class Restarts:
    def __init__(self, ready: Installed, server: Server, calls: dict[str, Json], budget: Budget) -> None:
        self.launch, self.world, self.calls = ready.launch, ready.box.world, calls
        self.files = StateFiles(ready.box, self.world, [self.world / "notes"])
        self._ready, self._config, self._budget, self._numbers = ready, server.config, budget, count(1)

    @contextmanager
    def started(self) -> Iterator[Client]:
        """`record.version` tells whether it opened."""
        if not self._budget.take(1):
            raise CouldNotTest("Its state would take more starts than a check makes without --deep.")
        with closing(self._ready.start()) as line:
            client = Client(line, self._config)
            try:
                client.open()
                yield client
                line.end_input(_TO_TIDY_UP)
            finally:
                line.kill()

    def new_word(self) -> str:
        """A text by which the data of one call is known in a file."""
        return f"word{next(self._numbers)}x"

    def begin(self, client: Client, tool: str, word: str) -> Exchange:
        arguments = json.loads(json.dumps(self.calls[tool]).replace(f'"{_PLAIN_TEXT}', f'"{word}'))
        return client.begin("tools/call", {"name": tool, "arguments": arguments}, purpose=Purpose.CALL)

    def call(self, client: Client, tool: str, word: str) -> Exchange:
        client.rpc.wait(self._config.call_limit, exchange := self.begin(client, tool, word))
        return exchange

    def text_of(self, path: str) -> str:
        return (self.files.read(path) or b"").decode(errors="replace")

    def shown(self, path: str) -> str:
        """Without the scratch paths."""
        folders = {"<data>/": self.launch.data, "<plugin>/": self.launch.install, "./": self.launch.cwd}
        for name, folder in {**folders, "~/": self.world / "home", "<scratch>/": self.world}.items():
            path = path.replace(f"{folder}/", name) if folder else path
        return self.files.as_seen_inside(path)


@contextmanager
def restarts(server: Server, calls: dict[str, Json], lab: Lab, budget: Budget) -> Iterator[Restarts]:
    with installed(server, lab) as ready:
        opened = Restarts(ready, server, calls, budget)
        with closing(opened.files):
            yield opened
