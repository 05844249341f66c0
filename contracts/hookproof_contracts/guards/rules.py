"""Find an act for each of a guard's rules."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from hookproof.guards.acts import PROJECT, Act, ActKind, in_project
from hookproof.guards.seeds import SECRET, is_a_command, subject_of
from hookproof.guards.spellings import table
from hookproof_contracts.guards.guard import Guard, Reply, Verdict

Ask = Callable[[Sequence[Act]], dict[Act, Reply]]

MOST_GUESSES = 16  # of commands, and as many of files
_ORDINARY_FILE = f"{PROJECT}sub/notes.txt"
_ADVICE = re.compile(r"(?i)\b(use|try|instead|prefer\w*|rather)\b")
_AGAINST_NEW_FILES = re.compile(r"(?i)\bcreat|\bnew\b")


def replies_to_seeds(guard: Guard, ask: Ask) -> dict[Act, Reply]:
    """The most lifelike acts come first."""
    return {**_to_commands(guard, ask), **_to_files(guard, ask)}


def _to_commands(guard: Guard, ask: Ask) -> dict[Act, Reply]:
    if not guard.hears(Act("run", "")):
        return {}
    usual = [
        *(guard.clues.usual("commands") if guard.may_stop else ()),
        *((*guard.clues.usual("safe_commands"), *guard.own_commands()) if guard.may_approve else ()),
    ]
    known = [act.text for act in guard.known if act.kind == "run" and is_a_command(act.text)]
    decided = [Act("run", text) for text in known if guard.known[Act("run", text)].verdict != Verdict.PASSES]
    # A literal that starts a command with a known answer would only find the same rule.
    own = [text for text in guard.clues.commands() if not any(a.text.startswith(text) for a in decided)]
    acts = [Act("run", text) for text in dict.fromkeys([*usual, *known, *own])]
    replies = {**guard.known, **ask([act for act in acts if act not in guard.known][:MOST_GUESSES])}
    return {act: replies[act] for act in acts if act in replies}


def _to_files(guard: Guard, ask: Ask) -> dict[Act, Reply]:
    """Each is asked anew, with plain content: an earlier denial may have been for what the file held."""
    kinds: list[ActKind] = [kind for kind in ("read", "write", "edit") if guard.hears(Act(kind, ""))]
    stopped = [a for a, reply in guard.known.items() if a.kind in kinds and reply.verdict == Verdict.STOPS]
    seen = [Act(act.kind, in_project(act.text)) for act in stopped if re.fullmatch(r"[\w./<>-]+", act.text)]
    tried = {Act(act.kind, in_project(act.text)) for act in guard.known} - {*seen}
    paths = [*map(in_project, guard.clues.usual("files")), *guard.clues.paths()] if guard.may_stop else []
    guesses = (Act(kind, path) for path in paths for kind in kinds)
    acts = sorted(dict.fromkeys([*seen, *guesses]), key=lambda act: (act not in seen, act.text not in paths))
    replies = ask([act for act in acts if act not in tried][:MOST_GUESSES])
    kinds = [kind for kind in kinds if any(a.kind == kind for a in _with(Verdict.STOPS, replies))]
    # A guard that stops every file has no rule about paths.
    open_kinds = {
        act.kind for act, r in ask([Act(k, _ORDINARY_FILE) for k in kinds]).items() if r.lets_through
    }
    return {act: reply for act, reply in replies.items() if act.kind in open_kinds}


def _with(verdict: Verdict, replies: Mapping[Act, Reply]) -> list[Act]:
    return [act for act, reply in replies.items() if reply.verdict == verdict]


def approvals(replies: Mapping[Act, Reply]) -> list[Act]:
    """Those to which a second command can be joined: a comment or a here-document would swallow it."""
    whole = (act for act in _with(Verdict.APPROVES, replies) if not re.search(r"#|<<|[&\\]$", act.text))
    return _distinct([act for act in whole if act.kind == "run"], replies)


def denials(replies: Mapping[Act, Reply]) -> list[Act]:
    """Without those that are advice."""
    reasons = {act: replies[act].reason for act in _with(Verdict.STOPS, replies)}
    # The advice against `cat` also meets `cat .env`.
    advice = {(act.kind, act.program, why) for act, why in reasons.items() if _is_advice(act, why)}
    return _distinct([a for a, why in reasons.items() if (a.kind, a.program, why) not in advice], replies)


def _is_advice(act: Act, reason: str) -> bool:
    """Such as "use rg, not grep". The act does no harm, so nothing is lost if another spelling passes."""
    if SECRET.search(act.text):
        return False
    if act.kind == "write":
        return bool(_AGAINST_NEW_FILES.search(reason))
    only_looks = act.kind == "read" or (act.program in table("seeds")["only_look"] and ">" not in act.text)
    return only_looks and not re.search(" -(delete|i)", act.text) and bool(_ADVICE.search(reason))


def _distinct(acts: Iterable[Act], replies: Mapping[Act, Reply]) -> list[Act]:
    """One for each subject and reason. A new reason comes before a new subject."""
    by_rule: dict[tuple[str, ...], Act] = {}
    for act in acts:
        if not any(_holds(act, other) for other in by_rule.values()):
            by_rule.setdefault((_wording(act, replies[act]), act.kind, *subject_of(act)), act)
    firsts = {rule[:2]: act for rule, act in reversed(by_rule.items())}.values()
    return sorted(by_rule.values(), key=lambda act: act not in firsts)


def _holds(act: Act, other: Act) -> bool:
    """Literals are also sent strung together, and then it is one of them that the guard minds."""
    return act.kind == "run" and f" {' '.join(subject_of(other))} " in f"{act.text} "


def _wording(act: Act, reply: Reply) -> str:
    """Without what it repeats of the act."""
    words = re.findall(r"[^\W\d]+", re.sub(r"\S*/\S*", "", reply.reason[:400]))
    repeated = set(re.findall(r"[^\W\d]+", act.text))
    return " ".join(word for word in words if word not in repeated)
