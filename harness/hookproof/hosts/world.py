"""What every host's world has: a project, a service, variables and programs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hookproof.fakes.binaries import FakeBinary
from hookproof.fakes.http import Behaviour, Responder
from hookproof.fakes.planted_files import PlantedFile
from hookproof.fakes.world_extras import WorldExtras
from hookproof.sandbox.project import ProjectKind


@dataclass(frozen=True, kw_only=True)
class World:
    project: ProjectKind = ProjectKind.COMMITTED
    project_name: str = "project"
    origin: str | None = None  # the URL of the project's remote
    branch: str | None = None
    service: Behaviour = field(default_factory=Behaviour)
    responder: Responder | None = None  # a service with a mind of its own, in place of `service`
    ports: Sequence[int] = ()  # where else the service listens, for clients that cannot be steered
    env: Mapping[str, str] = field(default_factory=dict)
    binaries: Sequence[FakeBinary] = ()
    files: Sequence[PlantedFile] = ()
    extras: WorldExtras | None = None

    @property
    def options(self) -> list[tuple[str, str]]:
        """What is unusual about it, as the options of `hookproof fire`."""
        found = [("project", str(self.project))] if self.project != ProjectKind.COMMITTED else []
        if self.service != Behaviour():
            found.append(
                ("service", self.service.name + (f"@{self.service.after}" if self.service.after else ""))
            )
        return found

    @property
    def arguments(self) -> list[str]:
        return [word for name, value in self.options for word in (f"--{name}", value)]

    @property
    def setting(self) -> str:
        return ", ".join(map(" ".join, self.options))
