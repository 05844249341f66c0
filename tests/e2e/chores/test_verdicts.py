"""`nox -s verdicts`. Today's code, with or without an edit, stands in for the other revision."""

import sys
from pathlib import Path

import pytest
from chores.verdicts.__main__ import main
from chores.verdicts.compare import Row, differences

from support import write_files

FIXTURES = "--fixtures=marketplace.file.valid"
ROW = Row("a.b", "fail", "hook.sh", 2, "It ran for 1.5 s and exited 1.", "Mend it.", "hookproof check")


@pytest.mark.parametrize(
    ("after", "lines"),
    [
        ([ROW._replace(message="It ran for 900 ms and exited 1.")], 0),
        ([ROW._replace(message="It ran for 1.5 s and exited 2.")], 2),
        *(([ROW._replace(**{field: "other"})], 2) for field in Row._fields),
        ([ROW, ROW], 1),
        ([], 1),
    ],
)
def test_everything_counts_but_a_duration(after, lines):
    assert len(differences([ROW], after)) == lines


def test_the_same_code_gives_no_difference(monkeypatch, capsys):
    monkeypatch.setattr("chores.verdicts.__main__.python_with", lambda *_: Path(sys.executable))
    assert main(["old", FIXTURES]) == 0
    assert "\n0 of " in capsys.readouterr().out


def test_a_changed_verdict_is_printed_and_fails(monkeypatch, capsys, tmp_path):
    lenient = f"""#!/bin/sh\n'{sys.executable}' "$@" | sed 's/"fail"/"warn"/g'\n"""
    python = write_files(tmp_path, {"python": lenient}) / "python"
    monkeypatch.setattr("chores.verdicts.__main__.python_with", lambda *_: python)

    assert main(["old", FIXTURES]) == 1
    printed = capsys.readouterr().out
    assert "  - warn marketplace.file.valid" in printed and "  + fail marketplace.file.valid" in printed
    assert "(broken)" in printed and "(twin)" not in printed


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["no-such-tag", FIXTURES], "names no commit"), (["HEAD", "--fixtures=nothing"], "matches nothing")],
)
def test_a_mistake_is_named(arguments, said, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert said in capsys.readouterr().err
