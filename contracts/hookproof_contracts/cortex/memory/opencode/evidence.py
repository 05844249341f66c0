"""The suite's evidence, and the cases that several topics read."""

from dataclasses import replace
from pathlib import Path

from hookproof import CouldNotTest, Target
from hookproof.engine.lab import Lab
from hookproof.fakes.binaries import FakeBinary
from hookproof.hosts.opencode.discover import plugin_folders
from hookproof.hosts.opencode.scenario import MAIN, OpenCodeWorld, Turn
from hookproof.hosts.opencode.trace import ModelRequest, OpenCodeTrace
from hookproof_contracts.cortex.fake import PORT, FakeCortex, remember
from hookproof_contracts.cortex.memory.tokens import with_token
from hookproof_contracts.cortex.names import PROFILE_VARIABLE
from hookproof_contracts.services.opencode import (
    EVERY_HOOK,
    WORK,
    OpenCodeCase,
    OpenCodeRules,
    PlayedOpenCodeCase,
)

PROGRAM = FakeBinary("cortex", reads_stdin=False)
LATER_PROMPT = "Now test the zebra-prompt greeting"
HEALTHY = OpenCodeCase("a healthy server", [*WORK, Turn([LATER_PROMPT])], set_up=remember)
DELETED = OpenCodeCase("a session that is deleted", EVERY_HOOK)
SERVER_DOWN = OpenCodeCase("the server down", EVERY_HOOK, is_down=True)


class OpenCodeMemoryEvidence(OpenCodeRules[FakeCortex]):
    usual_port = PORT
    usual_tag = "private"
    faked_programs = ("cortex",)

    def __init__(self, target: Target, lab: Lab) -> None:
        # Other plugins in the same folder are not Cortex's to answer for.
        modules = (folder / "cortex.ts" for folder in plugin_folders(target.root))
        super().__init__(
            replace(target, entry=target.entry or next(filter(Path.is_file, modules), None)), lab
        )

    def new_service(self) -> FakeCortex:
        return FakeCortex()

    def world_for(self, case: OpenCodeCase) -> OpenCodeWorld:
        env = with_token(case.env)
        world = super().world_for(case)
        registered = {"cortex": ["cortex", "mcp", f"--tools={env.get(PROFILE_VARIABLE, 'agent')}"]}
        return replace(world, env=env, mcp_servers=registered, binaries=world.binaries or [PROGRAM])

    def require_traffic(self) -> None:
        if not self.played(HEALTHY).trace.requests:
            raise CouldNotTest("The plugin was not seen to call the server.")


def prompts(played: PlayedOpenCodeCase[FakeCortex], session: str = MAIN) -> list[str]:
    return played.service.prompts(played.trace.session(session))


def captures(played: PlayedOpenCodeCase[FakeCortex], session: str = MAIN) -> list[str]:
    return [saved["content"] for saved in played.service.captures(played.trace.session(session))]


def stored_session(played: PlayedOpenCodeCase[FakeCortex], session: str = MAIN) -> dict[str, str]:
    return played.service.session(played.trace.session(session)) or {}


def agents_requests(trace: OpenCodeTrace) -> list[ModelRequest]:
    return [r for r in trace.model if r.purpose == "agent" and r.session == trace.session(MAIN)]


def instructions(trace: OpenCodeTrace) -> str:
    """What the plugin added to the main agent's first request."""
    return next(map(added_to, agents_requests(trace)), "")


def added_to(request: ModelRequest) -> str:
    return "\n".join(request.system).replace(request.own, "", 1).strip()
