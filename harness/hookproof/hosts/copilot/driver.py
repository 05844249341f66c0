"""Drive the real Copilot CLI as its SDK does, with one process for many sessions."""

import json
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hookproof.dependencies.cache import cache_folder
from hookproof.fakes import chat_api
from hookproof.fakes.chat_api import ModelReply
from hookproof.fakes.http import Reply
from hookproof.hosts.command_hooks.real.host import DrivenHost
from hookproof.hosts.command_hooks.real.journal import ModelCall
from hookproof.hosts.command_hooks.real.process import Message
from hookproof.hosts.command_hooks.real.rpc import RpcDriver
from hookproof.hosts.copilot.host import SimulatedCopilot
from hookproof.hosts.copilot.pinned import COPILOT
from hookproof.model.activity import Request
from hookproof.sandbox.bubblewrap import bubblewrap

_CACHE = "COPILOT_PKG_CACHE_HOME"
_UNPACKING = threading.Lock()


def _unpacked(program: Path) -> Path:
    """The program unpacks 235 MB into each new home. Sandboxes share one copy, which they can only read."""
    name = f"{COPILOT.surface}-{COPILOT.version_in(program)}"
    folder = next((p for p in program.parents if p.name == name), cache_folder() / name) / "unpacked"
    with _UNPACKING:
        if not any(folder.glob("pkg/*/*/.extraction-complete")):
            folder.mkdir(parents=True, exist_ok=True)
            argv = [*bubblewrap(folder.resolve(), [program]), str(program), "--version"]
            env = {"HOME": str(folder), _CACHE: str(folder)}
            subprocess.run(argv, env=env, capture_output=True, stdin=subprocess.DEVNULL)
    return folder.resolve()


class CopilotDriver(RpcDriver):
    pinned = COPILOT
    agent_tools = ("Agent",)
    has_headers = True

    @classmethod
    def readable(cls, program: Path) -> list[Path]:
        return [program, _unpacked(program)]

    def install(self, plugins: Sequence[Path], witnesses: str) -> None:
        self._plugins, self._session, self._is_idle = plugins, "", True
        self.write(self.setting.places.home / ".copilot/hooks/hookproof.json", witnesses)
        self.env |= {"COPILOT_OFFLINE": "true", _CACHE: str(_unpacked(self.setting.program))}
        self.env |= {"COPILOT_PROVIDER_BASE_URL": f"{self.model_url}/v1", "COPILOT_MODEL": "scripted"}

    def open(self, source: str) -> None:
        if not self.launch:
            folders = (f"--plugin-dir={root}" for root in self._plugins)
            self.start([str(self.setting.program), "--headless", "--stdio", "--no-auto-update", *folders])
        if source == "clear":
            self.end()
        servers = {
            name: {**server, "type": "stdio", "tools": ["*"]} for name, server in self.mcp_servers.items()
        }
        options: dict[str, Any] = {
            "model": "scripted",
            "provider": {"type": "openai", "baseUrl": f"{self.model_url}/v1", "apiKey": "none"},
            "workingDirectory": str(self.setting.places.project),
            "mcpServers": servers,
            **dict.fromkeys(
                ("streaming", "requestPermission", "enableConfigDiscovery", "enableFileHooks"), True
            ),
        }
        if source == "resume":
            self.call("session.resume", sessionId=self._session, **options)
        else:
            self._session = self.call("session.create", trustWorkingDirectory="session", **options)[
                "sessionId"
            ]
        self.call("session.options.update", sessionId=self._session, shell={"initProfile": "non-interactive"})

    def send(self, prompt: str) -> None:
        self._is_idle = False
        self.call("session.send", sessionId=self._session, prompt=prompt)
        self.wait(lambda: self._is_idle)

    def compact(self) -> None:
        self.call("session.history.compact", may_fail=True, sessionId=self._session)

    def end(self) -> None:
        self.call("session.destroy", sessionId=self._session)

    def hear(self, message: Message) -> None:
        event = message.get("params", {}).get("event", {})
        match event.get("type"), event.get("data"):
            case "session.idle", _ if message["params"]["sessionId"] == self._session:
                self._is_idle = True
            case "session.warning" | "session.info" | "session.error", {"message": text}:
                self.shows(text)
            case "hook.end", {"success": False, "hookType": name, "error": {"message": text}}:
                self.reports_error(name, text)
            case "permission.requested", {"requestId": number, "permissionRequest": asked} if not event[
                "data"
            ].get("resolvedByHook"):
                is_given = (self.is_preapproved and asked["kind"] != "hook") or self.asks_the_user()
                if asked["kind"] == "hook":
                    self.shows(str(asked.get("hookMessage", "")))
                self.request(
                    "session.permissions.handlePendingPermissionRequest",
                    sessionId=message["params"]["sessionId"],
                    requestId=number,
                    result={"kind": "approve-once" if is_given else "user-not-available"},
                )

    def texts_in(self, request: Request) -> list[str] | None:
        if not request.target.endswith("/chat/completions"):
            return None
        return [
            text
            for role, text in chat_api.said_in(json.loads(request.body))
            if role not in ("assistant", "system")
        ]

    def encoded(self, request: Request, answer: ModelReply) -> Reply:
        if not request.target.endswith("/chat/completions"):
            return Reply(404)
        return answer.reply(is_streamed=bool(json.loads(request.body).get("stream")))

    def as_offered(self, call: ModelCall) -> Mapping[str, Any]:
        if call.tool == "Write":  # it refuses to create a file that exists
            file, project = Path(str(call.input["path"])), self.setting.places.project
            if file.parent.resolve().is_relative_to(project) and file.is_file():
                file.unlink()
        needed = {"description": "Run it"} if call.tool == "Bash" else {}
        return {
            "tool": self.facts.events["preToolUse"].tool_spelling.get(call.tool, call.tool),
            "arguments": {**call.input, **needed, **call.input},
        }


class RealCopilot(DrivenHost, SimulatedCopilot):
    driver = CopilotDriver
