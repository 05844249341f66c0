"""What differs between two runs by itself is no difference."""

from pathlib import Path
from types import SimpleNamespace

from hookproof_contracts.command_hooks.gathering.observations import words_of


def test_a_time_is_one_word_however_short_its_fraction():
    run = SimpleNamespace(places=SimpleNamespace(world=Path("/scratch/1")))
    assert words_of(run, "at 1798846954.35") == words_of(run, "at 1798846955.3379178")
