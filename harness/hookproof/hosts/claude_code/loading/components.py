"""Skills, commands and agents, and the hooks in their frontmatter."""

import posixpath
from collections.abc import Iterable

from hookproof.common.documents import Document, DocumentError, read_text
from hookproof.hosts.claude_code.loading.hooks import add_hooks
from hookproof.hosts.command_hooks.plugin import LoadedPlugin
from hookproof.model.errors import UsageError


def load_skills(plugin: LoadedPlugin, folders: Iterable[str]) -> None:
    files = {}
    for folder in folders:
        below = files_below(plugin, folder, ".md")
        own = [file for file, rest in below.items() if rest == "SKILL.md"]
        skills = own or [file for file, rest in below.items() if rest.split("/")[1:] == ["SKILL.md"]]
        files.update(dict.fromkeys(skills))
        if folder == "skills":
            _report_unfound_skills(plugin, below, skills)
    for file in files:
        folder = posixpath.dirname(file)
        plugin.commands.append(_qualified(plugin, posixpath.basename(folder) or plugin.name))
        plugin.command_files.append(file)
        document = check_frontmatter(plugin, file)
        if document and "hooks" in document.value:
            root = "." if plugin.scope == "plugin" else folder
            add_hooks(plugin, document, ("hooks",), document.value["hooks"], "skill", root)
    plugin.problems = [p for p in plugin.problems if p.topic != "misplaced" or p.file not in files]


def load_commands(plugin: LoadedPlugin, paths: Iterable[str]) -> None:
    for path in paths:
        for file, rest in files_below(plugin, path, ".md").items():
            plugin.commands.append(_qualified(plugin, rest.removesuffix(".md").replace("/", ":")))
            plugin.command_files.append(file)
            _refuse_hooks(plugin, check_frontmatter(plugin, file), "command")


def load_agents(plugin: LoadedPlugin, paths: Iterable[str]) -> None:
    for path in paths:
        for file, rest in files_below(plugin, path, ".md").items():
            document = check_frontmatter(plugin, file)
            *folders, stem = rest.removesuffix(".md").split("/")
            name = str(document.value.get("name", stem)) if document else stem
            plugin.agents.append(_qualified(plugin, ":".join([*folders, name])))
            if plugin.scope == "plugin":
                _refuse_hooks(plugin, document, "agent")
            elif document and "hooks" in document.value:
                add_hooks(plugin, document, ("hooks",), document.value["hooks"], "agent", None)


def _qualified(plugin: LoadedPlugin, name: str) -> str:
    return f"{plugin.name}:{name}" if plugin.scope == "plugin" else name


def files_below(plugin: LoadedPlugin, path: str, suffix: str) -> dict[str, str]:
    """Each such file at or below `path`, with the rest of its name."""
    prefix = "" if path == "." else f"{path}/"
    for name in plugin.shipment.unreadable:
        if f"{name}/".startswith(prefix) and (name.endswith(suffix) or (plugin.target.root / name).is_dir()):
            raise UsageError(f"cannot read {plugin.target.root / name}, which may declare hooks")
    return {
        file: posixpath.basename(file) if file == path else file.removeprefix(prefix)
        for file in plugin.shipment.files
        if file.endswith(suffix) and (file == path or file.startswith(prefix))
    }


def check_frontmatter(plugin: LoadedPlugin, file: str) -> Document | None:
    from hookproof.hosts.claude_code.loading.frontmatter import read_frontmatter  # YAML is slow to import

    plugin.inspected.add("frontmatter")
    try:
        return read_frontmatter(file, read_text(plugin.target.root / file))
    except DocumentError as error:
        message = f"The host drops every field of this frontmatter, the description too: {error}."
        fix = "put `---` lines around it, and write a long value as an indented block after `|`"
        edits = plugin.editor(file).make_description_a_block()
        plugin.complain("frontmatter", message, file, error.line, fix, edits=edits)
        return None


def _refuse_hooks(plugin: LoadedPlugin, document: Document | None, kind: str) -> None:
    if document and document.value.get("hooks"):
        message = f"The host never runs hooks from the frontmatter of a plugin's {kind}."
        fix = "declare them in hooks/hooks.json, or in a skill"
        plugin.complain("misplaced", message, document.file, document.line(["hooks"]), fix)


def _report_unfound_skills(plugin: LoadedPlugin, below: dict[str, str], skills: list[str]) -> None:
    for file, rest in below.items():
        if "skills/SKILL.md" in skills and rest.split("/")[1:] == ["SKILL.md"]:
            message = "The host does not find this skill, since skills/SKILL.md makes the whole folder one."
            plugin.complain("misplaced", message, file, 1, "move skills/SKILL.md to skills/<name>/SKILL.md")
        if any(file.startswith(f"{posixpath.dirname(skill)}/") for skill in skills):
            continue
        named_like_one = posixpath.basename(rest).lower() == "skill.md"
        is_flat = "/" not in rest and (plugin.target.root / file).read_bytes().startswith(b"---")
        # Beside skills that load, a deeper one may be a template or a translation.
        is_put_aside = bool(skills) and rest.count("/") != 1
        if named_like_one or is_flat:
            message = "The host does not find this skill."
            plugin.complain(
                "misplaced",
                message,
                file,
                1,
                "keep it as skills/<name>/SKILL.md, in that letter case",
                harmless=is_put_aside,
            )
