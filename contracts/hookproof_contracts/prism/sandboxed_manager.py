"""The reference manager in a sandbox, with the plugin registered in it."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from cortex_ref.prism.launch import DATA_VARIABLE, plan_launch
from hookproof import Blocked
from hookproof.diagnosis.crashes import last_words
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.connect import connect
from hookproof.hosts.mcp.detach import detached
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.server import Launch
from hookproof.sandbox.clock import MOST_LOST
from hookproof_contracts.bridge import BridgeReply, driver_command
from hookproof_contracts.mcp.causes import masked
from hookproof_contracts.prism.layout import PluginLayout

_LONGEST_WAIT = 120  # seconds beyond the call's own limit; the manager's limits end every wait before this
_MUCH = 0.2  # of a timeout, to have waited for a core
_SHORTEST = 0.5  # seconds; the stopwatch is too coarse to excuse a shorter timeout
_SLACK = 10  # times its timeout, for a call that did


def in_short(reply: BridgeReply) -> str:
    """Its message, with one line of a crashed server's stderr."""
    how, _, stderr = reply.message.partition(": ")
    return f"{how}: {last_words(stderr)}" if reply.fault == "crashed" and stderr else reply.message


class SandboxedManager:
    def __init__(self, client: Client, layout: PluginLayout, launch: Launch) -> None:
        assert client.record.world
        self.client, self.world, self._layout, self._launch = client, client.record.world, layout, launch
        self.timeout = min(layout.manifest.timeout, client.config.call_limit)
        self._is_confined = False

    def ask(self, method: str, **params: Any) -> BridgeReply:
        """The manager keeps wall-clock time. If the machine's load ran that out, it is given more."""
        outcome = self._ask(method, params)
        exchanges = self.client.record.exchanges
        was_starved = self.timeout >= _SHORTEST and exchanges[-1].starved >= _MUCH * self.timeout
        if outcome.fault not in ("timeout", "not-started") or not was_starved:
            return outcome
        self._register(
            self.timeout + (min(self.timeout * _SLACK, MOST_LOST) if method == "call" else MOST_LOST)
        )
        again = self._ask("tools", {})  # so that the start is not timed with a call
        if method == "call" and not again.fault:
            again = self._ask(method, params)
            again = outcome if exchanges[-1].seconds > self.timeout else again
        self._register(self.timeout)
        return outcome if again.fault == outcome.fault else again

    def _ask(self, method: str, params: dict[str, Any]) -> BridgeReply:
        if method not in ("environment", "register", "expose"):
            params["name"] = self._layout.manifest.name
        answer = self.client.request(method, params, seconds=_LONGEST_WAIT + self.timeout)
        if answer.result is None:
            why = f"{self.client.record.closed or 'gave no answer'}. {last_words(answer.stderr)}"
            raise Blocked(f"In the sandbox, the reference manager {why}", "run `cortex-ref prism` by hand")
        reply = BridgeReply(**answer.result)
        return replace(reply, message=masked(reply.message, self.client.record))

    def register(self, *, confined: bool) -> None:
        self._is_confined = confined
        self._register(self.timeout)

    def _register(self, timeout: float) -> None:
        """With the sandbox's paths, and with its variables that keep traffic on this machine."""
        manifest, launch, confined = self._layout.manifest, self._launch, self._is_confined
        steering = self.ask("environment").value
        if confined:
            steering = {name: value for name, value in steering.items() if name.lower().endswith("_proxy")}
        env = {name: value for name, value in {**steering, **launch.env}.items() if name != DATA_VARIABLE}
        mcp = {
            "transport": manifest.transport,
            **({"url": manifest.url} if manifest.url else {}),
            "env": env,
            "timeout": max(timeout * 1000, 1),
            "maxOutputBytes": manifest.max_output_bytes,
            "maxMemoryMb": manifest.max_memory_mb,
        }
        fields = {"name": manifest.name, "version": manifest.version, "type": "mcp", "mcp": mcp}
        fields |= {
            "entryPoint": shlex.join(launch.argv),
            **({"permissions": self._permissions()} if confined else {}),
        }
        # Unconfined by the manager, it is still in the sandbox, which the manager runs in too.
        self.ask("register", folder=str(launch.cwd.resolve()), manifest=fields, unconfined=not confined)

    def _permissions(self) -> dict[str, Any]:
        layout = self._layout
        granted = plan_launch(
            layout.manifest, layout.root, layout.caller(self.world), confined=True
        ).permissions
        assert granted

        def moved(paths: Sequence[str]) -> list[str]:
            return [layout.mirror.moved(self.world / "files", path) for path in paths]

        return {
            "read": [*moved(granted.read), str(layout.root)],  # the copy has links into the original
            "write": moved(granted.write),
            "network": granted.network if isinstance(granted.network, bool) else ["hookproof.invalid"],
        }


@contextmanager
def start_manager(layout: PluginLayout, lab: Lab) -> Iterator[SandboxedManager]:
    launches: list[Launch] = []

    def lay_out(world: Path) -> Launch:
        launches.append(launch := detached(layout.launch(world), world, lab))
        argv = driver_command(__file__)
        return Launch(argv, {"PYTHONUSERBASE": str(layout.mirror.user_base)}, world, launch.install)

    readable = [*layout.server.readable, *Mirror(layout.root, [sys.executable]).readable]
    with connect(replace(layout.server, lay_out=lay_out, readable=readable), lab) as client:
        yield SandboxedManager(client, layout, launches[0])
