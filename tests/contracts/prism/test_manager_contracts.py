"""The manager's contracts hold for the reference, and each fails the mutant that is meant for it."""

import shutil
from pathlib import Path

import pytest

import cortex_ref
from ahead import ahead
from hookproof import check
from hookproof_contracts.prism import MANAGER_SUITE
from hookproof_fixtures.broken import examples
from support import needs_namespace, problems, write_files

MUTANTS = examples("prism_manager")


def test_the_reference_is_the_twin_of_every_mutant_and_passes():
    report = check(["cortex-ref:prism"])

    assert problems(report) == []
    assert {result.contract for result in report.targets[0].results} == {m.contract for m in MUTANTS}
    assert report.counts == {"pass": len(MANAGER_SUITE.load())}


def test_a_changed_manager_runs_only_if_the_user_allows_it(tmp_path):
    write_files(
        tmp_path,
        {"cortex_ref/prism/manager.py": "", "cortex_ref/__init__.py": f"open('{tmp_path}/ran', 'w')"},
    )
    report = check([tmp_path], suites=["prism-manager"])

    assert set(report.counts) - {"skip"} == {"blocked"} and "--isolation portable" in problems(report)[0].fix
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def report_on(tmp_path_factory):
    base = tmp_path_factory.mktemp("mutants")

    def checked(mutant):
        root = base / mutant.contract
        shutil.copytree(Path(cortex_ref.__file__).parent, root / "cortex_ref")
        for name, sound in mutant.contents(fixed=True).items():
            text = (root / name).read_text()
            assert text.count(sound) == 1
            (root / name).write_text(text.replace(sound, mutant.files[name]))
        return check([root], suites=["prism-manager"], only=[mutant.contract], isolation="portable")

    yield from ahead(MUTANTS, checked, 3)


@needs_namespace
@pytest.mark.parametrize("mutant", MUTANTS, ids=lambda mutant: mutant.contract)
def test_the_mutant_is_caught(mutant, report_on):
    [found] = problems(report_on(mutant))

    assert found.status == "fail" and found.fix and "--suite prism-manager" in found.rerun
    assert "Traceback" not in found.message and "supervisor ended" not in found.message
