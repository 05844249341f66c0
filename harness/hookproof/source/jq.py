"""Which paths of its input a jq filter reads. Where the filter is beyond this reader, it claims nothing."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

KeyPath = tuple[str, ...]
Value = KeyPath | str  # a place in the input, or a known string
Values = list[Value]

_TOKEN = re.compile(
    r"""(?:\s|\#[^\n]*)*(\.\.|\.[A-Za-z_]\w*|[$@]?[A-Za-z_][\w]*(?:::\w+)*|\d[\d.eE]*|\?//|//=?|[|+\-*/%=!<>]=|.|$)""",
    re.DOTALL,
)
_ASSIGNMENTS = ("=", "|=", "+=", "-=", "*=", "/=", "%=", "//=")
_OPERATORS = ("+", "-", "*", "/", "%", "==", "!=", "<", ">", "<=", ">=", "and", "or")
_KEEP_INPUT = ("select", "objects", "values", "debug")
_ARGUMENTS_SEE_INPUT = (
    *_KEEP_INPUT,
    *("first", "last", "limit", "isempty", "error", "test", "contains", "startswith", "endswith", "IN"),
)
_CONSTANTS = ("empty", "null", "true", "false", "error")


@dataclass
class JqRead:
    path: KeyPath
    probe: bool = False  # `has`
    alternatives: set[KeyPath] = field(default_factory=set)  # read on the other side of `//`, `or` or `else`
    computed_default: bool = False


@dataclass(frozen=True)
class JqCall:
    filter: str
    filter_file: str | None
    strings: Mapping[str, str]  # --arg
    documents: Mapping[str, str]  # --argjson
    reads_documents: bool  # false where -n, -s or -R change what `.` is
    has_files: bool  # it reads those, and not standard input


def parse_call(arguments: Sequence[str]) -> JqCall:
    words, flags, named = [], "", dict[str, dict[str, str]]()
    remaining = iter(arguments)
    for word in remaining:
        if word in ("--arg", "--argjson", "--argfile", "--slurpfile", "--rawfile"):
            name, value = next(remaining, ""), next(remaining, "")
            named.setdefault(word, {})[name] = value
        elif word in ("--indent", "-L"):
            next(remaining, None)
        elif word.startswith("--"):
            flags += {"--null-input": "n", "--slurp": "s", "--raw-input": "R", "--from-file": "f"}.get(
                word, ""
            )
        elif re.fullmatch(r"-[a-zA-Z]+", word):
            flags += word
        else:
            words.append(word)
    first = words[0] if words else "."
    return JqCall(
        "" if "f" in flags else first,
        first if "f" in flags else None,
        named.get("--arg", {}),
        named.get("--argjson", {}),
        not set(flags) & set("nsR"),
        len(words) > 1 and not {"--args", "--jsonargs"} & set(arguments),
    )


def paths_read(source: str, input: KeyPath | None, variables: Mapping[str, Value]) -> list[JqRead]:
    reader = _Reader(source, {f"${name}": [value] for name, value in variables.items()})
    with suppress(_Unreadable, RecursionError):
        reader.pipe([] if input is None else [input])
    return reader.reads


class _Unreadable(Exception):
    pass


class _Reader:
    """Parses and evaluates in one pass. A method takes the values of `.` and returns those of its result."""

    def __init__(self, source: str, variables: dict[str, Values]) -> None:
        self.source, self.variables = source, variables
        self.position = 0
        self.reads: list[JqRead] = []

    def peek(self) -> str:
        match = _TOKEN.match(self.source, self.position)
        return match[1] if match else ""

    def take(self, *expected: str) -> str:
        match = _TOKEN.match(self.source, self.position)
        if not match or not match[1] or (expected and match[1] not in expected):
            raise _Unreadable
        self.position = match.end()
        return match[1]

    def accept(self, *tokens: str) -> bool:
        return self.peek() in tokens and bool(self.take())

    def index(self, values: Values, keys: Values, probe: bool = False) -> Values:
        paths = [(*v, key) for v in values if isinstance(v, tuple) for key in keys if isinstance(key, str)]
        self.reads += (JqRead(path, probe) for path in paths)
        return list(paths)

    def as_alternatives(self, start: int, computed: bool = False) -> None:
        group = self.reads[start:]
        for read in group:
            read.alternatives.update(other.path for other in group)
            read.computed_default |= computed

    def pipe(self, dot: Values, commas: bool = True) -> Values:
        while self.accept("def"):
            while self.take() != ":":
                pass
            self.pipe([])
            self.take(";")
        result = self.alternative(dot)
        while commas and self.accept(","):
            result = result + self.alternative(dot)
        return self.pipe(result, commas) if self.accept("|") else result

    def alternative(self, dot: Values) -> Values:
        start = len(self.reads)
        result = self.operation(dot)
        while self.accept("//"):
            first, before = self.peek(), len(self.reads)
            result = result + self.operation(dot)
            is_named = re.match(r"[$A-Za-z]", first) and first not in _CONSTANTS
            self.as_alternatives(start, bool(is_named) and len(self.reads) == before)
        return result

    def operation(self, dot: Values) -> Values:
        start = len(self.reads)
        result = self.term(dot)
        if self.accept(*_ASSIGNMENTS):
            del self.reads[start:]
            self.operation([])
            return []
        operators = set()
        while self.peek() in _OPERATORS:
            operators.add(self.take())
            self.term(dot)
            result = []
        if operators == {"or"}:
            self.as_alternatives(start)
        return result

    def term(self, dot: Values) -> Values:
        result = self.suffixes(self.primary(dot), dot)
        if self.accept("as"):
            self.bind(result)
            self.take("|")
            return self.pipe(dot)
        return result

    def bind(self, values: Values) -> None:
        if self.peek().startswith("$"):
            self.variables[self.take()] = values
        while self.peek() not in ("|", "("):
            self.variables[self.take()] = []

    def suffixes(self, result: Values, dot: Values) -> Values:
        while True:
            token = self.peek()
            if re.match(r"\.[A-Za-z_]", token):
                result = self.index(result, [self.take()[1:]])
            elif self.accept("["):
                keys = [] if self.peek() in ("]", ":") else self.pipe(dot)
                if self.accept(":") and self.peek() != "]":
                    self.pipe(dot)
                self.take("]")
                result = self.index(result, keys)
            elif self.accept("."):
                if self.accept('"'):
                    result = self.index(result, self.string(dot))
            elif not self.accept("?"):
                return result

    def primary(self, dot: Values) -> Values:
        if self.peek().startswith(".") and self.peek() != "..":
            return dot
        token = self.take()
        constructs: dict[str, Callable[[Values], Values]] = {
            '"': self.string,
            "{": self.object,
            "[": self.array,
            "if": self.conditional,
            "try": self.attempt,
            "reduce": self.fold,
            "foreach": self.fold,
            "-": self.term,
        }
        if token in constructs:
            return constructs[token](dot)
        if token == "(":
            result = self.pipe(dot)
            self.take(")")
            return result
        if token.startswith("$"):
            return self.variables.get(token, [])
        if token.startswith("@") and self.accept('"'):
            self.string(dot)
        elif re.match(r"[A-Za-z_]", token):
            return self.call(token, dot)
        elif not re.match(r"[\d@]|\.\.", token):
            raise _Unreadable
        return []

    def call(self, name: str, dot: Values) -> Values:
        arguments: Values = []
        if self.accept("("):
            while True:
                arguments = self.pipe(dot if name in _ARGUMENTS_SEE_INPUT else [])
                if self.take(";", ")") == ")":
                    break
        if name == "has":
            self.index(dot, arguments, probe=True)
        return dot if name in _KEEP_INPUT else []

    def string(self, dot: Values) -> Values:
        start, plain = self.position, True
        while (character := self.source[self.position : self.position + 1]) != '"':
            if not character:
                raise _Unreadable
            self.position += 2 if character == "\\" else 1
            if self.source.endswith("\\(", 0, self.position) and character == "\\":
                plain = False
                self.pipe(dot)
                self.take(")")
        self.position += 1
        return [self.source[start : self.position - 1]] if plain else []

    def object(self, dot: Values) -> Values:
        while not self.accept("}"):
            if self.peek() in ('"', "("):
                keys = self.primary(dot)
            else:
                keys = [] if (name := self.take()).startswith("$") else [name]
            if self.accept(":"):
                self.pipe(dot, commas=False)
            else:
                self.index(dot, keys)
            self.accept(",")
        return []

    def array(self, dot: Values) -> Values:
        start = len(self.reads)
        if not self.accept("]"):
            self.pipe(dot)
            self.take("]")
        if re.match(r"\s*\|\s*(map\(select.*\)\s*\|\s*)?(first|\.\[0\])", self.source[self.position :]):
            self.as_alternatives(start)
        return []

    def conditional(self, dot: Values) -> Values:
        result: Values = []
        tested: set[KeyPath] = set()
        start, keyword = len(self.reads), "if"
        while keyword != "end":
            if keyword != "else":
                before = len(self.reads)
                self.pipe(dot)
                tested.update(read.path for read in self.reads[before:])
                self.take("then")
            result += self.pipe(dot)
            keyword = self.take("elif", "else", "end")
        # `if .a then .a else .b end` is a fallback. `if .a then .b else .c end` is not.
        if tested & set(result):
            self.as_alternatives(start)
        return result

    def attempt(self, dot: Values) -> Values:
        result = self.term(dot)
        if self.accept("catch"):
            self.term([])
        return result

    def fold(self, dot: Values) -> Values:
        self.suffixes(self.primary(dot), dot)
        self.take("as")
        self.bind([])
        return self.call("", dot)
