"""Telling a tool's name, and the names of its arguments, from the prose around them."""

import re
from collections.abc import Collection, Iterator

from hookproof.common.words import closest
from hookproof_contracts.cortex.tools.catalogue import EVERY_TOOL
from hookproof_contracts.cortex.tools.passages import Block

# A host puts its own prefix first. A path, a file name, a variable or a wildcard is no tool.
_NAME = re.compile(
    r"(?<![\w./$@-])(?P<prefix>mcp__[\w-]+?__|cortex[_.](?=cortex_))?(?P<tool>cortex_[a-z](?:\w*[^\W_])?)"
    r"(?![^\W_]|_[\w*<{]|[=-]\S|\.\w|/(?!cortex_))|(?<=[a-z]/)(?P<next>cortex_\w+)\b(?![./]\w)"
)
_THINGS = (
    r"(?:folder|directory|package|module|table|database|variable|file|project|repo\w*|branch|user|key)s?"
)
_OTHER_NAMES = r"(?:[`*]*\w*cortex_\w+[`*]*(?:,|,? or|,? and)\s+){0,5}[`*]*"
_IS_A_THING = re.compile(rf"\b{_THINGS}(?: is| named| called|:)?\s+[`\"'*]*$", re.IGNORECASE)
_IS_CALLED = re.compile(
    r"\b(?:call\w*|use|using|run\w*|invok\w+|load\w*|try|with|via|through)\b:?\s+(?:the\s+)?$"
    r"|^\W*(?:\d+\W+)?$|[`*]$",
    re.IGNORECASE,
)
_DENIED_BEFORE = re.compile(
    r"(?:\bno|\bnot|n't|\bnever|\binstead of|\bformerly|\breplaces)\s+"
    rf"(?:(?:call|use|invoke|longer|such|an?|the|old|tools?|named|called)\s+)*{_OTHER_NAMES}$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"[`*]*(?:(?:,|,? and|,? or)\s+[`*]*\w*cortex_\w+[`*]*)*\s+(?:tools? )?"
    r"(?:do(?:es)? not exist|no longer exists?|"
    r"(?:is|are|was|were|ha(?:s|ve) been) (?:removed|renamed|replaced|gone|not (?:a tool|tools)))"
)

_LONGEST_CALL = 1000
_KEY = r"[a-z][a-zA-Z0-9_]*"
_CALL = re.compile(r"[`*]*(?P<gap>\s*(?::|with(?: \w+)?:?)?\s*)`?(?=[({])")
_ARGUMENT = r"(?:argument|parameter|param|arg)s?"
_ONE = rf"(?:(?:an?|the|its|their|optional)\s+)*(?:`{_KEY}`|\*\*{_KEY}\*\*|\b[a-z]+(?:_[a-z]+)+\b)"
_SEVERAL = rf"{_ONE}(?:(?:,|,?\s+and|,?\s+or)\s+{_ONE}){{0,12}}"
_PASSED = re.compile(
    rf"\b(?:(?P<said>{_ARGUMENT}):?|with|pass(?:ing)?|giv(?:e|ing)|takes?|accepts?|needs?|requires?|set(?:ting)?|as"
    rf"|provid(?:e|ing)|supply(?:ing)?|using)\s+(?:it\s+)?(?P<names>{_SEVERAL})(?!\s+as\b)"
    rf"|(?P<called>{_SEVERAL})\s+{_ARGUMENT}\b",
    re.IGNORECASE,
)
_ASSIGNED = re.compile(rf"(?<![\w$?&/-])({_KEY})=(?!=)\S|`({_KEY}): [^`]+`")
_NO_LONGER_ARGUMENTS = re.compile(
    r"\b(?:returns?|gives|answers|replies|results?|responses?|outputs?|such as|for example|e\.g|then)\b"
)


def tools_in(sentence: str) -> Iterator[tuple[str, int, int]]:
    """Each name that is offered as a tool, with no prefix, and where it starts and ends."""
    matches = list(_NAME.finditer(sentence))
    is_about_tools = re.search(r"\btools?\b", sentence, re.IGNORECASE) or any(
        match["tool"] in EVERY_TOOL for match in matches
    )
    for match in matches:
        name = match["tool"] or match["next"]
        before, after = sentence[max(0, match.start() - 300) : match.start()], sentence[match.end() :][:300]
        if _DENIED_BEFORE.search(before) or _DENIED_AFTER.match(after):
            continue
        if match["next"] and not re.search(r"cortex_\w+/$", before):
            continue
        is_plain = name in EVERY_TOOL or match["prefix"] or after.startswith("(")
        is_a_thing = _IS_A_THING.search(before) or re.match(rf"[`\"'*]*\s+{_THINGS}\b", after)
        is_likely = is_about_tools or _IS_CALLED.search(before) or closest(name, EVERY_TOOL, cutoff=0.85)
        if is_plain or (is_likely and not is_a_thing):
            yield name, match.start(), match.end()


def call_after(rest: str, known: Collection[str]) -> tuple[list[str], int]:
    """The arguments of `(a, b=1)` or `{"a": 1}` at the start of `rest`, and where that ends."""
    if not (opening := _CALL.match(rest)):
        return [], 0
    pieces, depth = [""], 0
    for token in re.finditer(
        r'"(?:\\.|[^"\\])*"|(?<!\w)\'[^\']*\'|.', rest[opening.end() :][:_LONGEST_CALL], re.DOTALL
    ):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0:
            break
        is_outer = depth == 1 or (depth == 2 and re.match(r"\(\s*\{", token.string))
        if is_outer and token[0] in ",({}":
            pieces.append("")
        else:
            pieces[-1] += token[0]
    else:
        return [], 0
    piece = rf"\s*\[?(?:[\"'`]?({_KEY})[\"'`]?\??\s*[=:].*|`?({_KEY})`?[?*\]]?\s*)"
    names = [found[1] or found[2] for each in pieces if (found := re.fullmatch(piece, each, re.DOTALL))]
    # After a space, brackets may hold a mere remark.
    is_remark = opening["gap"] and token.string[0] == "(" and not _are_arguments(names, known)
    is_remark = is_remark or (opening["gap"] and len(names) < len([each for each in pieces if each.strip()]))
    return ([], 0) if is_remark else (names, opening.end() + token.end())


def _are_arguments(names: list[str], known: Collection[str]) -> bool:
    return any(name in known or "_" in name for name in names)


def passed_in(sentence: str, known: Collection[str]) -> Iterator[str]:
    """What prose says to pass. A lone plain word may be a value, so it counts only if it is in `known`."""
    sentence = _NO_LONGER_ARGUMENTS.split(re.sub(r'"[^"]*"', '""', sentence))[0]
    for assigned in _ASSIGNED.finditer(sentence):
        yield assigned[1] or assigned[2]
    for passed in _PASSED.finditer(sentence):
        marked = re.findall(r"[`*](\w+)[`*]|\b([a-z]+(?:_[a-z]+)+)\b", passed["names"] or passed["called"])
        names = [name for pair in marked if (name := "".join(pair))[0].islower()]
        if passed["said"] or passed["called"] or _are_arguments(names, known):
            yield from names


def listed_under(intro: Block, items: list[Block], own: Collection[str]) -> Iterator[tuple[str, Block]]:
    """The arguments in a list with one for each item, such as "- `title`: ..."."""
    first = rf"\S+\s+(?:[`*]+({_KEY}):?[`*]+|({_KEY})(?::|\s+[(\u2013\u2014-]))"
    named = [(found[1] or found[2], item) for item in items if (found := re.match(first, item.text))]
    is_announced = re.search(rf"\b{_ARGUMENT}\b", intro.text, re.IGNORECASE)
    if (is_announced or any(name in own for name, _ in named)) and not _NO_LONGER_ARGUMENTS.search(
        intro.text
    ):
        yield from named


def in_column(row: Block) -> Iterator[str]:
    """The names in a table row's column of arguments."""
    header = row.parent.text if row.kind == "row" and row.parent and row.parent.kind == "row" else ""
    for title, cell in zip(header.split("|"), row.text.split("|"), strict=False):
        if re.search(rf"\b{_ARGUMENT}\b", title, re.IGNORECASE):
            for piece in re.sub(r"\([^()]*\)", "", cell).split(","):
                if (name := re.fullmatch(rf"[\s`*]*({_KEY})[\s`*?]*(?:[=:].*)?", piece)) and name[
                    1
                ] != "none":
                    yield name[1]
