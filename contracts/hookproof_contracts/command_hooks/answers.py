"""What the contracts on a hook's output share: the runs that printed, and the advice."""

import re

from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.evidence import HookEvidence

HOST_JSON = re.compile(
    r'"(hookSpecificOutput|decision|permissionDecision|additionalContext|systemMessage)"\s*:'
)


def printing(evidence: HookEvidence) -> list[HookRun]:
    return evidence.runs(
        lambda run: run.completed.stdout or run.completed.stderr or run.completed.exit,
        "No hook printed anything.",
    )


def context_fix(run: HookRun) -> str:
    event, facts = run.handler.event, run.handler.host_facts
    if run.handler.facts.context:
        return facts.advice.context.replace("<event>", event)
    others = _either(run, "SessionStart", "UserPromptSubmit")
    return f"{event} takes no context for the model; add it from a {others} hook"


def _either(run: HookRun, *roles: str) -> str:
    return " or ".join(filter(None, map(run.handler.host_facts.event_for, roles))) or "different"


def block_fix(run: HookRun) -> str:
    if run.answer.is_async:
        return "remove `async`: the host does not wait for such a hook"
    if run.handler.role == "PermissionRequest":
        return run.handler.host_facts.advice.permission
    if run.handler.facts.block in (None, "error"):
        others = _either(run, "PreToolUse", "UserPromptSubmit")
        return f"{run.handler.event} cannot block; exit 0, or check on {others}"
    return run.handler.host_facts.advice.lost_block
