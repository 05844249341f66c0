"""The reference host in a sandbox, with a copy of the plugin. If the plugin ends it, a new one takes over."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from cortex_ref.sdk.manifest import SdkManifest
from cortex_ref.sdk.protocol import ending
from hookproof import Blocked
from hookproof.diagnosis.crashes import last_words
from hookproof.engine.config import McpConfig
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.connect import connect
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.record import ExchangeEnding
from hookproof.hosts.mcp.server import Launch, Server
from hookproof_contracts.bridge import BridgeReply, driver_command

CRASH, HANG = "crash", "hang"  # faults of a reply that never came
_LONGEST_START = 120  # seconds


class SandboxedHost:
    def __init__(
        self, root: Path, manifest: SdkManifest, programs: list[str], config: McpConfig, lab: Lab
    ) -> None:
        self._manifest, self.lab, self._stack = manifest, lab, ExitStack()
        self._client: Client | None = None
        self.is_staged = False
        self.config, self.is_confined, self.environment = config, lab.sandboxes.is_confined, dict[str, str]()
        mirror = Mirror(root, [sys.executable], [tool.command for tool in manifest.process_tools])

        def lay_out(world: Path) -> Launch:
            copy = shutil.copytree(root, world / "home/my plugins" / manifest.name, symlinks=True)
            (world / "project").mkdir()
            argv = driver_command(__file__, str(copy), *["--whole"] * self.is_staged)
            return Launch(argv, {"PYTHONUSERBASE": str(mirror.user_base)}, world / "project", copy)

        self._server = Server(
            manifest.name, config=config, argv=programs, lay_out=lay_out, readable=mirror.readable
        )

    def in_world(self, stage: Callable[[Server], Server]) -> Self:
        """For an author's scenario, which has fakes to reach and compares whole answers."""
        self._server, self.is_staged = stage(self._server), True
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def start(self) -> BridgeReply:
        """Unless it is running. The reply says why a library did not load, if it did not."""
        if self._client:
            return BridgeReply()
        self._client = self._stack.enter_context(connect(self._server, self.lab))
        if (hello := self._exchange("environment", _LONGEST_START)).fault:
            message = f"In the sandbox, the reference host does not start: {hello.message}."
            raise Blocked(message, "run `hookproof doctor`, or try another --isolation")
        self.environment = hello.value
        steps = {"symbol": {"path": self._manifest.native.library}, "init": {}}
        for step, params in steps.items() if self._manifest.is_native else ():
            if (reply := self._exchange(step, self.config.start_limit, **params)).fault:
                self._stop()
                is_fatal = reply.fault in (CRASH, HANG)
                return replace(
                    reply, value="symbol" if step == "symbol" else "version" if is_fatal else reply.fault
                )
        return BridgeReply()

    def ask(self, method: str, seconds: float | None = None, **params: Any) -> BridgeReply:
        started = self.start()
        return (
            started if started.fault else self._exchange(method, seconds or self.config.call_limit, **params)
        )

    def _exchange(self, method: str, seconds: float, **params: Any) -> BridgeReply:
        client = self._client
        assert client
        exchange, record = client.request(method, params, seconds=seconds), client.record
        told = {**(exchange.result or {}), "stderr": client.line.recent_stderr()[-4000:]}
        if exchange.result is None:
            how = ending(record.exit) if record.exit is not None else record.closed
            said = f" ({words})" if (words := last_words(told["stderr"])) else ""
            is_silent = exchange.ending == ExchangeEnding.SILENT
            told["fault"] = HANG if is_silent else CRASH
            told["message"] = f"nothing comes back in {seconds:g} s" if is_silent else f"the host {how}{said}"
        text = json.dumps(told)
        for path, mask in ((f"{record.install}/", ""), (str(record.world), "<scratch>")):
            text = text if method == "environment" else text.replace(json.dumps(path)[1:-1], mask)
        reply = BridgeReply(**json.loads(text), hosts=client.line.recent_hosts(), starved=exchange.starved)
        if exchange.result is None or method == "drop" or not client.has_room:
            self._stop()
        return reply

    def _stop(self) -> None:
        self._client = None
        self._stack.close()
