"""The evidence: one short conversation with the program for each profile and mode that is judged."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import quote

from hookproof import Finding, Target, UntestedPart
from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.client import Client
from hookproof.hosts.mcp.record import Exchange, Json, member
from hookproof_contracts.cortex.server.evidence import HttpAnswer
from hookproof_contracts.cortex.tools.catalogue import HYBRID, LOCAL, PROFILES, SERVER
from hookproof_contracts.cortex.tools.program import CortexProgram, NoAnswer, running

SOURCE = "Cortex's plugin specification, and the schemas of its tools."
NOTE = {"project": "hookproof", "title": "The zebra cache", "content": 'It\'s "rebuilt" at 100% é 🙂'}
PRIVATE_TEXT = "The key is <private>sk-zebra-1234</private> for now."
REDACTED_TEXT = "The key is [REDACTED] for now."


class ModeAndProfile(NamedTuple):
    mode: str
    profile: str = "agent"

    def __str__(self) -> str:
        return f"the `{self.profile}` profile" if self.profile != "agent" else f"{self.mode} mode"


EACH_MODE = [ModeAndProfile(mode) for mode in (LOCAL, HYBRID, SERVER)]
EACH_SETTING = list(dict.fromkeys([*EACH_MODE, *(ModeAndProfile(LOCAL, profile) for profile in PROFILES)]))


@dataclass
class SettingReplies:
    """What the program answered in one mode and profile."""

    setting: ModeAndProfile
    tools: dict[str, Json] = field(default_factory=dict)
    saved: Exchange | None = None
    read: Exchange | None = None  # by the id that the save gave
    found: HttpAnswer | None = None  # over HTTP
    without_token: list[HttpAnswer] = field(default_factory=list)
    private: dict[str, HttpAnswer] = field(default_factory=dict)  # what is stored, by how it was sent
    obstacle: str = ""  # why it ended early


def reference_in(saved: Exchange | None) -> Json:
    return member(member(saved and saved.result, "structuredContent"), "observation_ref")


class ToolsEvidence:
    def __init__(self, target: Target, lab: Lab) -> None:
        self.target, self.lab = target, lab
        self.is_reference = target.entry is None
        self._started: dict[ModeAndProfile, Future[SettingReplies]] = {}

    def start(self, settings: Iterable[ModeAndProfile]) -> None:
        for setting in settings:
            self._start(setting)

    def _start(self, setting: ModeAndProfile) -> Future[SettingReplies]:
        label = f"{self.target.path}: {setting}"
        self._started[setting] = self.lab.start(label, partial(self._play, setting), key=setting)
        return self._started[setting]

    def untested(self) -> Iterator[UntestedPart]:
        for setting, played in self._started.items():
            if not played.exception() and (why := played.result().obstacle):
                must_work = setting.mode == LOCAL or self.is_reference
                yield UntestedPart(f"its tools in {setting}", why.rstrip("."), is_reported=must_work)

    def judged(
        self,
        settings: Iterable[ModeAndProfile],
        judge: Callable[[SettingReplies], Iterable[Finding]],
        needs: Callable[[SettingReplies], object] = lambda replies: replies.tools,
    ) -> Iterator[Finding]:
        """`judge` sees each one that got as far as it `needs`. Any other fails, or is named as untested."""
        faults: list[Finding] = []
        tested, untested = [], []
        for setting in settings:
            replies = self._start(setting).result()
            if needs(replies):
                faults += judge(replies)
                tested.append(str(setting))
            elif setting.mode == LOCAL or self.is_reference:
                faults.append(
                    Finding(f"In {setting}, {replies.obstacle}", fix="run it by hand, in an empty home")
                )
            else:  # Another program's other modes may need a database or a sync server.
                untested.append(Finding(f"Not tested in {setting}: {replies.obstacle}", status="skip"))
        if untested and tested and not faults:
            yield Finding(f"It holds in {', '.join(tested)}.", status="pass")
        yield from [*faults, *untested]

    def _play(self, setting: ModeAndProfile) -> SettingReplies:
        replies = SettingReplies(setting)
        with running(self.target.entry, setting.mode, self.lab) as program:
            try:
                self._converse(program, replies)
            except NoAnswer as broken:
                replies.obstacle = str(broken)
        return replies

    def _converse(self, program: CortexProgram, replies: SettingReplies) -> None:
        mode, profile = replies.setting
        if mode == SERVER:
            program.serve()
            if (status := program.get("/api/me").status) != 200:
                raise NoAnswer(f"`cortex serve` answers {status} to /api/me, though CORTEX_MODE is `server`.")
            ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
            replies.without_token = [
                program.ask("GET", "/api/me", None, {}),
                program.ask("POST", "/mcp", ping, {}),
            ]
        client = program.over_http() if mode == SERVER else program.over_stdio(profile)
        replies.tools = {tool["name"]: tool for tool in client.tools()}
        if not replies.tools:
            raise NoAnswer("the server lists no tool.")
        if replies.setting not in EACH_MODE:
            return
        replies.saved = client.call("cortex_save", NOTE)
        for id in list(reference_in(replies.saved).values())[:1]:
            replies.read = client.call("cortex_get_observation", {"id": id})
        if mode != SERVER:
            program.serve()
        replies.found = program.get(f"/api/search?q=zebra&project={NOTE['project']}")
        if self.is_reference:
            replies.private = _private_text(program, client)


def _private_text(program: CortexProgram, client: Client) -> dict[str, HttpAnswer]:
    note: dict[str, Any] = {"project": "private", "session_id": "s", "content": PRIVATE_TEXT}
    program.ask(
        "POST", "/api/sessions", {"id": "s", "project": "private", "directory": "/"}, program.authorization
    )
    posted = program.ask("POST", "/api/observations", note | {"title": "HTTP"}, program.authorization)
    called = reference_in(client.call("cortex_save", note | {"title": "MCP"}))
    ids = {"HTTP": posted["id"], "MCP": next(iter(called.values()), None)}
    return {way: program.get(f"/api/observations/{quote(str(id))}") for way, id in ids.items()}
