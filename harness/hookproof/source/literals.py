"""The texts that a hook looks for, taken from its own code. Sent back to it, they reach its rare branches."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from tree_sitter import Node

from hookproof.source.patterns import examples
from hookproof.source.shell import commands, flatten
from hookproof.source.syntax import Script, field, string_value, text

_LONGEST = 200
_MATCHING_CALL = re.compile(
    r"(search|match|compile|findall|finditer|startswith|endswith|fnmatch(case)?|find|count"
    r"|test|includes|startsWith|endsWith|indexOf|has|RegExp)$"
)
_COLLECTIONS = ("list", "tuple", "set", "array")
_COMPARISONS = ("comparison_operator", "switch_case", "case_pattern")
_LOOKS_LIKE_REGEX = re.compile(r"\\[sSbdw.(]|\.[*+]|^\^|\$$|\[.+\]|\||\(\?")
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"(\s*:)?')
_JQ_TEST = re.compile(r'(?:test|contains|startswith|endswith)\(\s*"((?:[^"\\]|\\.)+)"|==\s*"([^"\\]+)"')


def sought_texts(scripts: Sequence[Script], ignored: Collection[str]) -> list[str]:
    """In the order of the code. Literals of one line also come joined, for conditions that need them all."""
    by_line: dict[tuple[str, int], list[list[str]]] = defaultdict(list)
    for script in scripts:
        for node, texts in _shell_literals(script) if script.language == "bash" else _literals(script):
            usable = [sought.strip() for sought in texts if _usable(sought.strip(), ignored)]
            if usable:
                by_line[script.file, script.line(node)].append(usable)
    alone = [sought for line in by_line.values() for texts in line for sought in texts]
    joined = [" ".join(texts[0] for texts in line) for line in by_line.values() if 1 < len(line) <= 4]
    everything = [" ".join(dict.fromkeys(alone[:12]))] if len(by_line) > 1 else []
    return list(dict.fromkeys([*everything, *alone, *joined]))


def listed_texts(file: str, data: str, ignored: Collection[str]) -> list[str]:
    """The same for a data file: its string values, or else its lines."""
    if file.endswith(".json"):
        items = [item.replace("\\\\", "\\") for item, colon in _JSON_STRING.findall(data) if not colon]
    else:
        lines = (line.strip() for line in data.splitlines() if not line.lstrip().startswith("#"))
        items = [re.sub(r"^(- +)?([\w-]+ ?[:=] +)?", "", line).strip("\"',") for line in lines]
    return [sought for item in items for sought in map(str.strip, _either(item)) if _usable(sought, ignored)]


def _usable(sought: str, ignored: Collection[str]) -> bool:
    is_fork_bomb = re.search(r"\(\s*\)\s*\{", sought)
    has_words = re.search(r"[^\W\d_]", sought) and "${" not in sought and "$(" not in sought
    return bool(has_words and not is_fork_bomb and 1 < len(sought) <= _LONGEST) and (
        sought.isprintable() and sought not in ignored
    )


def _either(literal: str) -> list[str]:
    return (_LOOKS_LIKE_REGEX.search(literal) and examples(literal)) or [_from_glob(literal)]


def _from_glob(glob: str) -> str:
    filled = re.sub(r"\*+(?=\.\w)|(?<=[./_-])\*+$|^\*+(?=/)|(?<=/)\*+(?=/)", "sample", glob)
    return re.sub(r"\[(\w)[^\]]*\]", r"\1", filled).replace("*", " ")


def _shell_literals(script: Script) -> Iterator[tuple[Node, list[str]]]:
    for item in script.nodes("case_item"):
        for pattern in re.split(r"\s*\|\s*", text(item).partition(")")[0].lstrip("(")):
            yield item, _globs(pattern)
    for comparison in script.nodes("binary_expression"):
        operator = field(comparison, "operator")
        right = (
            text(comparison).removeprefix(field(comparison, "left")).strip().removeprefix(operator).strip()
        )
        if operator == "=~":
            yield comparison, examples(right.strip("'\""))
        elif operator in ("=", "==", "!="):
            yield comparison, _globs(right)
    for command in commands(script):
        arguments = [word for word in command.words[1:] if not re.fullmatch(r"-\w{0,5}|--", word.text)]
        if command.name in ("grep", "egrep", "rg"):
            for word in arguments:
                yield word.node, examples(word.text.replace("\\|", "|")) or [word.text]
        elif command.name == "jq":
            for found in (match for word in arguments for match in _JQ_TEST.finditer(word.text)):
                yield command.node, _either((found[1] or found[2]).replace("\\\\", "\\"))
    for holder in script.nodes("array", "for_statement"):
        for item in (
            holder.named_children if holder.type == "array" else holder.children_by_field_name("value")
        ):
            yield item, _either(flatten(item))
    for assignment in script.nodes("variable_assignment"):
        value = assignment.child_by_field_name("value")
        used_as_pattern = (
            rf"(=~|grep\b[^|\n]*| in|[=!]=)\s*\*?\"?\$\{{?{re.escape(field(assignment, 'name'))}\b"
        )
        if value and value.type != "array" and re.search(used_as_pattern, script.code):
            yield value, _either(flatten(value))


def _globs(pattern: str) -> list[str]:
    return [_from_glob(re.sub(r"""["'\\]""", "", pattern))]


def _literals(script: Script) -> Iterator[tuple[Node, list[str]]]:
    for node in script.nodes("string", "regex_pattern"):
        if node.type == "regex_pattern":
            yield node, examples(text(node))
        elif _is_sought(node):
            literal = string_value(node)
            # `.py` may be a whole name, like `.env`, or only an ending.
            yield (
                node,
                [*_either(literal), *([f"sample{literal}"] if re.fullmatch(r"\.\w+", literal) else [])],
            )


def _is_sought(string: Node) -> bool:
    parent = string.parent
    if parent is None:
        return False
    if parent.type in ("argument_list", "arguments"):
        return bool(parent.parent and _MATCHING_CALL.search(field(parent.parent, "function")))
    if parent.type in _COLLECTIONS:
        holder = parent.parent
        is_argv = holder and holder.type in ("argument_list", "arguments") and holder.parent
        return not is_argv or bool(
            holder and re.search(r"with$|[sS]et$", field(holder.parent or holder, "function"))
        )
    if parent.type == "binary_expression":
        return "=" in field(parent, "operator")
    if parent.type == "pair" and parent.child_by_field_name("key") == string:
        return not re.fullmatch(r"\w+", string_value(string))
    if parent.type in ("assignment", "variable_declarator", "pair"):
        value = string_value(string)
        is_short_constant = text(parent.children[0]).isupper() and len(value.split()) <= 3
        return is_short_constant or bool(re.search(r"\\[sbdw.]", value))
    return parent.type in _COMPARISONS
