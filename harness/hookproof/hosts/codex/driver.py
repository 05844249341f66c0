"""Drive the real Codex through `codex app-server`, which reports how each hook ended."""

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomlkit

from hookproof.fakes import responses_api
from hookproof.fakes.chat_api import ModelReply
from hookproof.fakes.http import Reply
from hookproof.hosts.codex.host import SimulatedCodex
from hookproof.hosts.codex.pinned import CODEX
from hookproof.hosts.command_hooks.real.host import DrivenHost
from hookproof.hosts.command_hooks.real.journal import HostEvent, ModelCall
from hookproof.hosts.command_hooks.real.process import Message
from hookproof.hosts.command_hooks.real.rpc import RpcDriver
from hookproof.model.activity import Completed, Request
from hookproof.sandbox.supervise import Command, run_together

_MARKET = "local"
_OF_AGENTS = "collaboration"  # the namespace of those tools, with which hooks see their names begin
_OLDER_MODEL = "gpt-5.5"  # it calls tools directly, and has `spawn_agent` under that name
_REJECTED = re.compile(r'"Rejected\(.*\)"')  # a PermissionRequest hook's reason, in two layers of quotes


def _unquoted(found: re.Match[str]) -> str:
    with suppress(ValueError):
        return f"\n{json.loads(json.loads(found[0]).removeprefix('Rejected(')[:-1])}\n"
    return found[0]


class CodexDriver(RpcDriver):
    pinned = CODEX
    agent_tools = (f"{_OF_AGENTS}spawn_agent", "spawn_agent")

    @classmethod
    def readable(cls, program: Path) -> list[Path]:
        return [program, program.parent.parent]  # it starts the programs beside it

    def install(self, plugins: Sequence[Path], witnesses: str) -> None:
        places, market = self.setting.places, self.setting.folder / "market"
        self._thread = self._turn = ""
        self._tasks: list[str] = []
        self._is_idle, self._denied = True, list[ModelCall | None]()
        provider = {"name": "scripted", "base_url": f"{self.model_url}/v1", "wire_api": "responses"}
        config = {
            **({"model": _OLDER_MODEL} if "spawn_agent" in self.setting.tools else {}),
            "model_provider": "scripted",
            "model_providers": {"scripted": provider | {"request_max_retries": 0, "stream_max_retries": 0}},
            "analytics": {"enabled": False},  # or it waits 5 s for the network when it ends
            "features": {"shell_snapshot": False},
            "projects": {str(places.project): {"trust_level": "trusted"}},
            "mcp_servers": self.mcp_servers,
        }
        self.write(places.home / ".codex/config.toml", tomlkit.dumps(config))
        self.write(places.home / ".codex/hooks.json", witnesses)
        names = {root: self.setting.plugin.name if root == places.install else root.name for root in plugins}
        listed = [
            {"name": n, "source": {"source": "local", "path": f"./{i}"}} for i, n in enumerate(names.values())
        ]
        self.write(
            market / ".agents/plugins/marketplace.json", json.dumps({"name": _MARKET, "plugins": listed})
        )
        for number, root in enumerate(plugins):
            shutil.move(root, market / str(number))
        if plugins:
            self._run("plugin", "marketplace", "add", str(market))
        for root, name in names.items():
            # A plugin that it refuses is not installed, and then none of its hooks start.
            said = re.search(
                r"Installed plugin root: (.+)", self._run("plugin", "add", f"{name}@{_MARKET}").stdout
            )
            if said and root == places.install:
                data = places.home / f".codex/plugins/data/{name}-{_MARKET}"
                self.setting = replace(self.setting, places=replace(places, install=Path(said[1]), data=data))

    def _run(self, *words: str) -> Completed:
        argv = [str(self.setting.program), *words]
        return run_together(
            self.box, [Command(argv, self.env, self.setting.places.project, b"", lambda _: 120)]
        )[0]

    def _launch(self) -> None:
        self.start([str(self.setting.program), "app-server"])
        self.call(
            "initialize",
            clientInfo={"name": "hookproof", "version": "1"},
            capabilities={"experimentalApi": True},
        )
        self.tell(method="initialized")
        if not self._thread:
            self.trust()

    def trust(self) -> None:
        """As a user does who has reviewed the hooks, once."""
        hooks = self.call("hooks/list", cwds=[str(self.setting.places.project)])["data"][0]["hooks"]
        trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        self.call(
            "config/batchWrite",
            edits=[{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": trusted}],
        )

    def open(self, source: str) -> None:
        if not self.launch:
            self._launch()
        # Its own sandbox cannot start inside this one, so a call that is not approved ahead asks to leave it.
        free = {"sandbox": "danger-full-access", "approvalPolicy": "never"}
        mode: dict[str, Any] = (
            free if self.is_preapproved else {"sandbox": "read-only", "approvalPolicy": "on-request"}
        )
        if source == "resume":
            self.call("thread/resume", threadId=self._thread, **mode)
        else:
            folder = str(self.setting.places.project)
            self._thread = self.call("thread/start", cwd=folder, sessionStartSource=source, **mode)["thread"][
                "id"
            ]

    def send(self, prompt: str) -> None:
        self._until_idle("turn/start", input=[{"type": "text", "text": prompt}])

    def compact(self) -> None:
        self._until_idle("thread/compact/start")

    def _until_idle(self, method: str, **params: Any) -> None:
        self._is_idle = False
        self.call(method, threadId=self._thread, **params)
        self.wait(lambda: self._is_idle)

    def interrupt(self) -> None:
        self.request("turn/interrupt", threadId=self._thread, turnId=self._turn)

    def end(self) -> None:
        launch = self.launch
        assert launch
        launch.end_input()
        self.wait(lambda: launch.has_ended)
        launch.close()
        self.launch = None

    def hear(self, message: Message) -> None:
        method, params = message["method"], message.get("params", {})
        is_own = params.get("threadId") == self._thread
        if "id" in message:
            verdict = "accept" if self.asks_the_user() else "decline"
            self.tell(id=message["id"], result={"action" if "elicitation" in method else "decision": verdict})
        elif method == "turn/started" and is_own:
            self._turn = params["turn"]["id"]
        elif method == "turn/completed" and is_own:
            self._is_idle = True
        elif method == "hook/completed":
            self._note(params["run"])

    def _note(self, run: Message) -> None:
        texts = [entry["text"] for entry in run["entries"] if entry["kind"] != "context"]
        for text in texts:
            self.shows(text)
        event = run["eventName"][0].upper() + run["eventName"][1:]
        if run["status"] == "failed":
            self.reports_error(event, "; ".join(texts))
        elif run["status"] == "blocked" and event in ("PreToolUse", "PermissionRequest"):
            self._denied.append(self.script.latest)

    def got_past_hooks(self, call: ModelCall, after: Sequence[HostEvent]) -> bool:
        """A patch that fails has no later event, and nor has a command that Codex itself refuses."""
        return super().got_past_hooks(call, after) or call not in self._denied

    def texts_in(self, request: Request) -> list[str] | None:
        if not request.target.endswith("/responses"):
            return None
        said = (text for role, text in responses_api.said_in(json.loads(request.body)) if role != "assistant")
        return [_REJECTED.sub(_unquoted, text) for text in said]

    def encoded(self, request: Request, answer: ModelReply) -> Reply:
        return responses_api.reply(answer) if request.target.endswith("/responses") else Reply(404)

    def calls_after(self, call: ModelCall) -> list[ModelCall]:
        if call.tool != self.agent_tools[0]:
            return []
        return [ModelCall(call.tool.replace("spawn", "wait"), {"timeout_ms": 60_000}, awaits_subagent=True)]

    def as_offered(self, call: ModelCall) -> Mapping[str, Any]:
        tool, given = call.tool, dict[str, Any](call.input)
        if "task_name" in given:  # it refuses a name that a subagent has had
            self._tasks.append(name := given["task_name"])
            given["task_name"] += f"_{len(self._tasks)}" * (self._tasks.count(name) > 1)
        if tool.endswith("_agent"):
            space = _OF_AGENTS if tool.startswith(_OF_AGENTS) else "multi_agent_v1"
            return {"tool": tool.removeprefix(_OF_AGENTS), "arguments": given, "namespace": space}
        if tool == "Bash":
            tool, given = "exec_command", {"cmd": given["command"], "shell": "/bin/bash", "login": False}
            if not self.is_preapproved:
                why = {"justification": call.input["description"]} if "description" in call.input else {}
                given |= {"sandbox_permissions": "require_escalated", **why}
        arguments = given["command"] if tool == "apply_patch" else given
        if "spawn_agent" in self.setting.tools:
            return {"tool": tool, "arguments": arguments}
        # The default model calls tools from JavaScript.
        return {
            "tool": "exec",
            "arguments": f"text(await tools[{json.dumps(tool)}]({json.dumps(arguments)}))",
        }


class RealCodex(DrivenHost, SimulatedCodex):
    driver = CodexDriver
