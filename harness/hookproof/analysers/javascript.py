"""Certain errors in JavaScript and TypeScript, from oxlint."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof.analysers.running import AnalyserFailed, CodeError, json_from, without_comments
from hookproof.dependencies.cache import PREPARE, packages_folder
from hookproof.dependencies.declared import OXLINT
from hookproof.sandbox.guest.hookproof_runners.calls import npx_folder
from hookproof.sandbox.toolchain import find_toolchain
from hookproof.source.syntax import LanguageName, Script, ancestors, text

HINT = f"{PREPARE} on a plugin with JavaScript, or put oxlint on PATH"
# Each throws whenever its line runs.
_RULES = (
    *("no-undef", "no-const-assign", "no-import-assign", "no-obj-calls", "no-new-native-nonconstructor"),
    *("no-this-before-super", "no-invalid-regexp"),
)
# Bun has many of a browser's names, and a plugin may hold code for a page. These are slips all the same.
_NOT_GLOBAL = ("event", "name", "status", "length", "origin", "parent", "top", "open", "close", "stop")
_OF_COMMON_JS = ("require", "module", "exports", "__dirname", "__filename")
_RESTRICTED = "no-restricted-globals"
_SETTINGS = {
    "plugins": [],
    "categories": {"correctness": "off"},
    "rules": {**dict.fromkeys(_RULES, "error"), _RESTRICTED: ["error", *_NOT_GLOBAL]},
    "env": {"builtin": True, "node": True, "browser": True},
    "globals": dict.fromkeys(
        ("Bun", "Deno", "HTMLRewriter", "BuildMessage", "ResolveMessage", "gc"), "readonly"
    ),
    "overrides": [{"files": ["*.mjs"], "rules": {_RESTRICTED: ["error", *_NOT_GLOBAL, *_OF_COMMON_JS]}}],
}
_TYPES = ("type_annotation", "type_arguments", "type_query", "nested_type_identifier", "ambient_declaration")


def find_oxlint() -> str | None:
    """The pinned one that `hookproof prepare` fetched, or else that on PATH."""
    prepared = packages_folder() / npx_folder(OXLINT.specs) / "node_modules/.bin/oxlint"
    return str(prepared) if prepared.exists() else find_toolchain(["oxlint"]).which("oxlint")


def javascript_errors(
    scripts: Sequence[Script], everything: Sequence[Script], *, is_for_bun: bool = False
) -> Iterator[CodeError]:
    if not (oxlint := find_oxlint()):
        raise AnalyserFailed("oxlint is missing", HINT)
    is_for_bun |= any(re.search(r"\b(bun|tsx|deno)\b", each.text) for each in everything)
    scripts = [replace(script, language=_language(script)) for script in scripts]
    files = {f"{n}.{_suffix(s, is_for_bun)}": without_comments(s) for n, s in enumerate(scripts)}
    options = ["--config=settings.json", "--disable-nested-config", "--no-ignore", "--threads=1"]
    argv = [oxlint, *options, "--format=json", *files]
    for found in json_from("oxlint", argv, {**files, "settings.json": json.dumps(_SETTINGS)})["diagnostics"]:
        script, message = scripts[int(Path(found["filename"]).stem)], found["message"]
        line = max((label["span"]["line"] for label in found["labels"]), default=1)
        rule = next((rule for rule in (*_RULES, _RESTRICTED) if f"({rule})" in found.get("code", "")), None)
        name = message.split("'")[1] if rule in ("no-undef", _RESTRICTED) else ""
        if rule and not (name and _may_be_defined(script, line, name, everything)):
            yield CodeError(
                script, line, f"oxlint {rule}", f"`{name}` is not defined" if name else message, name
            )
        # It also refuses what only a type checker, or the other kind of module, would.
        elif not rule and (script.root.has_error or ("already been declared" in message and not is_for_bun)):
            yield CodeError(script, line, "oxlint", message, is_syntax=True)


def _language(script: Script) -> LanguageName:
    if script.file.endswith(("tsx", "jsx")):
        return "tsx"
    return "typescript" if script.file.endswith((".ts", ".mts", ".cts")) else "javascript"


def _suffix(script: Script, is_for_bun: bool) -> str:
    """Node gives an ES module no `require`, and Bun does."""
    if script.language != "javascript":
        return "tsx" if script.language == "tsx" else "ts"
    if script.file.endswith(".mjs") or script.nodes("import_statement", "export_statement"):
        return "js" if is_for_bun else "mjs"
    return "js" if re.search(r"\bimport\.meta\b|(?m:^(\S.*)?\bawait )", script.code) else "cjs"


def _may_be_defined(script: Script, line: int, name: str, everything: Sequence[Script]) -> bool:
    """Or is only a type, which is gone when the code runs."""
    word = re.escape(name)
    values = [
        node
        for node in script.nodes("identifier", "shorthand_property_identifier")
        if script.line(node) == line and text(node) == name
        if not any(outer.type in _TYPES for outer in ancestors(node))
    ]
    excuses = [rf"\btypeof {word}\b", r"\beval\("]
    if name in _NOT_GLOBAL:
        excuses.append(r"\b(document|window)\.")
    if _suffix(script, False) == "cjs" and "use strict" not in script.text:  # there, assigning makes a global
        excuses += rf"(?<![\w.])(?<!let )(?<!var )(?<!const ){word}\s*=[^=>]", rf"\bfor ?\({word} "
    made_global = re.compile(rf"\bglobal(This)?\b.*\b{word}\b|\brunIn\w+Context|\bassign\(global")
    return (
        not values
        or bool(re.search("|".join(excuses), script.code))
        or any(made_global.search(each.code) for each in everything)
    )
