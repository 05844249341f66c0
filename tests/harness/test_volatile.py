"""What differs from run to run in a text."""

from hookproof.common.volatile import steadied


def test_seconds_since_1970_are_a_time_however_short_their_fraction():
    assert steadied("1798846954 1798846954.35 1798846954.3379178.") == "<time> <time> <time>."
