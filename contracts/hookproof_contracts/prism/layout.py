"""A plugin in a sandbox, set out as the manager would find and start it."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cortex_ref.prism import CortexError
from cortex_ref.prism.launch import DATA_VARIABLE, OWN_PYTHON, plan_launch
from cortex_ref.prism.manifest import PrismManifest
from cortex_ref.prism.permissions import VARIABLE
from hookproof.engine.config import McpConfig
from hookproof.hosts.mcp.mirror import Mirror
from hookproof.hosts.mcp.server import Launch, Server
from hookproof.sandbox.files import Shipment
from hookproof.sandbox.toolchain import find_toolchain
from hookproof_contracts.prism.names import MANIFEST


class PluginLayout:
    """The variables in `hookproof.toml` stand for the user's: a server gets those that its manifest names."""

    def __init__(self, manifest: PrismManifest, root: Path, line: int, config: McpConfig) -> None:
        self.manifest, self.root, self._supplied = manifest, root, config.env
        argv = [sys.executable if word == OWN_PYTHON else word for word in manifest.command]
        self.mirror = Mirror(root, declared=[*argv, *manifest.env.values(), *config.env.values()])
        self._uses = [use for text in self._templates() for use in VARIABLE.findall(text)]
        sources = (self.mirror.sources.root / file for file in self.mirror.sources.files)
        own = [path.relative_to(root).as_posix() for path in sources if path.is_relative_to(root)]
        self.server = Server(
            manifest.name,
            MANIFEST,
            line,
            replace(config, env={}),
            argv=argv,
            env=manifest.env,
            files=Shipment(root, tuple(own), None),
            lay_out=self.launch,
            is_bundled=True,
            readable=self.mirror.readable,
            untested=self.mirror.withheld(argv),
            unset=[name for name, default in self._uses if not default and not self.caller(root)[name]],
        )

    def launch(self, world: Path) -> Launch:
        base, data = world / "files", world / "data"
        self.mirror.create(base)
        data.mkdir()
        folder = self.mirror.place(base, self.root)
        planned = plan_launch(self.manifest, folder, self.caller(world), confined=False)
        env = {name: self.mirror.moved(base, value) for name, value in planned.env.items()}
        usual = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUSERBASE": str(self.mirror.user_base)}
        argv = [self.mirror.moved(base, word) for word in planned.argv]
        return Launch(
            argv, {**usual, **env, DATA_VARIABLE: str(data)}, folder, folder, data, self.mirror.linked
        )

    def caller(self, world: Path) -> dict[str, str]:
        """A variable that nobody supplies is empty."""
        home, path = str(world / "home"), os.pathsep.join(find_toolchain().folders)
        return {
            **{name: "" for name, _ in self._uses},
            "HOME": home,
            "PWD": home,
            "PATH": path,
            **self._supplied,
        }

    @property
    def can_be_confined(self) -> bool:
        """An HTTP server that declares nothing would be cut off from the manager."""
        return bool(self.manifest.permissions) or self.manifest.transport == "stdio"

    def unkeepable_grant(self) -> str | None:
        """Why the manager would refuse the permissions on any machine."""
        try:
            granted = plan_launch(
                self.manifest, self.root, self.caller(Path("/nonexistent")), confined=True
            ).permissions
        except CortexError as error:
            return str(error)
        own = (path for path in map(Path, granted.write if granted else ()) if path.is_relative_to(self.root))
        missing = next((path.relative_to(self.root) for path in own if not path.exists()), None)
        return f"`permissions.write` names {missing}, which does not exist" if missing else None

    def _templates(self) -> Iterator[str]:
        yield from self.manifest.env.values()
        if permissions := self.manifest.permissions:
            yield from (*permissions.read, *permissions.write)
            yield from () if isinstance(permissions.network, bool) else permissions.network
