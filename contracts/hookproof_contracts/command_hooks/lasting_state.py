"""State survives parallel hooks and a killed run, and stays with its own session and project."""

import re
from collections.abc import Iterator

from hookproof import Finding
from hookproof.hosts.command_hooks.locations import place_of_pattern
from hookproof.hosts.command_hooks.own_scripts import OwnScript
from hookproof_contracts.command_hooks.evidence import HookEvidence, first_at_each_place
from hookproof_contracts.command_hooks.shared import contract, recorded, reported
from hookproof_contracts.command_hooks.state_trials.one_session import file_trials
from hookproof_contracts.command_hooks.state_trials.other_projects import LAST_PART_OF_A_PATH, project_trials
from hookproof_contracts.command_hooks.state_trials.other_sessions import session_trials
from hookproof_contracts.command_hooks.state_trials.samples import place_of_file

_LEAKS = {
    "holds": "The {event} hook keeps a second session from stopping, because of `{path}`, which {cause} "
    "wrote in the first.",
    "silences": "The {event} hook is meant to act once in each session, but `{path}` is shared, so a second "
    "session gets nothing.",
    "changes": "The {event} hook takes the first session's history in `{path}` for the second one's.",
    "erases": "The {event} hook of a second session erases `{path}`, which {cause} keeps for the first.",
}


@contract(
    "state.lost-update",
    "Hooks that run side by side do not undo each other's changes to a file.",
    source=recorded(
        "Handlers of one event, and hooks on parallel tool calls, run side by side", "state-race"
    ),
    level="warn",
    prepare=file_trials.play,
)
def lost_update(evidence: HookEvidence) -> Iterator[Finding]:
    for race in file_trials.of(evidence).races.faults("No hook updates a file that another run may update."):
        events = " and ".join(dict.fromkeys([race.held.event, race.other.event]))
        when = f"When {events} hooks overlap, {race.occasion},"
        if race.lost:
            message = f"{when} one undoes the other's update of `{race.path}`: {race.lost}."
            fix = "hold a lock from the read to the write, or append one line for each event"
        else:
            message = f"{when} both use the temporary file `{race.path}`, and one fails: {race.error}."
            fix = "put the process id in the temporary file's name"
        place = place_of_file(evidence.host, race.held, race.path, *[r"\.(tmp|new)\b"] * (not race.lost))
        yield Finding(message, *place, fix, group=f"{place} {fix}")


@contract(
    "state.cut-short",
    "A state file that a killed run has cut short does not break every later run.",
    source=reported("state-damage"),
    level="warn",
    prepare=file_trials.play,
)
def cut_short(evidence: HookEvidence) -> Iterator[Finding]:
    for found in file_trials.of(evidence).cut_files.faults("No hook reads a file that it writes in place."):
        place = place_of_file(evidence.host, found.writer, found.path)
        yield Finding(
            f"`{found.path}` is written in place, so a killed run can leave it {found.damage}. "
            f"From then on the {found.broken.event} hook {found.how}, every time.",
            *place,
            "write a temporary file and rename it, or start afresh when the file does not parse",
            group=str(place),
        )


@contract(
    "state.stale-lock",
    "A lock that a killed run has left does not stop every later run.",
    source=reported("state-damage"),
    level="warn",
    prepare=file_trials.play,
)
def stale_lock(evidence: HookEvidence) -> Iterator[Finding]:
    for found in file_trials.of(evidence).locks.faults("No hook makes a lock file or folder."):
        yield Finding(
            f"If a killed run leaves the lock `{found.path}`, the {found.broken.event} hook {found.how}, "
            "even a week later.",
            *place_of_file(evidence.host, found.writer, found.path, r"\.lock\b"),
            "remove a lock that is old, or whose process is gone",
        )


@contract(
    "state.other-session",
    "State that belongs to one session does not reach another that is open beside it.",
    source=reported("state-leak"),
    level="warn",
    prepare=session_trials.play,
)
def other_session(evidence: HookEvidence) -> Iterator[Finding]:
    leaks = session_trials.of(evidence).faults("No hook keeps state that is meant for one session.")
    seen = set()
    for leak in leaks:
        cause = leak.cause.file if isinstance(leak.cause, OwnScript) else f"the {leak.cause.event} hook"
        if leak.path not in seen:
            seen.add(leak.path)
            yield Finding(
                _LEAKS[leak.kind].format(event=leak.handler.event, path=leak.path, cause=cause),
                *place_of_file(evidence.host, leak.handler, leak.path),
                "put the event's `session_id` in the file's name, or store it and compare it",
            )


@contract(
    "state.other-project",
    "State of one project does not reach another whose folder has the same name.",
    source=reported("state-leak"),
    level="warn",
    prepare=project_trials.play,
)
def other_project(evidence: HookEvidence) -> Iterator[Finding]:
    for found in project_trials.of(evidence).faults("No hook keeps state under the name of a folder."):
        yield Finding(
            f"In an unrelated project whose folder has the same name, the {found.handler.event} hook answers "
            f"from the first project's `{found.path}`.",
            *place_of_pattern(evidence.host, found.handler, LAST_PART_OF_A_PATH),
            "add a hash of the project's whole path to the name",
        )


@contract(
    "state.exported-variable",
    "A hook does not export the host's variables for one plugin to the whole session.",
    source=recorded("Exported variables reach every command of the Bash tool", "state-leak"),
    level="warn",
    prepare=HookEvidence.play,
)
def exported_variable(evidence: HookEvidence) -> Iterator[Finding]:
    names = evidence.facts.variables
    return first_at_each_place(
        evidence.finding(
            run,
            f"The {run.handler.event} hook exports its own {name} to the session, so the scripts of every "
            "other plugin get this plugin's folder.",
            place_of_pattern(evidence.host, run.handler, rf"export {name}=", rf"""["']{name}["'],""", name),
            "export it under a name that starts with the plugin's own",
        )
        for run in evidence.runs(lambda run: run.exports, "No hook exports a variable.")
        for name in filter(None, (names.root, names.data))
        if re.search(rf"^\s*export\s+{name}=", run.exports, re.MULTILINE)
    )
