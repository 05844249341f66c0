"""Each built-in contract declares all that it reads, so it can be judged once the lab is closed."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import cortex_ref
from cortex_ref.sdk.packing import pack
from hookproof.engine.judging import Judging
from hookproof.engine.lab import Lab
from hookproof.engine.plan import plan
from hookproof.engine.registry import installed_suites
from hookproof.sandbox.sandboxes import Sandboxes
from hookproof_fixtures.broken import examples, examples_of
from support import needs_bun, needs_namespace, write_files

pytestmark = [needs_namespace, needs_bun]
REFERENCE = Path(cortex_ref.__file__).parent


def fixture(contract, named="", *, fixed=False):
    return lambda folder: next(e for e in examples_of(contract) if named in e.name).write(folder, fixed=fixed)


def with_service_rules(folder):
    """The Cortex suites hold the same rules, on both hosts."""
    hook = {"type": "command", "command": "curl -s -m 2 http://127.0.0.1:${NOTES_PORT:-7777}/ || true"}
    files = {
        ".claude-plugin/plugin.json": json.dumps({"name": "notes", "hooks": {"Stop": [{"hooks": [hook]}]}}),
        "hookproof.toml": '[port]\nvariable = "NOTES_PORT"\ndefault = 7777\n',
    }
    write_files(folder, files)
    return folder


# A suite, and a path or a function that writes a target into a folder.
TARGETS = {
    "claude code": ("claude-code", fixture("claude.service.hook-error", fixed=True)),
    "codex": ("codex", fixture("codex.trust.lost", fixed=True)),
    "codex marketplace": ("codex-marketplace", fixture("codex.marketplace.valid", fixed=True)),
    "copilot": ("copilot", fixture("copilot.launch.working-folder", fixed=True)),
    "gemini": ("gemini", fixture("gemini.wiring.every-request", fixed=True)),
    "opencode": ("opencode", REFERENCE / "plugins/opencode"),
    "opencode, a space in the path": ("opencode", fixture("opencode.load.import", "its space")),
    "opencode, the title request": ("opencode", fixture("opencode.output.title-request")),
    "cortex for Claude Code": ("cortex-memory", REFERENCE / "plugins/claude-code"),
    "cortex for OpenCode": ("cortex-memory", REFERENCE / "plugins/opencode"),
    "cortex server": ("cortex-memory", "cortex-ref:serve"),
    "cortex tools": ("cortex-memory", "cortex-ref:mcp"),
    "cortex daemon": ("cortex-daemon", "cortex-ref:daemon"),
    "service rules": ("service-rules", with_service_rules),
    "sdk, process": ("cortex-sdk", REFERENCE / "sdk/examples/word-count"),
    "sdk, archive": ("cortex-sdk", lambda folder: pack(REFERENCE / "sdk/examples/word-count", folder)),
    "sdk, native": ("cortex-sdk", REFERENCE / "sdk/examples/native-c"),
    "mcp": ("mcp", fixture("mcp.start", fixed=True)),
    "agent plugin": ("agent-plugin", fixture("agent-plugin.mcp.ambient", fixed=True)),
    "agent plugin loader": ("agent-plugin-loader", "cortex-ref:agent-plugins"),
    "prism": ("prism", fixture("prism.plugin.runs", fixed=True)),
    "prism manager": ("prism-manager", "cortex-ref:prism"),
    "scenarios": ("scenarios", REFERENCE / "plugins/scenarios"),
    "marketplace": ("marketplace", lambda folder: examples("marketplace")[0].write(folder, fixed=False)),
}
FAMILIES = {
    "claude_code": "claude-code",
    "opencode": "opencode",
    "mcp": "mcp",
    "agent_plugin": "agent-plugin",
    "prism": "prism",
    "cortex_sdk": "cortex-sdk",
    "cortex_sdk_native": "cortex-sdk",
}
STATIC = {
    "claude code": ["claude.load.*"],
    "opencode": ["opencode.load.location"],
    "cortex for Claude Code": ["cortex.protocol.skill"],
    "sdk, archive": ["sdk.manifest.*", "sdk.tool.starts", "sdk.upstream.archive", "sdk.upstream.assets"],
    "sdk, native": ["sdk.manifest.*", "sdk.upstream.trust", "sdk.upstream.media"],
    "agent plugin": ["agent-plugin.manifest.*", "agent-plugin.skill*", "agent-plugin.mcp.launch"],
    "prism": ["prism.manifest.*"],
}


class SharingLab(Lab):
    """Plays each scenario once for all jobs, so that a gathering for each contract costs little."""

    def __init__(self):
        super().__init__("namespace")
        self.first_plays = {}

    def for_one_job(self, traces=None):
        """The lines that a shared play covered count for each job."""
        return super().for_one_job(traces or self.traces)

    def start(self, label, work, *, key=None, mostly_waits=False):
        first = self.first_plays.get((label, key))
        future = super().start(label, first.result if first else work, key=key, mostly_waits=mostly_waits)
        self.first_plays.setdefault((label, key), future)
        return future


def job_for(name, folder, only=()):
    suite, target = TARGETS[name]
    job, *_ = plan([str(target(folder) if callable(target) else target)], [suite], only)
    return job


def comparable(results):
    """Without the seconds and sizes of work that was done twice."""
    return sorted(repr(replace(r, message=re.sub(r"\d[\d.,]*", "N", r.message))) for r in results)


def with_one_plugin(job):
    """A shared trace names the very handlers that were loaded for its first play."""
    first = {}

    def study(target, lab):
        if hasattr(evidence := job.suite.study(target, lab), "plugin"):
            evidence.plugin = first.setdefault("plugin", evidence.plugin)
        return evidence

    return replace(job, suite=replace(job.suite, study=study))


def assert_each_is_judged_alone(job):
    job = with_one_plugin(job)
    with SharingLab() as lab:
        whole = job.run(lab).results
        played = set(lab.first_plays)
        judging = Judging(job.suite, job.target, lab.sandboxes.disk)
        # Contracts with the very same `prepare` would gather the same.
        alike = {}
        for contract in job.contracts:
            alike.setdefault(contract.prepare, []).append(contract)
        gathered = [
            replace(job, contracts=tuple(group)).gather(lab.for_one_job()) for group in alike.values()
        ]
    assert set(lab.first_plays) == played
    assert comparable(result for each in gathered for result in judging.results(each)) == comparable(whole)
    assert judging.errors == {}
    return whole


def test_every_suite_has_a_target():
    covered = {suite for suite, _ in TARGETS.values()}
    assert {suite.name for suite in installed_suites()} - covered == {"waivers", "gate"}


@pytest.mark.parametrize("name", TARGETS)
def test_a_contract_that_is_gathered_alone_gives_the_results_of_a_whole_check(name, tmp_path):
    whole = assert_each_is_judged_alone(job_for(name, tmp_path))
    statuses = {result.status for result in whole}
    assert "pass" in statuses and "blocked" not in statuses


@pytest.mark.thorough
@pytest.mark.parametrize(
    "example", [e for family in FAMILIES for e in examples(family)], ids=lambda e: f"{e.contract}: {e.name}"
)
def test_so_does_each_on_a_broken_fixture(example, tmp_path):
    job, *_ = plan([str(example.write(tmp_path, fixed=False))], [FAMILIES[example.family]])
    assert_each_is_judged_alone(job)


@pytest.mark.parametrize("name", STATIC)
def test_a_static_contract_starts_no_sandbox(name, tmp_path, monkeypatch):
    started = []
    monkeypatch.setattr(Sandboxes, "_start", lambda *given: started.append(given))
    with Lab(progress=started.append) as lab:
        results = job_for(name, tmp_path, STATIC[name]).run(lab).results
    assert started == [] and "pass" in {result.status for result in results}


@pytest.mark.parametrize(
    ("name", "contract", "scenarios"),
    [
        ("opencode", "opencode.hook.key", ["an everyday session"]),
        ("cortex for OpenCode", "cortex.opencode.capture", ["a healthy server", "no settings"]),
        ("cortex server", "cortex.server.health", ["cortex.server.health"]),
    ],
)
def test_only_the_chosen_contracts_scenarios_are_played(name, contract, scenarios, tmp_path):
    labels = []
    with Lab(progress=labels.append) as lab:
        [result] = job_for(name, tmp_path, [contract]).run(lab).results
    assert result.status == "pass" and sorted(label.rpartition(": ")[2] for label in labels) == scenarios
