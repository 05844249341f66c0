"""`hookproof fire`. It imports the hosts only once it is the command that runs."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from itertools import islice
from typing import Any

from hookproof.cli.options import AddCommand, add_format, add_host, add_isolation
from hookproof.cli.payload import has_unread_stdin, read_payload
from hookproof.engine.for_host import require_known
from hookproof.engine.host_entry import HostEntry
from hookproof.engine.lab import REAL, Lab
from hookproof.engine.registry import installed_hosts
from hookproof.model.errors import Blocked, Exit, NotExercised, UsageError
from hookproof.model.results import Target
from hookproof.report.terminal import Palette, is_fancy


def register(add_command: AddCommand) -> None:
    add_command(
        "fire",
        help="send one event, and show what the host does with the answers",
        fill=_add_arguments,
        late_epilog=_events,
    )


def _events() -> str:
    return " ".join(f"{host.title}: {', '.join(host.commands().events)}." for host in installed_hosts())


def _default_tools() -> str:
    hosts = [host for host in installed_hosts() if host.default_tool]
    return ", or ".join(f"{h.default_tool}{'' if h is hosts[0] else f' for {h.title}'}" for h in hosts)


def _add_arguments(parser: ArgumentParser) -> None:
    from hookproof.fakes.http import REFUSE
    from hookproof.sandbox.layouts import Layout, Quirk
    from hookproof.sandbox.project import ProjectKind

    parser.add_argument("path", metavar="PATH")
    # With nargs="?", argparse would not find it after a flag.
    parser.add_argument("event", metavar="EVENT", help="optional if --input names it").required = False
    parser.add_argument(
        "--for", dest="for_host", metavar="HOST", help="on this host, which it need not declare"
    )
    add_format(parser)
    add_isolation(parser)
    add_host(parser)
    many: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument_group("the event").add_argument
    add("--tool", metavar="NAME", help=f"default: {_default_tools()}")
    add("--input", metavar="FILE|-", help="a payload that you captured, from a file or stdin")
    add("--set", **many, metavar="KEY=VALUE", help="replace a field, such as tool_input.command=ls")
    add("--pad", **many, metavar="KEY=LENGTH", help="repeat a text from --set up to this length")
    add("--recording", metavar="NAME", help="start from another recording, such as compact")
    add("--first-turn", action="store_true", help="there is no transcript file yet")
    add("--turns", type=int, default=0, metavar="N", help="the transcript has N more turns")
    add("--reply", metavar="TEXT", help="the last reply in the transcript")
    add("--times", type=int, metavar="N", help="send the event N times, and show the last")
    add("--truncated", action="store_true", help="send only the first half of the event")
    add("--preapproved", action="store_true", help="the user has allowed the tool already")
    add = parser.add_argument_group("the world").add_argument
    add(
        "--service",
        default=REFUSE,
        metavar="HOW[@N]",
        help="refuse, ok, stall, garbage, noise or a status; after N",
    )
    add("--service-body", metavar="TEXT", help="what the service answers")
    add("--fake", **many, metavar="NAME[=STDOUT]", help="stand in for a program, and record its calls")
    add("--env", **many, metavar="NAME=VALUE", help="set a variable")
    add("--file", **many, metavar="PATH=TEXT", help="lay out a file; PATH starts in the project, or with ~/")
    add("--after", **many, metavar="COMMAND", help="run this first, as the agent's shell would")
    add("--project", choices=[kind.value for kind in ProjectKind], default=ProjectKind.COMMITTED)
    add("--layout", choices=[layout.value for layout in Layout], default=Layout.INSTALLED)
    add("--quirk", **many, choices=[quirk.value for quirk in Quirk])
    parser.add_argument(
        "--fake-mcp", **many, metavar="[SERVER=]FIXTURE", help="a fake server answers mcp_tool hooks"
    )
    parser.set_defaults(run=run, payload=None)


def _plugin_for(path: str, event: str, surface: str | None) -> tuple[HostEntry, Target]:
    """A folder can hold a plugin for each host. Take the host that has the event, or spells events so."""

    def fit(host: HostEntry) -> tuple[bool, bool]:
        events = host.commands().events
        return event in events, any(name[:1].isupper() == event[:1].isupper() for name in events)

    hosts = installed_hosts() if os.path.exists(path) else ()
    found = [(host, target) for host in hosts for target in islice(host.discover(path), 1)]
    if not found:
        raise UsageError(f"no plugin found at {path}")
    if surface:
        own = (pair for pair in found if (pair[0].surface, pair[1].path) == (surface, path))
        return next(own, None) or _on_host(found, surface)
    return max(found, key=lambda pair: fit(pair[0])) if found[1:] else found[0]


def _on_host(found: list[tuple[HostEntry, Target]], surface: str) -> tuple[HostEntry, Target]:
    require_known(surface)
    for target in (target for host, target in found if host.starts_commands):
        return next(h for h in installed_hosts() if h.surface == surface), replace(target, surface=surface)
    raise UsageError(f"--for {surface} needs a plugin or a project with command hooks")


def _event_of(named: str | None, payload: Any) -> str:
    names = (host.commands().event_name_in(payload) for host in installed_hosts() if payload)
    own = next(filter(None, names), None)
    if named and own and named != own:
        raise UsageError(f"--input is a payload of {own}, not of {named}")
    if not (event := named or own):
        advice = "; to send what is on stdin, add --input -" * has_unread_stdin()
        raise UsageError(f"name the EVENT, or give --input a payload that names it{advice}")
    return event


def run(arguments: Namespace) -> int:
    from hookproof.cli.firing import firing_as_data, firing_as_text
    from hookproof.engine.firing import Surroundings

    arguments.payload = None if arguments.input is None else read_payload(arguments.input)
    arguments.event = _event_of(arguments.event, arguments.payload)
    host, target = _plugin_for(arguments.path, arguments.event, arguments.for_host)
    if arguments.host == REAL and not host.real:
        raise UsageError(f"hookproof can only simulate {host.title}. Leave out --host real.")
    try:
        with Lab(arguments.isolation, host=arguments.host) as lab:
            fired = host.commands().fire(target, arguments, Surroundings.parse(arguments), lab)
    except NotExercised as reason:
        raise UsageError(f"{reason} Leave out --host real.") from None
    data = firing_as_data(fired) | {"isolation": lab.sandboxes.isolation}
    if arguments.format == "json":
        print(json.dumps(data, indent=1))
    else:
        sys.stdout.write(firing_as_text(data, arguments.event, Palette(is_fancy(sys.stdout))))
    if arguments.input is None and has_unread_stdin():
        print("hookproof: stdin was not sent. To send it as the payload, add --input -", file=sys.stderr)
    for kind, name, hint in fired.needs:
        raise Blocked(f"the hook needs the {kind} `{name}`, which is missing here", hint)
    return Exit.PASS
