"""`hookproof fire`. It imports the hosts only once it is the command that runs."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from typing import Any

from hookproof.cli.options import AddCommand, add_format, add_host, add_isolation
from hookproof.engine.lab import Lab
from hookproof.model.errors import Blocked, Exit, NotExercised, UsageError
from hookproof.report.terminal import Palette, is_fancy


def register(add_command: AddCommand) -> None:
    add_command(
        "fire",
        help="send one event, and show what the host does with the answers",
        fill=_add_arguments,
        late_epilog=_events,
    )


def _events() -> str:
    from hookproof.hosts.claude_code.facts import EVENTS, is_recorded
    from hookproof.hosts.opencode.fire import NAMES

    return f"Claude Code: {', '.join(filter(is_recorded, EVENTS))}. OpenCode: {', '.join(NAMES)}."


def _add_arguments(parser: ArgumentParser) -> None:
    from hookproof.cli.fake_mcp import add_fake_mcp
    from hookproof.fakes.http import REFUSE
    from hookproof.hosts.claude_code.scenario import Layout, Quirk
    from hookproof.sandbox.project import ProjectKind

    parser.add_argument("path", metavar="PATH")
    parser.add_argument("event", metavar="EVENT")
    add_format(parser)
    add_isolation(parser)
    add_host(parser)
    many: dict[str, Any] = {"action": "append", "default": []}
    add = parser.add_argument_group("the event").add_argument
    add("--tool", metavar="NAME", help="default: Bash, or bash for OpenCode")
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
    add_fake_mcp(parser)
    parser.set_defaults(run=run)


def run(arguments: Namespace) -> int:
    from hookproof.cli.firing import Surroundings, firing_as_text

    # A folder can hold a plugin for each host, and only Claude Code's events start with a capital.
    hosts = ["claude_code", "opencode"][:: 1 if arguments.event[:1].isupper() else -1]
    found = (
        (host, target)
        for host in (hosts if os.path.exists(arguments.path) else ())
        for target in import_module(f"hookproof.hosts.{host}.discover").discover(arguments.path)
    )
    host, target = next(found, (None, None))
    if target is None:
        raise UsageError(f"no plugin found at {arguments.path}")
    try:
        with Lab(arguments.isolation, host=arguments.host) as lab:
            fire = import_module(f"hookproof.cli.fire_{host}").fire
            fired = fire(target, arguments, Surroundings.parse(arguments), lab)
    except NotExercised as reason:
        raise UsageError(f"{reason} Leave out --host real.") from None
    data = fired.data | {"isolation": lab.sandboxes.isolation}
    if arguments.format == "json":
        print(json.dumps(data, indent=1))
    else:
        sys.stdout.write(firing_as_text(data, arguments.event, Palette(is_fancy(sys.stdout))))
    for kind, name, hint in fired.needs:
        raise Blocked(f"the hook needs the {kind} `{name}`, which is missing here", hint)
    return Exit.PASS
