"""The port and privacy rules, under Cortex's names."""

from hookproof.hosts.command_hooks.scenario import HookWorld
from hookproof_contracts import services
from hookproof_contracts.cortex.memory import strict_privacy
from hookproof_contracts.cortex.memory.claude_code.suite import SUITE
from hookproof_contracts.services.hook_cases import EVERY_HOOK, START, HookCase

SUITE.contracts += services.SUITE.load()
SUITE.contracts += strict_privacy.contracts(
    strict_privacy.Sessions(
        with_id=lambda id: HookCase("a private span in the id", EVERY_HOOK, world=HookWorld(session_id=id)),
        recalling=lambda set_up: HookCase("private spans in a memory", [START], set_up=set_up),
        told=lambda played: "\n".join(map(played.said, played.case.steps)),
        id_of=lambda played: played.firing(START).payload["session_id"],
        finding=lambda evidence, played, *words: evidence.finding(played.firing(START), *words),
    )
)
