"""Output styles, themes and workflows."""

from hookproof.common.documents import DocumentError, read_json
from hookproof.hosts.claude_code.loading.components import check_frontmatter, files_below
from hookproof.hosts.claude_code.loading.declared import Declared
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.results import UntestedPart
from hookproof.source.es_module import exported_names, first_statement, read_module, syntax_error


def load_extras(plugin: LoadedPlugin, declared: Declared) -> None:
    for path in declared.paths_or("outputStyles", "output-styles"):
        for file in files_below(plugin, path, ".md"):
            check_frontmatter(plugin, file)
    for key, suffix, check in (("themes", ".json", _check_theme), ("workflows", ".js", _check_workflow)):
        # A folder of that name may be meant for something else, such as a skill's scripts.
        is_sure = declared.get(key)[1] is not None
        for path in declared.paths_or(key, key):
            for file in (file for file, rest in files_below(plugin, path, suffix).items() if "/" not in rest):
                plugin.inspected.add("manifest")
                try:
                    check(plugin, file)
                except DocumentError as error:
                    message = f"The host skips this file among the {key}: {error}."
                    fix = f"correct it, or move it out of {path}"
                    plugin.complain("manifest", message, file, error.line, fix, harmless=not is_sure)


def _check_theme(plugin: LoadedPlugin, file: str) -> None:
    read_json(plugin.target.root, file, bom_allowed=True)


def _check_workflow(plugin: LoadedPlugin, file: str) -> None:
    script = read_module(plugin.target.root, file)
    if error := syntax_error(script):
        raise DocumentError("it does not parse as JavaScript", error.line)
    if not (first := first_statement(script)) or "meta" not in exported_names(first):
        raise DocumentError("it must start with `export const meta = { name, description }`")
    plugin.not_run.append(UntestedPart(f"the workflow {file}", "it needs a model", file, script.line(first)))
