"""Coverage of an OpenCode plugin. Bun's own is of the transpiled text, so the guest adds probes."""

import json
from pathlib import Path

from hookproof.common.lazy import lazy
from hookproof.coverage import meter as meters
from hookproof.coverage.javascript import JavaScriptStatements
from hookproof.coverage.meter import Meter, renamed
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.stage import WorldPaths
from hookproof.model.coverage import Coverage


class OpenCodeMeter:
    def __init__(self, plugin: LoadedPlugin) -> None:
        self._plugin = plugin

    @lazy
    def _meter(self) -> Meter:
        scripts = (script for script in self._plugin.scripts.values() if _is_code(script.file))
        return Meter(self._plugin.shipment, list(scripts))

    @lazy
    def _probes(self) -> dict[str, list[tuple[int, int, str]] | str]:
        files = self._meter.files
        each = {file: files.statements(file) for file in files.scripts if file in files}
        return {
            file: found.probes() for file, found in each.items() if isinstance(found, JavaScriptStatements)
        }

    @lazy
    def _for_the_guest(self) -> str:
        return json.dumps({file: found for file, found in self._probes.items() if isinstance(found, list)})

    def start(self, places: WorldPaths) -> dict[str, str]:
        """The variables that turn measuring on."""
        if not meters.IS_ON:
            return {}
        (probes := places.records.with_name("probes.json")).write_text(self._for_the_guest)
        return self._meter.start(places.install, places.world) | {"HOOKPROOF_PROBES": str(probes)}

    def coverage(self, places: WorldPaths) -> Coverage:
        if not meters.IS_ON:
            return Coverage()
        refused = {file: why for file, why in self._probes.items() if isinstance(why, str)}
        seen = self._meter.seen(places.install, places.notes)
        return renamed(self._meter.coverage(places.install, [refused, seen]), self._plugin.shown)


def under_the_real_host(plugin: LoadedPlugin) -> Coverage:
    files = (plugin.shown(file) for file in plugin.scripts if _is_code(file))
    return Coverage(unmeasured=dict.fromkeys(files, "the real OpenCode loads it"))


def _is_code(file: str) -> bool:
    """A plugin may import text too."""
    return Path(file).suffix.endswith(("js", "ts", "jsx", "tsx"))
