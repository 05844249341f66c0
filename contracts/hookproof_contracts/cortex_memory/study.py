"""The suite's evidence, and the cases that several topics read."""

from collections.abc import Callable
from dataclasses import replace

from hookproof import NotExercised
from hookproof.fakes.binaries import FakeBinary
from hookproof.hosts.claude_code.scenario import World
from hookproof_contracts.cases import EVERY_HOOK, FIRST, LATER, START, Case, Played
from hookproof_contracts.cortex_memory.fake import (
    OTHER_PROJECTS_TITLE,
    PORT,
    TITLES,
    FakeCortex,
    remember,
)
from hookproof_contracts.cortex_memory.tokens import with_token
from hookproof_contracts.service_rules.claude_code import Rules


class Cortex(Rules[FakeCortex]):
    usual_port = PORT
    usual_tag = "private"
    required_programs = ("bash", "jq", "python3", "timeout")

    def new_service(self) -> FakeCortex:
        return FakeCortex()

    def world_for(self, case: Case) -> World:
        env = with_token(case.env)
        return replace(super().world_for(case), env=env, binaries=[FakeBinary("cortex", reads_stdin=False)])

    def played(self, case: Case) -> Played[FakeCortex]:
        if not self.lab.is_confined and not super().played(WHOLE_SESSION).trace.requests:
            raise NotExercised(
                "No request was seen. Only `namespace` isolation reaches a client that is not steered."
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
WHOLE_SESSION = Case("a healthy server", EVERY_HOOK, set_up=remember)
SERVER_DOWN = Case("the server down", EVERY_HOOK, is_down=True, mostly_waits=True)
NUDGE_DUE = Case(
    "an old session and an old save",
    [START, FIRST, LATER, replace(LATER, probe="the prompt after a nudge")],
    set_up=aged(HOUR, HOUR),
)
