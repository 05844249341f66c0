"""Find each use of redaction in the reference plugins, with the edit that takes it out."""

import re
from dataclasses import dataclass
from pathlib import Path

import cortex_ref

PLUGINS = Path(cortex_ref.__file__).with_name("plugins")
SESSION_ID, RECALL = "cortex.privacy.session-id", "cortex.privacy.recall"
STRICT = {SESSION_ID, RECALL}
MAIN = {"claude-code": "privacy.private-span", "opencode": "privacy.nothing-leaves"}

# For each kind of file: a use, and what gives the text back unchanged. A definition is no use.
_JQ = [(r"(?<![\w$={])redacted(?![\w=}])", "."), (r"\bredacted_pieces\b", "[.]")]
_USES = {
    ".ts": [(r"(?<!function )\bredact(?=\()", "String"), (r"\bredact(?=[,)])", "String")],
    ".sh": [(r"\bredact (?=\S)", "redacted="), *_JQ],
    ".jq": _JQ,
}
_NO_USE = r"^\s*(#|//|/\*).*|\s# .*|\bdef \w+(\([^)]*\))?:"
_ABOUT = {SESSION_ID: r"\.id\b|session_id|assignments", RECALL: r"title|memories|slice\(0, limit"}


@dataclass(frozen=True)
class Use:
    plugin: str
    file: Path  # in the plugin
    place: str
    mutated: str
    contract: str


def uses():
    for plugin in MAIN:
        for path in sorted(path for path in (PLUGINS / plugin).rglob("*") if path.suffix in _USES):
            text = path.read_text()
            code = re.sub(_NO_USE, lambda found: re.sub(".", " ", found[0]), text, flags=re.MULTILINE)
            for pattern, plain in _USES[path.suffix]:
                for use in re.finditer(pattern, code):
                    lines = text[: use.start()].split("\n")
                    line = text.split("\n")[len(lines) - 1]
                    about = next((c for c, words in _ABOUT.items() if re.search(words, line)), MAIN[plugin])
                    place = f"{path.name}:{len(lines)}:{len(lines[-1]) + 1}"
                    mutated = text[: use.start()] + plain + text[use.end() :]
                    yield Use(plugin, path.relative_to(PLUGINS / plugin), place, mutated, about)
