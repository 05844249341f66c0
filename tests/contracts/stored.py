"""Check a fixture on its stored traces where there are some, and otherwise by playing it."""

from chores.stored_traces import check_with, current_traces, is_stored, name_of

from hookproof import check


def report_on(example, root, *, fixed, isolation):
    stored = current_traces().get(name_of(example, fixed=fixed))
    if stored and is_stored(example) and isolation in (None, "namespace"):
        return check_with(stored, example, root)[0]
    return check(
        [root], suites=["mcp"] if example.family == "mcp" else [], isolation=isolation, pedantic=True
    )
