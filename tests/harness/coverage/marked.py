"""Sources in which each line that could run ends with `ran` or `missed`, in a comment."""

import re


def marks(source):
    lines = list(enumerate(source.split("\n"), 1))
    return {
        mark: [number for number, line in lines if re.search(rf"(#|//) {mark}$", line)]
        for mark in ("ran", "missed")
    }


def assert_as_marked(coverage, files):
    assert not coverage.unmeasured, coverage.unmeasured
    measured = {file: {"ran": coverage.ran(file), "missed": coverage.missed(file)} for file in coverage.lines}
    assert measured == {file: marks(source) for file, source in files.items()}, measured
