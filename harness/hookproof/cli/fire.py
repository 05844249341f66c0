"""`hookproof fire`"""

import json
import os
import sys
from argparse import Namespace
from functools import partial
from typing import Any

from hookproof.cli.firing import firing_as_data, firing_as_text
from hookproof.cli.options import AddCommand, add_format, add_isolation
from hookproof.core.errors import Blocked, Exit, UsageError
from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.http import REFUSE, Behaviour
from hookproof.hosts.claude_code.discover import discover
from hookproof.hosts.claude_code.facts import EVENTS, is_recorded
from hookproof.hosts.claude_code.fire import parse_event
from hookproof.hosts.claude_code.host import Host
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.claude_code.needs import unmet_needs
from hookproof.hosts.claude_code.scenario import Layout, Permissions, Quirk, Scenario, World
from hookproof.report.terminal import Palette, is_fancy
from hookproof.sandbox.lab import Lab
from hookproof.sandbox.project import ProjectKind
from hookproof.source.programs import PROGRAM_NAME


def register(add_command: AddCommand) -> None:
    parser = add_command(
        "fire",
        help="send one event, and show what the host does with the answers",
        epilog=f"Events: {', '.join(filter(is_recorded, EVENTS))}.",
    )
    parser.add_argument("path", metavar="PATH")
    parser.add_argument("event", metavar="EVENT")
    add_format(parser)
    add_isolation(parser)
    many: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument_group("the event").add_argument
    add("--tool", metavar="NAME", help="default: Bash")
    add("--set", **many, metavar="KEY=VALUE", help="replace a field, such as tool_input.command=ls")
    add("--pad", **many, metavar="KEY=LENGTH", help="repeat a text from --set up to this length")
    add("--recording", metavar="NAME", help="start from another recording, such as compact")
    add("--first-turn", action="store_true", help="there is no transcript file yet")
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
    add("--project", choices=[kind.value for kind in ProjectKind], default=ProjectKind.COMMITTED)
    add("--layout", choices=[layout.value for layout in Layout], default=Layout.INSTALLED)
    add("--quirk", **many, choices=[quirk.value for quirk in Quirk])
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    event = parse_event(arguments.event, arguments.tool, arguments.recording, arguments.set, arguments.pad)
    target = next(discover(arguments.path), None) if os.path.exists(arguments.path) else None
    if target is None:
        raise UsageError(f"no plugin found at {arguments.path}")
    plugin = load(target)
    is_startup = (
        event.name == "SessionStart" and event.fields.get("source", event.variant or "startup") == "startup"
    )
    scenario = Scenario(
        "fire", [event], _world(arguments), has_history=not (arguments.first_turn or is_startup)
    )
    with Lab(arguments.isolation) as lab:
        host = Host(plugin, lab)
        firing = lab.submit(scenario.name, partial(host.play, scenario)).result().firings[0]
    if arguments.format == "json":
        print(json.dumps(firing_as_data(plugin, firing), indent=1))
    else:
        sys.stdout.write(firing_as_text(plugin, firing, Palette(is_fancy(sys.stdout))))
    for need in (need for run in firing.runs for need in unmet_needs(host, run)):
        raise Blocked(f"the hook needs the {need.kind} `{need.name}`, which is missing here", need.hint)
    return Exit.PASS


def _world(arguments: Namespace) -> World:
    how, _, after = arguments.service.partition("@")
    if after and not (after.isascii() and after.isdigit()):
        raise UsageError(f"--service {arguments.service}: after @ comes the number of requests that succeed")
    if arguments.service_body is not None and how == REFUSE:
        how = "ok"
    fakes = [FakeBinary(*fake.split("=", 1)) for fake in arguments.fake]
    for fake in fakes:
        if not PROGRAM_NAME.fullmatch(fake.name):
            raise UsageError(f"--fake needs the name of a program, not {fake.name!r}")
    for setting in arguments.env:
        if "=" not in setting[1:]:
            raise UsageError(f"--env needs NAME=VALUE, not {setting!r}")
    return World(
        layout=Layout(arguments.layout),
        project=ProjectKind(arguments.project),
        quirks=frozenset(map(Quirk, arguments.quirk)),
        service=Behaviour(how, int(after or 0), arguments.service_body),
        permissions=Permissions(preapproved=arguments.preapproved),
        env=dict(setting.split("=", 1) for setting in arguments.env),
        binaries=fakes,
    )
