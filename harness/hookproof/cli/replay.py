"""`hookproof replay`"""

import json
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof.cli.options import AddCommand, add_format, add_isolation
from hookproof.common.words import counted, excerpt
from hookproof.engine.lab import Lab
from hookproof.engine.registry import installed_hosts
from hookproof.model.errors import Blocked, Exit, UsageError
from hookproof.model.trace import Firing, masked
from hookproof.report.summary import UNCONFINED
from hookproof.report.terminal import visible
from hookproof.sandbox.levels import PORTABLE

if TYPE_CHECKING:
    from hookproof.engine.firing import Replayed

_SUBJECTS = ("prompt", "command", "file_path", "pattern", "url", "description", "source", "agent_type")


def register(add_command: AddCommand) -> None:
    add_command("replay", help="send a Claude Code transcript through a plugin's hooks", fill=_add_arguments)


def _add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("transcript", metavar="TRANSCRIPT", help="a session's .jsonl file")
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="the plugin; default: .")
    parser.add_argument("--turns", default="1-", metavar="RANGE", help="such as 3, 3-5 or 3-; default: all")
    parser.add_argument("--save", metavar="FILE", help="write a scenario that expects the outcomes seen")
    parser.add_argument("--overwrite", action="store_true", help="--save may replace the file")
    add_format(parser)
    add_isolation(parser)
    parser.set_defaults(run=run)


def _turns(text: str) -> range:
    if found := re.fullmatch(r"([0-9]{1,9})(-([0-9]{0,9}))?", text):
        turns = range(int(found[1]), int(found[3] or (sys.maxsize - 1 if found[2] else found[1])) + 1)
        if turns and turns.start:
            return turns
    raise UsageError(f"--turns takes N, N-M or N-, counted from 1, not {text!r}")


def run(arguments: Namespace) -> int:
    from hookproof.cli.firing import firing_as_data
    from hookproof.engine.firing import Fired
    from hookproof.starter.replayed import SavedScenario

    turns, path, as_json = _turns(arguments.turns), arguments.path, arguments.format == "json"
    hosts = installed_hosts() if os.path.exists(path) else ()
    found = ((host.commands().replay, target) for host in hosts for target in host.discover(path))
    replay, target = next((pair for pair in found if pair[0]), (None, None))
    if not (replay and target):
        raise UsageError(f"no Claude Code plugin found at {path}")
    saved = arguments.save and SavedScenario(Path(arguments.save), target, overwrite=arguments.overwrite)
    tally, notes, needs = Counter[str](), list[str](), dict[str, str]()
    prose = sys.stderr if as_json else sys.stdout
    with Lab(arguments.isolation) as lab:
        with closing(replay(target, Path(arguments.transcript), turns, lab)) as steps:
            for step in steps:
                for firing in step.firings:
                    tally.update(event=1, run=len(firing.runs), error=sum(r.went_wrong for r in firing.runs))
                    if as_json:
                        data = firing_as_data(Fired(firing, (), ()))
                        print(json.dumps({"turn": step.turn, "event": firing.event.name, **data}))
                    for line in () if as_json else _lines(step, firing):
                        print(visible(line))
                notes += step.notes
                needs |= {f"the hook needs the {kind} `{name}`": hint for kind, name, hint in step.needs}
                if saved:
                    saved.add(step)
        total = f"{counted(tally['event'], 'event')}, {counted(tally['run'], 'hook run')}"
        notes += [UNCONFINED] * (lab.sandboxes.isolation == PORTABLE)
        for line in ("", f"{total}, {counted(tally['error'], 'error')}. No tool was run.", *notes):
            print(visible(line), file=prose)
        for need, hint in needs.items():
            raise Blocked(f"{need}, which is missing here", hint)
        for line in saved.write(lab) if saved else ():
            print(visible(line), file=prose)
    return Exit.PASS


def _lines(step: "Replayed", firing: Firing) -> Iterator[str]:
    """Each prompt and call, and any other event that a hook got."""
    payload, outcome, name = firing.payload, firing.outcome, firing.event.name
    if not (firing.runs or name in ("UserPromptSubmit", "PreToolUse")):
        return
    turn, mask = step.turn, partial(masked, stand_ins=step.stand_ins)
    fields = {**payload, **payload.get("tool_input", {})}
    subject = next((str(fields[key]) for key in _SUBJECTS if key in fields), "")
    title = " ".join(filter(None, (name, firing.event.tool, "(subagent)" * ("agent_id" in payload))))
    yield f"{f'turn {turn}' if turn else 'session':9} {title}  {excerpt(mask(subject), 200)}".rstrip()
    rows = []
    for run in firing.runs:
        rows.append((run.result, run.handler.command))
        rows += [("stderr", run.completed.stderr or run.error or "")] * run.went_wrong
    rows += (("not run", f"{h.file}:{h.line}  {why}") for h, why in firing.not_run if not firing.runs)
    rows += [("effect", outcome.effect)] * (outcome.effect != "none")
    rows += [("rule", str(outcome.rule))] * bool(outcome.rule)
    rows += [("new input", json.dumps(outcome.updated_input))] * bool(outcome.updated_input)
    rows += (("model", text) for text in outcome.model)
    rows += (("user", text) for text in outcome.user if text not in outcome.model)
    rows += (("dropped", f"{excerpt(mask(each.text), 70)}  <- {each.why}") for each in outcome.dropped)
    yield from (f"{'':11} {label:9} {excerpt(mask(text), 300)}" for label, text in rows)
