"""A plugin under test."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hookproof.common.documents import Document
from hookproof.engine.lab import SIMULATED, Lab
from hookproof.engine.scheduler import undisturbed
from hookproof.model.errors import UsageError
from hookproof.scenarios.binding import BoundScenario, cast_of, nearest_players, players_at, server_player
from hookproof.scenarios.judging import Play, breakages, idleness, play, require_certainty, title_of
from hookproof.scenarios.player import act_in
from hookproof.scenarios.variants import misses
from hookproof.scenarios.written import DECISIONS, WrittenStep, scripts_in
from hookproof.testing.played import Played
from hookproof.testing.steps import Step
from hookproof.testing.world import World

if TYPE_CHECKING:
    from hookproof.testing.in_process.hooks import PythonHooks


class PluginBroke(AssertionError):
    """It crashed, hung, did not load or was never reached, a fake had no answer, or a variant got by."""


class Plugin:
    def __init__(
        self,
        path: str | os.PathLike[str] = ".",
        *,
        surface: str | None = None,
        mcp: str | None = None,
        server: str | None = None,
        world: World | None = None,
        isolation: str | None = None,
        host: str = SIMULATED,
        nearest: bool = False,
    ) -> None:
        """`mcp` is a server's command, run in `path`. With `nearest`, the folders above are tried too."""
        self.world = world or World()
        self._server, self._isolation, self._host = server, isolation, host
        if mcp:
            self._candidates = [server_player(mcp, Path(path))]
        else:
            self._candidates = (nearest_players if nearest else players_at)(os.fspath(path), surface)
        if not self._candidates:
            advice = "; name it with @pytest.mark.hookproof(PATH)" if nearest else ""
            raise UsageError(
                f"there is no {surface or 'plugin'} {'around' if nearest else 'at'} {path}{advice}"
            )

    def play(self, *steps: Step, in_process: bool = False, variants: bool = False) -> Played:
        """One session, in a new sandbox. Raises PluginBroke, UsageError, Blocked or NotExercised.

        With `in_process`, its Python hooks run in this process instead, and so are not confined.
        With `variants`, each call that a guard decided is played again in its other spellings.
        """
        __tracebackhide__ = True
        if any("each" in step.spec for step in steps):
            raise UsageError("`each` makes several plays; use `play_each`")
        return self.play_each(*steps, in_process=in_process, variants=variants)[0]

    def play_each(self, *steps: Step, in_process: bool = False, variants: bool = False) -> list[Played]:
        """As `play`, once for each row of the step that is an `each`."""
        __tracebackhide__ = True
        scenario = {"world": self.world.as_data(), "steps": [step.spec for step in steps]}
        scenario |= {"server": self._server} if self._server else {}
        data = json.loads(json.dumps({"scenarios": {"play": scenario}}, default=os.fspath))
        casts = [
            cast_of(script, self._candidates) for script in scripts_in(Document("", data, {}), Path.cwd())
        ]
        return [self._play(cast, in_process, variants) for cast in casts]

    def _play(self, cast: BoundScenario, in_process: bool, variants: bool) -> Played:
        __tracebackhide__ = True
        script, steps = cast.script, cast.script.steps
        hooks = self._python_hooks(steps) if in_process else None
        with Lab(self._isolation, host=self._host) as lab:
            played = undisturbed(lambda: play(cast, lab, watched=self.world.watched, runner=hooks))
        if found := list(breakages(cast, played)):
            places = (f"{each.file}:{each.line}: " if each.file else "" for each in found)
            raise PluginBroke(
                "\n".join(place + each.message for place, each in zip(places, found, strict=True))
            )
        if hooks and not hooks.has_run and not played.is_idle:
            others = "".join(f"; `{command}` is not one" for command in hooks.others[:1])
            raise UsageError(f"in_process needs a hook whose command starts one Python script{others}")
        require_certainty(script, played, of_every_outcome=True)
        for idle in idleness(cast, played):
            raise PluginBroke(f"{idle.message}\nIf that is meant, add `.may_be_ignored()` to a step.")
        if variants:
            self._vary(cast, played)
        row = "".join(f"{title_of(step)}: " for step in steps if step.at[-2] == "each")
        each = [Played(played.seen(number), is_idle=played.is_idle, row=row) for number in range(len(steps))]
        return Played(played.seen(), each, is_idle=played.is_idle, row=row)

    def _python_hooks(self, steps: Sequence[WrittenStep]) -> "PythonHooks":
        from hookproof.testing.in_process.hooks import PythonHooks

        if self._host != SIMULATED:
            raise UsageError("in_process needs the simulated host, since a real one starts hooks itself")
        if any("wait" in step.spec for step in steps):
            raise UsageError("`wait` cannot move the clock of the test's own process; patch the hook's clock")
        return PythonHooks()

    def _vary(self, cast: BoundScenario, played: Play) -> None:
        __tracebackhide__ = True
        calls = [number for number, step in enumerate(cast.script.steps) if act_in(step, cast.player)]
        if not calls:
            raise UsageError("`variants` needs a `tool` step with a shell command or a file's path")
        decided = {n: outcome for n in calls if (outcome := played.steps[n].outcomes[0]) in DECISIONS}
        if not decided:
            raise PluginBroke("No call was denied, asked about or approved, so `variants` tested nothing.")
        with Lab(self._isolation, host=self._host) as lab:
            found = undisturbed(lambda: [f for each in decided.items() for f in misses(cast, lab, *each)])
        if found:
            raise PluginBroke("\n".join(each.message for each in found))
