"""The check on a finding's line can fail."""

import pytest

from contracts.blame import assert_blames
from hookproof import Result
from hookproof_fixtures.broken import Example


@pytest.mark.parametrize(
    ("blames", "right"),
    [("two", {2}), ("{\nthree", {3}), (None, {None})],
)
@pytest.mark.parametrize("line", [None, 1, 2, 3, 4])
def test_only_the_named_line_will_do(blames, right, line, tmp_path):
    (tmp_path / "a").write_text("{\n  two\n{\n  three\n")
    arguments = Example("", "", "", [], blames=blames), tmp_path, [Result("", "fail", "", "a", line)]
    if line in right:
        assert_blames(*arguments)
    else:
        with pytest.raises(AssertionError):
            assert_blames(*arguments)
