"""What the `hookproof_plugin` fixture gives: a plugin that reports as a test should."""

import os
from pathlib import Path
from typing import Any

import pytest

from hookproof.model.errors import Blocked, NotExercised
from hookproof.pytest.properties import RAN_PORTABLE, STATUS
from hookproof.sandbox.isolation import choose_isolation
from hookproof.sandbox.levels import PORTABLE
from hookproof.testing import Played, Plugin, Step, World


class _UnderPytest(Plugin):
    item: pytest.Item

    def play(self, *steps: Step, in_process: bool = False, variants: bool = False) -> Played:
        __tracebackhide__ = True
        try:
            if choose_isolation(self._isolation) == PORTABLE:
                self._record(RAN_PORTABLE)
            return super().play(*steps, in_process=in_process, variants=variants)
        except Blocked as blocked:
            self._record((STATUS, "blocked"))
            message = f"BLOCKED: {blocked}\n  fix    {blocked.hint}"
        except NotExercised as reason:
            pytest.skip(str(reason))
        pytest.fail(message, pytrace=False)

    def _record(self, pair: tuple[str, str]) -> None:
        if pair not in self.item.user_properties:
            self.item.user_properties.append(pair)


def plugin_for(request: pytest.FixtureRequest, world: World) -> Plugin:
    marker = request.node.get_closest_marker("hookproof")
    options: dict[str, Any] = dict(marker.kwargs) if marker else {}
    named = marker.args[0] if marker and marker.args else options.pop("path", None)
    folder = request.path.parent
    option = request.config.getoption
    plugin = _UnderPytest(
        os.path.normpath(Path(folder, named)) if named else folder,
        **{"isolation": option("hookproof_isolation"), "host": option("hookproof_host"), **options},
        world=world,
        nearest=not named,
    )
    plugin.item = request.node
    return plugin
