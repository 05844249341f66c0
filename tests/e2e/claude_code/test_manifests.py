"""The loader's verdict is the real host's, and its validator's."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from e2e.claude_code.random_manifests import files_of, plugins
from harness.hosts.claude_code.component_cases import CASES, MODULE, OPTION, case_files, manifest, with_module
from hookproof import check
from hookproof.engine.lab import HOSTS
from hookproof.hosts.claude_code.discover import SURFACE
from hookproof.hosts.claude_code.experiments.probe_plugin import ProbePlugin
from hookproof.hosts.claude_code.facts import FACTS
from hookproof.hosts.claude_code.loading import load
from hookproof.hosts.claude_code.loading.module_events import module_events
from hookproof.hosts.claude_code.marketplace import MARKETPLACE
from hookproof.hosts.claude_code.real.load_report import load_report
from hookproof.hosts.command_hooks.scenario import HookScenario
from hookproof.model.results import Target
from hookproof.sandbox.bubblewrap import bubblewrap
from hookproof_contracts.mcp.causes import declared_url_problem
from support import unsound, write_files

pytestmark = pytest.mark.real_host
GENERATED = plugins(seed=1, mixed=300)
_AT_ONCE = 400


def compared(lab, count, files_for):
    """For each plugin, the loader's result, the host's verdict and its errors, from one start of the host."""
    host = ProbePlugin(lab).host({}, {})
    with host.session(HookScenario("loading", [])) as session:
        home = session.driver.setting.places.home
        roots = [write_files(home / "all" / f"p{n}x", files_for(n, f"p{n}x")) for n in range(count)]
        ours = [load(Target(root.name, root, SURFACE)) for root in roots]
        report = load_report(session, "--strict-mcp-config", *(f"--plugin-dir={root}" for root in roots))
        rejected = validated(host.program, home, roots)
    loaded = {plugin["path"] for plugin in report.init["plugins"]}
    for n, (root, plugin) in enumerate(zip(roots, ours, strict=True)):
        own = [error for error in report.errors if error.plugin in (root.name, f"inline[{n + 2}]")]
        # Whether another plugin is installed, or this one enabled, is up to the user.
        errors = [error.message for error in own if error.kind != "dependency-unsatisfied"]
        is_accepted = str(root) in loaded or len(errors) < len(own)
        rejection = rejected.get(n, "")
        errors += [rejection] * ("loader skips a missing" in rejection)
        verdict = "refused" if errors and not is_accepted else "faulty" if errors else "sound"
        yield plugin, verdict, errors, rejection


def validated(program, home, roots):
    """The validator's errors by plugin. It takes them all at once from a marketplace."""
    entries = [{"name": root.name, "source": f"./{root.name}"} for root in roots]
    listing = {"name": "all", "owner": {"name": "A"}, "plugins": entries}
    write_files(home / "all", {MARKETPLACE: json.dumps(listing)})
    argv = [*bubblewrap(home, [program]), program, "plugin", "validate", "--json", home / "all"]
    with (home / "report.json").open("w") as output:
        subprocess.run(argv, env={"HOME": str(home)}, stdout=output, stdin=subprocess.DEVNULL)
    errors = json.loads(Path(output.name).read_text())["manifest"]["errors"]
    return {int(re.match(r"plugins\[(\d+)", error["path"])[1]): error["message"] for error in errors}


def agrees(plugin, verdict, rejection):
    """What only the validator rejects must warn. A server's URL is for the MCP suite to judge."""
    urls = (server.spec["url"] for server in plugin.mcp_servers if "url" in server.spec)
    is_noticed = plugin.problems or any(map(declared_url_problem, urls))
    return verdict_of(plugin) == verdict and (is_noticed or not rejection)


def verdict_of(plugin):
    is_faulty = any(not problem.harmless for problem in plugin.problems)
    return "refused" if not plugin.loads else "faulty" if is_faulty else "sound"


@pytest.mark.parametrize("part", range(parts := -(-len(GENERATED) // _AT_ONCE)))
def test_generated_manifests_get_the_hosts_verdict(part, lab):
    batch = GENERATED[part::parts]
    results = list(compared(lab, len(batch), lambda n, name: files_of(batch[n], name)))

    disagreements = [
        (json.dumps(documents), verdict, errors, rejection, [problem.message for problem in plugin.problems])
        for documents, (plugin, verdict, errors, rejection) in zip(batch, results, strict=True)
        if not agrees(plugin, verdict, rejection)
    ]
    assert disagreements == []
    assert {verdict for _, verdict, _, _ in results} == {"sound", "faulty", "refused"}
    assert any(rejection for *_, rejection in results)


def test_the_host_gives_each_case_its_stated_verdict(lab):
    cases = [(name, files, verdict) for verdict, some in CASES.items() for name, files in some.items()]
    results = compared(lab, len(cases), lambda n, name: case_files(cases[n][1], name))

    seen = {name: verdict for (name, _, _), (_, verdict, _, _) in zip(cases, results, strict=True)}
    assert seen == {name: verdict for name, _, verdict in cases}


def test_the_host_has_every_event_that_a_module_may_name(lab):
    streaming = ("turn.step", "process.spawn")
    calls = (
        f"on('{event}', {{to: 'collector'}}, ($, e, next) => next(e))"
        if event.startswith("telemetry")
        else f"on('{event}', async function* ($, e, next) {{ return yield* next(e) }})"
        if event in streaming
        else f"on('{event}', ($, e, next) => next(e))"
        for event in module_events(FACTS)
    )
    files = with_module("export function register(on) {\n" + "\n".join(calls) + "\n}")
    [(plugin, verdict, errors, _)] = compared(lab, 1, lambda _, name: case_files(files, name))

    assert (verdict, errors, plugin.problems) == ("sound", [], [])


@pytest.mark.parametrize(
    ("files", "contract", "said"),
    [
        (with_module("export function register() { throw new Error('boom') }"), "claude.load.hooks", "boom"),
        (manifest(defaultEnabled="yes"), "claude.load.manifest", "defaultEnabled"),
    ],
)
def test_a_real_check_reports_what_only_the_host_sees(files, contract, said, tmp_path, monkeypatch):
    # As if the host had a rule that is newer than the schema.
    monkeypatch.setattr("hookproof.hosts.claude_code.loading.manifest.manifest_violations", lambda *_: [])
    root = write_files(tmp_path, case_files(files))
    [simulated], [real] = (check([root], only=[contract], host=h).targets[0].results for h in HOSTS)

    assert (simulated.status, real.status) == ("pass", "fail")
    assert said in real.message and real.file in files


def test_a_real_check_passes_a_sound_module_that_is_off_and_has_dependencies(tmp_path):
    options = {"token": {**OPTION, "required": True}}
    files = with_module(MODULE) | manifest(defaultEnabled=False, dependencies=["other"], userConfig=options)
    report = check([write_files(tmp_path / "sound", case_files(files))], host="real")
    files["hooks/m.js"] += "throw new Error('boom')"
    broken = check([write_files(tmp_path / "broken", case_files(files))], host="real")

    assert [result.contract for result in unsound(report.targets[0].results)] == ["gate.untested"]
    assert broken.counts["fail"] == 1
