"""The suite's evidence, and the cases that several topics read."""

from collections.abc import Callable
from dataclasses import replace

from hookproof import CouldNotTest
from hookproof.fakes.binaries import FakeBinary
from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof_contracts.cortex.fake import (
    OTHER_PROJECTS_TITLE,
    PORT,
    TITLES,
    FakeCortex,
    remember,
)
from hookproof_contracts.cortex.memory.tokens import with_token
from hookproof_contracts.services.claude_code import ClaudeCodeRules
from hookproof_contracts.services.hook_cases import EVERY_HOOK, FIRST, LATER, START, HookCase, PlayedHookCase


class ClaudeCodeMemoryEvidence(ClaudeCodeRules[FakeCortex]):
    usual_port = PORT
    usual_tag = "private"
    required_programs = ("bash", "jq", "python3", "timeout")

    def new_service(self) -> FakeCortex:
        return FakeCortex()

    def world_for(self, case: HookCase) -> HookWorld:
        env = with_token(case.env)
        return replace(super().world_for(case), env=env, binaries=[FakeBinary("cortex", reads_stdin=False)])

    def played(self, case: HookCase) -> PlayedHookCase[FakeCortex]:
        if not self.lab.sandboxes.is_confined and not super().played(WHOLE_SESSION).trace.requests:
            raise CouldNotTest(
                "No request was seen. `portable` isolation misses a client that is not steered."
            )
        return super().played(case)


def aged(session_seconds: float, save_seconds: float | None) -> Callable[[FakeCortex, str], None]:
    """A set-up: the session began, and the project's last save was made, this long ago."""

    def set_up(service: FakeCortex, _: str) -> None:
        service.sessions_begin_ago = session_seconds
        service.add_memory(OTHER_PROJECTS_TITLE, project="shop")
        if save_seconds is not None:
            service.add_memory(TITLES[0], seconds_ago=save_seconds + 7200)
            service.add_memory(TITLES[1], seconds_ago=save_seconds)

    return set_up


HOUR = 3600
WHOLE_SESSION = HookCase("a healthy server", EVERY_HOOK, set_up=remember)
SERVER_DOWN = HookCase("the server down", EVERY_HOOK, is_down=True, mostly_waits=True)
NUDGE_DUE = HookCase(
    "an old session and an old save",
    [START, FIRST, LATER, replace(LATER, probe="the prompt after a nudge")],
    set_up=aged(HOUR, HOUR),
)
