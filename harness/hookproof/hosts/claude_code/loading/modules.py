"""A hook module, which `modules` names in a hooks file. The host reads its source before it runs it."""

import posixpath
from collections.abc import Iterator

from hookproof.common.documents import Document, DocumentError
from hookproof.hosts.claude_code.loading.declared import why_not_found
from hookproof.hosts.claude_code.loading.module_events import report_unknown_events
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import UntestedPart
from hookproof.source.es_module import LANGUAGES, exported_names, imports, read_module, syntax_error
from hookproof.source.syntax import Script

_SUFFIXES = ", ".join(LANGUAGES)
_NOT_RUN = "no contract judges what a module does; use `claude plugin test`"


def load_module(plugin: LoadedPlugin, hooks_file: Document, given: str) -> None:
    file = posixpath.normpath(posixpath.join(posixpath.dirname(hooks_file.file), given))
    complaint = why_not_found(plugin, file)
    if not complaint and posixpath.splitext(file)[1] not in LANGUAGES:
        complaint = "is not named like code", f"end its name with one of {_SUFFIXES}"
    if not complaint and plugin.module not in (None, file):
        complaint = "is the plugin's second module, so neither loads", f"import it from {plugin.module}"
    if complaint:
        message = f"`modules` names {given}, which {complaint[0]}."
        plugin.complain("hooks", message, hooks_file.file, hooks_file.line(["modules", 0]), complaint[1])
        return
    plugin.module, known = file, len(plugin.problems)
    scripts = list(_with_imports(plugin, file))
    if len(plugin.problems) == known:
        statements = scripts[0].root.named_children
        if register := next(filter(None, (exported_names(s).get("register") for s in statements)), None):
            report_unknown_events(plugin, scripts, register)
        else:
            fix = "write `export function register(on, options)` in this file"
            _refuse(plugin, "This file exports no `register` of its own", file, 1, fix)
    if all(problem.harmless for problem in plugin.problems[known:]):
        plugin.not_run.append(UntestedPart(f"the hooks of {file}", _NOT_RUN, file, 1))


def _refuse(plugin: LoadedPlugin, cause: str, file: str, line: int, fix: str) -> None:
    plugin.complain("hooks", f"{cause}, so the hook module does not load.", file, line, fix)


def _with_imports(plugin: LoadedPlugin, entry: str) -> Iterator[Script]:
    files = [entry]
    for file in files:
        try:
            script = read_module(plugin.target.root, file)
        except DocumentError as error:
            _refuse(plugin, f"The file is unusable: {error}", file, 1, "save it as a UTF-8 file")
            continue
        if (bad := syntax_error(script)) and bad.is_sure:
            _refuse(plugin, "This does not parse", file, bad.line, "correct the syntax")
        elif bad:
            message = "hookproof cannot parse this, so it did not check the hook module."
            fix = "correct the syntax, or let the host decide with --host real"
            plugin.complain("hooks", message, file, bad.line, fix, harmless=True)
        else:
            yield script
            for name, line in imports(script):
                if (found := _imported(plugin, file, name, line)) and found not in files:
                    files.append(found)


def _imported(plugin: LoadedPlugin, file: str, name: str, line: int) -> str | None:
    if name.partition("/")[0] == "claude-code":
        return None
    if name.partition("/")[0] not in (".", ".."):
        fix = 'import only "claude-code" and your own files; `$` gives access to the machine'
        _refuse(plugin, f"The host has no `{name}` to import", file, line, fix)
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(file), name))
    stem, suffix = posixpath.splitext(path)
    as_typescript = [stem + suffix.replace("js", "ts"), f"{stem}.tsx"] if suffix in LANGUAGES else []
    longer = (posixpath.normpath(f"{path}{index}{end}") for end in LANGUAGES for index in ("", "/index"))
    for found in ([path] if suffix in LANGUAGES else []) + [*as_typescript, *longer]:
        if not why_not_found(plugin, found) and (plugin.target.root / found).is_file():
            return found
    fix = f"name a file that the plugin ships, and that ends with one of {_SUFFIXES}"
    _refuse(plugin, f"The import of {name} finds no code", file, line, fix)
    return None
