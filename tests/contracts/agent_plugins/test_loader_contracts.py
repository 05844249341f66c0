"""The loader's contracts hold for the reference, and each fails the mutant that is meant for it."""

import shlex
import shutil
from pathlib import Path

import pytest

import cortex_ref
from hookproof import UsageError, check
from hookproof_contracts.agent_plugins import LOADER_SUITE
from hookproof_contracts.agent_plugins.loader import evidence
from hookproof_fixtures.broken import examples
from support import ISOLATIONS, problems

MUTANTS = examples("agent_plugin_loader")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def adapter(*argv):
    return f"adapter:{shlex.join(map(str, argv))}"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A copy of the reference, which the mutants change in turn."""
    folder = tmp_path_factory.mktemp("mutant")
    shutil.copytree(Path(cortex_ref.__file__).parent, folder / "cortex_ref")
    (folder / "adapt").write_text(
        f'PYTHONPATH="${{0%/*}}" exec {shlex.join(evidence.REFERENCE_ADAPTER)} "$1"\n'
    )
    return folder


def test_the_reference_is_the_twin_of_every_mutant_and_passes():
    report = check(["cortex-ref:agent-plugins"])

    assert problems(report) == [] and report.counts == {"pass": len(LOADER_SUITE.load())}
    assert {result.contract for result in report.targets[0].results} == {m.contract for m in MUTANTS}


@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.contract)
def test_the_mutant_is_caught(mutant, sources):
    [(name, sound)] = mutant.contents(fixed=True).items()
    text = (sources / name).read_text()
    assert text.count(sound) == 1
    (sources / name).write_text(text.replace(sound, mutant.files[name]))
    try:
        found = problems(check([adapter("sh", sources / "adapt")], only=[mutant.contract]))
    finally:
        (sources / name).write_text(text)

    assert found[0].status == "fail" and found[0].fix and "adapter:" in found[0].rerun


def test_a_loader_may_support_skills_alone():
    report = check([adapter("sh", "-c", """echo '{"rejected": null, "loaded": {"skills": ["sound"]}}'""")])

    by_id = {result.contract: result.status for result in report.targets[0].results}
    assert (by_id["agent-loader.baseline"], by_id["agent-loader.mcp.entries"]) == ("pass", "skip")
    assert by_id["agent-loader.manifest.rejects"] == "fail"


@pytest.mark.parametrize(
    ("script", "words"), [("exit 3", "exited 3"), ("sleep 60", "had not ended"), ("echo []", "no report")]
)
def test_an_adapter_that_gives_no_report_fails_once(script, words, monkeypatch):
    monkeypatch.setattr(evidence, "TIME_LIMIT", 0.2 if "sleep" in script else 20)

    [found] = problems(check([adapter("sh", "-c", script)]))

    assert found.contract == "agent-loader.baseline" and words in found.message


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_an_adapter_runs_in_a_copy_without_the_users_variables(isolation, tmp_path, monkeypatch):
    script = """test -z "$TOKEN" && : > adapt.sh.log &&
        echo '{"rejected": null, "loaded": {"skills": ["sound"]}}'"""
    (tmp_path / "adapt.sh").write_text(script)
    monkeypatch.setenv("TOKEN", "secret")

    report = check([adapter("sh", "adapt.sh")], only=["agent-loader.baseline"], isolation=isolation)
    assert report.counts == {"pass": 1} and not (tmp_path / "adapt.sh.log").exists()


def test_an_adapter_that_is_missing_is_blocked_and_none_is_bad_usage():
    assert check(["adapter:no-such-adapter"]).verdict == "blocked"
    with pytest.raises(UsageError, match="needs a command"):
        check(["adapter:"])
