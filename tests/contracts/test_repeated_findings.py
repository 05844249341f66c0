"""Which of several findings about one fault is kept."""

from hookproof import Finding
from hookproof_contracts.findings import SAME_FILE_AND_FIX, first_at_each_place
from hookproof_contracts.opencode.evidence import gravest_at_each_line

SKIPPED = Finding("skipped", "hook.sh", 1, "quote it", status="skip")
WARNED = Finding("warned", "hook.sh", 1, "quote it", status="warn")
FAILED, AGAIN = (Finding(message, "hook.sh", 1, "quote it") for message in ("failed", "again"))
OTHER_FIX = Finding("other fix", "hook.sh", 1, "remove it")
OTHER_LINE = Finding("other line", "hook.sh", 2, "quote it")


def test_the_first_failure_takes_the_place_of_a_warning():
    found = [WARNED, OTHER_LINE, FAILED, AGAIN, OTHER_FIX]
    assert list(first_at_each_place(found)) == [FAILED, OTHER_LINE, OTHER_FIX]


def test_a_script_can_count_as_one_place():
    found = [FAILED, OTHER_LINE, OTHER_FIX]
    assert list(first_at_each_place(found, SAME_FILE_AND_FIX)) == [FAILED, OTHER_FIX]


def test_opencode_keeps_the_gravest_of_a_line_and_lists_failures_first():
    assert list(gravest_at_each_line([SKIPPED, WARNED, OTHER_LINE])) == [OTHER_LINE, WARNED]
    assert list(gravest_at_each_line([FAILED, OTHER_FIX])) == [FAILED]
