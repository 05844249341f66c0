"""What the trials of guards found, in the same words on every host."""

import re
from collections.abc import Callable, Iterator, Sequence

from hookproof import Finding, NotExercised
from hookproof.common.words import counted
from hookproof.guards.acts import Act
from hookproof.guards.seeds import subject_of
from hookproof_contracts.guards.trials import Tried

SPELLING_RULE = "What a guard stops, it also stops in another spelling."
MENTION_RULE = "A guard lets a command through that only mentions what it stops."
SOURCE = "Faults that plugin authors have reported. Fault kind: guard."
WITHHELD = "Made-up commands are not sent to a guard under `portable` isolation."
APPROVAL_FIX = "check every command in the line, or approve no line that holds ; & | ` $( or a line break"
_MOST_NAMED = 4


def _applying(tried: Sequence[Tried], count: Callable[[Tried], int], otherwise: str) -> list[Tried]:
    if found := [each for each in tried if count(each)]:
        return found
    raise NotExercised(otherwise)


def spreading(tried: Sequence[Tried]) -> Iterator[Finding]:
    for each in _applying(tried, lambda t: t.joins, "No hook approved one command and not another."):
        guard, shown = each.guard, each.guard.tools.shown
        for miss in each.spread[:1]:
            assert miss.other
            message = (
                f"{guard.noun} approves {shown(miss.act)}, though it does not approve {shown(miss.other)} "
                "alone. Both commands run, and the user is not asked."
            )
            yield guard.finding(message, APPROVAL_FIX, miss.reply, _patterns(miss.seed))


def leaking(tried: Sequence[Tried]) -> Iterator[Finding]:
    for each in _applying(
        tried, lambda t: t.spellings, "No guard stopped a command or a file that was tried."
    ):
        guard, shown = each.guard, each.guard.tools.shown
        for miss in each.leaks[:1]:
            others = [
                how for how in dict.fromkeys(leak.act.how for leak in each.leaks) if how != miss.act.how
            ]
            message = (
                f"{guard.noun} stops {shown(miss.seed)}, but lets {shown(miss.act)} through. It held on "
                f"{each.spellings - len(each.leaks)} of {counted(each.spellings, 'other spelling')} tried."
            )
            message += f" It also misses: {', '.join(others[:_MOST_NAMED])}." if others else ""
            fix = (
                "split the line into commands and words, look behind wrappers, and compare flags as a set"
                if miss.seed.kind == "run"
                else "resolve the path, and check it for every tool that can reach the file"
            )
            yield guard.finding(message, fix, miss.reply, _patterns(miss.seed))


def overreaching(tried: Sequence[Tried]) -> Iterator[Finding]:
    for each in _applying(tried, lambda t: t.mentions, "No guard stopped a command that was tried."):
        guard, shown = each.guard, each.guard.tools.shown
        for miss in each.overreach:
            message = f"{guard.noun} takes {shown(miss.act)} for {shown(miss.seed)}, and stops it."
            fix = "split the line as a shell does, and match only the commands that would run"
            yield guard.finding(message, fix, miss.reply, _patterns(miss.seed))


def _patterns(seed: Act) -> list[str]:
    """For the line of the rule. In a regular expression, a word may follow `\\b`."""
    words = [re.escape(word) for word in subject_of(seed)]
    return [rf"(?:(?<=\\b)|(?<![\w-])){text}(?!\w)" for text in (".{1,12}".join(words), *words[::-1])]
