"""Authors' scenarios for a cortex-sdk plugin: calls of its tools through the reference host."""

from collections.abc import Iterator
from functools import partial

from hookproof import Blocked, NotExercised, Target
from hookproof.common.words import excerpt
from hookproof.diagnosis.crashes import has_trace, last_words
from hookproof.engine.lab import Lab
from hookproof.model.scenario import Conversation
from hookproof.sandbox.files import find_shipment
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.step_results import PluginFault, StepResult, listing, result_of, unplayed
from hookproof.scenarios.texts import each_text
from hookproof.scenarios.written import Table, WrittenScenario
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.gathering.calls import Tool, ToolResult, call
from hookproof_contracts.cortex.sdk.gathering.causes import diagnose
from hookproof_contracts.cortex.sdk.gathering.host import SdkHost
from hookproof_contracts.cortex.sdk.gathering.inputs import ToolInput
from hookproof_contracts.cortex.sdk.names import HOST, MANIFEST
from hookproof_contracts.mcp.player import staged, with_env, wrong_call


class SdkPlayer:
    host = HOST
    kinds = ("call", "list", "wait")
    world_keys = ("env",)

    def __init__(self, target: Target) -> None:
        self._target = target

    def refuse_mistakes(self, script: WrittenScenario) -> None:
        for step in script.steps:
            if (step.kind, step.subject) == ("list", "skills"):
                raise script.refusal(step.at, f"{self.host} lists no `skills`")

    def play(self, script: WrittenScenario, stage: Stage, lab: Lab) -> list[StepResult]:
        evidence = SdkEvidence(with_env(self._target, stage), lab)
        try:
            tools = {tool.name: tool for tool in evidence.tools}
            copy = evidence.copy
        except NotExercised as reason:
            return unplayed(script, PluginFault(str(reason), MANIFEST, 1, is_of_loading=True))
        schemas = {name: tool.input_schema for name, tool in tools.items()}
        made: dict[int, tuple[Tool, ToolResult]] = {}  # by step

        def talk() -> list[tuple[Tool, ToolResult]]:
            with evidence.host(copy).in_world(partial(staged, stage=stage)) as host:
                host.start()
                for number, step in enumerate(script.steps):
                    stage.enter_step(number)
                    if step.kind == "call" and not wrong_call(step, schemas):
                        case = ToolInput(f"step {number + 1}", each_text(step.fields, stage.stand_ins.fill))
                        made[number] = tools[step.subject], call(tools[step.subject], case, host)
            return list(made.values())

        firings, found = iter(SdkHost(lab.traces).play(Conversation(script.id, talk)).firings), []
        for number, step in enumerate(script.steps):
            if number in made:
                found.append(
                    result_of([next(firings)], _faults(evidence, made[number][1]), has_routes=stage.is_up)
                )
            elif step.kind == "list":
                found.append(listing({name: tool.description for name, tool in tools.items()}))
            else:
                slip = wrong_call(step, schemas) if step.kind == "call" else None
                found.append(StepResult(faults=[slip] if slip else []))
        return found

    def starters(self) -> Iterator[Table]:
        yield {"list": "tools"}


def _faults(evidence: SdkEvidence, done: ToolResult) -> Iterator[PluginFault]:
    cause = diagnose(done, find_shipment(evidence.copy), evidence.config)
    if cause and cause.status == "blocked":
        raise Blocked(f"The tool {cause.message}", cause.fix)
    if done.fault or done.exceeded or (done.exit and has_trace(done.stderr)):
        said = (
            f"it passes its `{done.exceeded}`" if done.exceeded else done.message or last_words(done.stderr)
        )
        yield PluginFault(f"The call fails: {excerpt(said, 300)}")
