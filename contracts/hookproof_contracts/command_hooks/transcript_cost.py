"""A hook does not read the whole transcript on every prompt or tool call."""

from collections.abc import Iterator
from dataclasses import replace

from hookproof import CouldNotTest, Finding, NotExercised
from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.command_hooks.locations import place_of_pattern
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.gathering.costs import AT_A_PROMPT, AT_A_TOOL_CALL
from hookproof_contracts.command_hooks.gathering.scenarios import Kind, Planner
from hookproof_contracts.command_hooks.shared import contract, reported

_RUNS = 16
_TURNS = 300  # about 1 MB
_READS_IT = r"(?i)(read\w*\(|open\(|\b(cat|jq|grep|awk|sed|mapfile)\b.*\$|< *\W?\$).{0,40}transcript"


@FollowUp
def _short_and_long(evidence: HookEvidence) -> list[tuple[HookRun, HookRun]]:
    """For each hook that looks at the transcript, its second run in a short session and in a long one."""
    evidence.play()
    host, budget = evidence.host, evidence.host.lab.budget(_RUNS)
    last = {
        read.run.handler: read.run
        for read in evidence.reads
        if read.path == ("transcript_path",) and read.run.scenario.name == Kind.SESSION
        if read.run.handler.role in (*AT_A_PROMPT, *AT_A_TOOL_CALL) and not read.run.answer.is_async
    }
    plays = []
    for handler, run in last.items():
        if budget.take(4):
            twice = Planner(host, run.scenario.world.layout).repeating(Kind.TRANSCRIPT, [run, run])
            twice = replace(twice, left_out=frozenset(host.plugin.handlers) - {handler})
            for turns in (0, _TURNS):
                scenario = replace(twice, world=replace(twice.world, earlier_turns=turns, counts_bytes=True))
                plays.append(host.start(scenario))
    runs = [play.result().runs for play in plays]
    return [
        (short[-1], long[-1]) for short, long in zip(runs[::2], runs[1::2], strict=True) if short and long
    ]


@contract(
    "cost.transcript",
    "A hook does not read the whole transcript on every prompt or tool call.",
    source=reported("cost"),
    level="warn",
    prepare=_short_and_long.play,
)
def transcript(evidence: HookEvidence) -> Iterator[Finding]:
    evidence.runs()
    if not (pairs := _short_and_long.of(evidence)):
        raise NotExercised("No hook looks at the transcript on a prompt or a tool call.")
    if not any(long.bytes_read for _, long in pairs):
        raise CouldNotTest("What a hook reads cannot be counted here.")
    return first_at_each_place(
        evidence.finding(
            short,
            f"On every {long.handler.event}, the hook reads the whole transcript, and so slows down.",
            place_of_pattern(evidence.host, long.handler, _READS_IT, "transcript"),
            "read only its end, or go on from the byte where the last run stopped",
        )
        for short, long in pairs
        if long.bytes_read - short.bytes_read >= 0.9 * long.transcript_size > 0
    )
