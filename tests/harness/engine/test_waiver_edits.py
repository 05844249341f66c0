"""Editing the file of waivers keeps what its author wrote."""

import tomllib

import pytest

from hookproof.engine.waive import Edit, apply
from hookproof.engine.waivers import WAIVERS
from hookproof.engine.waivers.matching import Waiver

HEAD = "# Ours.\nformat = 1\n\n"


def table(name, more=""):
    return f'# About {name}.\n[[waiver]]\ncontract = "{name}"\n# Inside {name}.\nreason = "Known."\n{more}'


def edited(root, text, **changes):
    (root / WAIVERS).write_text(text)
    apply(Edit(root, **changes), "New.")
    return (root / WAIVERS).read_text()


@pytest.mark.parametrize("gone", ["a", "b", "c", "ab", "ac", "bc", "abc"])
def test_a_waiver_takes_only_its_own_comments_with_it(gone, tmp_path):
    below = {name: f"# Below {name}.\n\n" for name in "abc"}
    text = HEAD + "".join(table(name) + below[name] for name in "abc")
    left = HEAD + "".join(table(name) * (name not in gone) + below[name] for name in "abc")
    removed = [Waiver(name, "", number="abc".index(name)) for name in gone]
    assert edited(tmp_path, text, removed=removed) == left.removesuffix("\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("message = '''\nOld,\nlong.''' # Why.\n", 'message = "New." # Why.\n'),
        ("", 'message = "New."\n'),
        ("message = 'Old.'\ncode = 'x' # Why.\n", 'message = "New."\n# Why.\n'),
    ],
    ids=["several lines", "a new key", "a key that goes"],
)
def test_renewing_leaves_each_comment_with_its_waiver(before, after, tmp_path):
    rest = "\n" + table("b")
    renewed = {0: Waiver("a", "", message="New.")}
    assert (
        edited(tmp_path, HEAD + table("a", before) + rest, renewed=renewed) == HEAD + table("a", after) + rest
    )


@pytest.mark.parametrize("text", ["", "# No line end", "format = 1\nwaiver = []"])
def test_any_text_can_be_added_to_a_file_without_waivers(text, tmp_path):
    codes = ['say "a" \\', "it's \"b\" '''", "".join(map(chr, range(256)))]
    written = tomllib.loads(edited(tmp_path, text, added=[Waiver("a", "", code=code) for code in codes]))
    assert written == {"format": 1, "waiver": [{"contract": "a", "code": c, "reason": "New."} for c in codes]}
