"""Authors' scenarios for a cortex-sdk plugin: calls of its tools through the reference host."""

from collections.abc import Iterator
from functools import partial

from hookproof import Blocked, NotExercised, Target
from hookproof.common.words import excerpt
from hookproof.diagnosis.crashes import has_trace, last_words
from hookproof.engine.lab import Lab
from hookproof.model.timeline import Timeline
from hookproof.sandbox.files import find_shipment
from hookproof.scenarios.player import PluginFault, StepResult
from hookproof.scenarios.routes import json_of
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.texts import each_text
from hookproof.scenarios.written import Table, WrittenScenario
from hookproof_contracts.cortex.sdk.evidence import SdkEvidence
from hookproof_contracts.cortex.sdk.gathering.calls import Tool, ToolRun, call
from hookproof_contracts.cortex.sdk.gathering.causes import diagnose
from hookproof_contracts.cortex.sdk.gathering.inputs import ToolInput
from hookproof_contracts.cortex.sdk.gathering.timeline import moment_of
from hookproof_contracts.cortex.sdk.names import HOST, MANIFEST
from hookproof_contracts.mcp.player import listing, staged, unplayed, with_env, wrong_call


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
        found, made = [], list[tuple[Tool, ToolRun]]()
        with evidence.host(copy).in_world(partial(staged, stage=stage)) as host:
            host.start()
            for number, step in enumerate(script.steps):
                stage.enter_step(number)
                if step.kind != "call":
                    described = {name: tool.description for name, tool in tools.items()}
                    found.append(listing(described) if step.kind == "list" else StepResult())
                elif fault := wrong_call(step, {name: tool.input_schema for name, tool in tools.items()}):
                    found.append(StepResult(faults=[fault]))
                else:
                    case = ToolInput(f"step {number + 1}", each_text(step.fields, stage.stand_ins.fill))
                    made.append((tools[step.subject], call(tools[step.subject], case, host)))
                    found.append(_happened(evidence, made[-1][1]))
        lab.timelines.keep(lambda: Timeline(script.id, [moment_of(*pair) for pair in made]))
        return found

    def starters(self) -> Iterator[Table]:
        yield {"list": "tools"}


def _happened(evidence: SdkEvidence, done: ToolRun) -> StepResult:
    cause = diagnose(done, find_shipment(evidence.copy), evidence.config)
    if cause and cause.status == "blocked":
        raise Blocked(f"The tool {cause.message}", cause.fix)
    if done.fault or done.exceeded or (done.exit and has_trace(done.stderr)):
        said = (
            f"it passes its `{done.exceeded}`" if done.exceeded else done.message or last_words(done.stderr)
        )
        return StepResult(("crashes",), True, faults=[PluginFault(f"The call fails: {excerpt(said, 300)}")])
    return StepResult(
        ("fails" if done.is_error else "succeeds",),
        True,
        model=[done.output],
        result=done.output,
        json=json_of(done.output),
        clues=[f'It answered "{excerpt(done.output, 200)}".'] if done.is_error else [],
    )
