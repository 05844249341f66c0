"""What a host registers under the entry point group `hookproof.hosts`."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hookproof.engine.host_programs import HostProgram
from hookproof.engine.host_recordings import Recordings
from hookproof.engine.lab import Lab
from hookproof.model.results import Target

if TYPE_CHECKING:
    from argparse import Namespace

    from hookproof.dependencies.declared import Dependency
    from hookproof.engine.firing import Fired, Replayed, Surroundings


@dataclass(frozen=True)
class HostCommands:
    """A host's part in `fire`, `replay`, `doctor` and `prepare`."""

    events: Sequence[str]  # those that can be fired
    fire: "Callable[[Target, Namespace, Surroundings, Lab], Fired]"
    # Each program that a plugin's code calls, and whether it does so without probing for it.
    programs: Callable[[Target], Iterable[tuple[str, bool]]] = lambda _: ()
    dependencies: "Callable[[Target], Iterable[Dependency]]" = lambda _: ()
    event_name_in: Callable[[Any], str | None] = lambda _: None  # for a payload of `fire --input`
    # Sends these turns of a transcript through the plugin.
    replay: "Callable[[Target, Path, range, Lab], Generator[Replayed, None, None]] | None" = None


@dataclass(frozen=True)
class RealProgram:
    """A host's part in `hosts install` and `hosts record`."""

    pinned: HostProgram
    record: Callable[[Path, Lab], Recordings]  # repeats the pinned version's experiments in that program


@dataclass(frozen=True)
class HostEntry:
    """Every command loads it, so `commands` imports the rest of the host only when it is called."""

    surface: str  # as in its targets, such as "claude-code"
    title: str  # as in messages, without a version
    expected: str  # the files that make a plugin, for "no plugin found"
    discover: Callable[[str], Iterable[Target]]
    commands: Callable[[], HostCommands]
    default_tool: str | None = None  # for `fire`
    runtimes: Sequence[str] = ()  # programs that hookproof needs to run any of its plugins
    config_folder: str | None = None  # holds installed plugins, so it is not searched for more
    manifest_folder: str | None = None  # marks a checkout, even where that is the home folder
    real: RealProgram | None = None
    starts_commands: bool = True  # its hooks are commands, so another host's plugin can be tried on it
