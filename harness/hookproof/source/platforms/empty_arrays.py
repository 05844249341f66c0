"""Arrays that may be empty where they are expanded, which ends a bash before 4.4 under `set -u`."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from hookproof.source.platforms.table import Gap
from hookproof.source.shell import stops_on_unset
from hookproof.source.syntax import Script, ancestors, contains, field, text

EMPTY_ARRAY = Gap(
    "bash is 3.2, where `set -u` ends the script if this array is empty",
    'write ${list[@]+"${list[@]}"}, or test its length first',
    "tried on a build of Apple's bash 3.2.57",
    is_bash=True,
)
_BRANCHES = ("if_statement", "elif_clause", "else_clause", "case_item", "do_group", "list")


def empty_expansions(script: Script, scripts: Sequence[Script]) -> Iterator[Node]:
    if "=()" not in script.text or not stops_on_unset(script, scripts):
        return
    for node in script.nodes("expansion"):
        if not (whole := re.fullmatch(r"\$\{(\w+)\[[@*]\]\}", text(node).strip())):
            continue
        name = whole[1]
        given = [n for n in script.nodes("variable_assignment") if field(n, "name").partition("[")[0] == name]
        fills = [n for n in given if field(n, "value") != "()"]
        is_tested = re.search(rf"\$\{{#{name}\[|\$\{{{name}(\[.\])?:?[-+]|-[nz] \"\$\{{{name}\b", script.code)
        if (
            fills
            and fills != given
            and not is_tested
            and not any(_comes_first(script, f, node) for f in fills)
        ):
            yield node


def _comes_first(script: Script, fill: Node, use: Node) -> bool:
    """Whether the array has surely, or by the look of it, been filled when `use` is reached."""
    branch = next((outer for outer in ancestors(fill) if outer.type in _BRANCHES), None)
    if not branch or contains(branch, use) or branch.type == "else_clause" or text(branch).startswith("*)"):
        return True
    if branch.type == "do_group" and branch.parent and branch.parent.type == "for_statement":
        return not any(re.search(r"[$*]", text(n)) for n in branch.parent.children_by_field_name("value"))
    # A flag or a counter that is set along with it, and tested later.
    flags = re.findall(r"(\w+)(?:=(?:true|false|[01]\b|\$\(\()|\+\+)", text(branch))
    between = "\n".join(script.lines[branch.end_point[0] + 1 : use.start_point[0] + 1])
    return any(re.search(rf"(if|\[|\(\() .*\b{flag}\b", between) for flag in flags)
