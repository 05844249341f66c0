"""The host-neutral parts of the experiments on state."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from hookproof_contracts.stored_state.files import StateFiles, Stored
from hookproof_contracts.stored_state.lost_update import lost_update


@pytest.mark.parametrize(
    ("start", "other", "in_turn", "alone", "lost"),
    [
        ("calls: 2", "calls: 3", "calls: 4", "calls: 3", "number 1 in `calls: N` is 3, and not 4"),
        ("{}", '{"b": "x"}', '{"b": "x", "a": "y"}', '{"a": "y"}', "the number of entries is 1, and not 2"),
        (
            '{"a": 0, "b": 0}',
            '{"a": 0, "b": 7}',
            '{"a": 1, "b": 7}',
            '{"a": 1, "b": 0}',
            "`b` is 0, and not 7",
        ),
        ('{"last": "s"}', '{"last": "b"}', '{"last": "a"}', '{"last": "a"}', None),
        ('{"t": 1800000000}', '{"t": 1800000001}', '{"t": 1800000001}', '{"t": 1800000000}', None),
        ('{"ms": 31}', '{"ms": 35}', '{"ms": 29}', '{"ms": 33}', None),
    ],
)
def test_what_is_lost_when_the_held_run_ends_as_if_alone(start, other, in_turn, alone, lost):
    assert lost_update(start, other, in_turn, alone, overlapped=alone) == lost


def test_state_is_put_back_and_no_link_is_followed(tmp_path):
    home, outside = tmp_path / "home", tmp_path / "outside"
    for folder in (home, outside):
        folder.mkdir()
    with closing(StateFiles(SimpleNamespace(world=tmp_path, is_confined=False), home)) as files:
        (home / "count").write_text("1")
        saved = files.save()
        (home / "count").unlink()
        (home / "count").symlink_to(outside / "made")
        (home / "folder").symlink_to(outside)
        files.put(f"{home}/folder/made", Stored(b"x"))
        files.restore(saved)

    assert [(path.name, path.read_text()) for path in home.iterdir()] == [("count", "1")]
    assert not any(outside.iterdir())
