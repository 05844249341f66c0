"""`cortex-ref rule` and `skill`: how a team puts in what the governance tools give out."""

import argparse
import re
from functools import partial
from pathlib import Path

from cortex_ref.cli.admin import print_answer
from cortex_ref.memory import Store
from cortex_ref.memory.errors import Invalid
from cortex_ref.memory.fields import MAX_BYTES
from cortex_ref.memory.governance import EVERY_PROJECT

_add = partial(print_answer, creates=True)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    rule = commands.add_parser("rule", help="add or list rules; `delete ID` removes one")
    rules = rule.add_subparsers(metavar="ACTION", required=True)
    add = rules.add_parser("add", help="add a rule, or replace the one with this title")
    for name in ("project", "title", "content"):
        add.add_argument(name, metavar=name.upper())
    add.set_defaults(run=partial(_add, _add_rule))
    listing = rules.add_parser("list", help="list a project's rules, or all")
    listing.add_argument("project", metavar="PROJECT", nargs="?", default="")
    listing.set_defaults(run=partial(print_answer, _list_rules))

    skill = commands.add_parser("skill", help="add, list or remove the skills of server mode")
    skills = skill.add_subparsers(metavar="ACTION", required=True)
    add = skills.add_parser("add", help="add a skill, or replace the one with this key", allow_abbrev=False)
    add.add_argument("key", metavar="KEY")
    add.add_argument("file", metavar="FILE", type=Path, help="its text, such as a SKILL.md")
    add.add_argument("--description", metavar="TEXT", help="when to use it (from the file's front matter)")
    add.set_defaults(run=partial(_add, _add_skill))
    listing = skills.add_parser("list", help="list the skills that a project sees", allow_abbrev=False)
    listing.set_defaults(run=partial(print_answer, lambda store, given: store.skills.of(given.project)))
    remove = skills.add_parser("remove", help="remove a skill", allow_abbrev=False)
    remove.add_argument("key", metavar="KEY")
    remove.set_defaults(run=partial(print_answer, _remove_skill))
    for action in (add, listing, remove):
        action.add_argument("--project", default=EVERY_PROJECT, help="one project (every project)")


def _add_rule(store: Store, arguments: argparse.Namespace) -> object:
    rule, _ = store.rules.save({name: getattr(arguments, name) for name in ("project", "title", "content")})
    return store.ids.shown(rule)


def _list_rules(store: Store, arguments: argparse.Namespace) -> object:
    return [store.ids.shown(rule) for rule in store.rules.of(arguments.project)]


def _add_skill(store: Store, arguments: argparse.Namespace) -> object:
    try:
        with arguments.file.open(encoding="utf-8-sig") as stream:
            content = stream.read(MAX_BYTES["content"] + 1)
    except OSError as error:
        raise Invalid(f"cannot read {arguments.file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{arguments.file} is not UTF-8") from None
    if len(content.encode()) > MAX_BYTES["content"]:
        raise Invalid(f"{arguments.file} is over the limit of {MAX_BYTES['content']} bytes")
    description = arguments.description or _description_in(content, arguments.file)
    named = {"key": arguments.key, "project": arguments.project}
    return store.skills.save(named | {"description": description, "content": content})


def _description_in(content: str, file: Path) -> str:
    import yaml

    block = re.match(r"\s*---[ \t]*\n(.*?\n)---[ \t]*(\n|\Z)", content, re.DOTALL)
    try:
        matter = yaml.safe_load(block[1]) if block else None
    except (yaml.YAMLError, ValueError, RecursionError):
        raise Invalid(f"the front matter of {file} is not YAML; correct it, or give --description") from None
    if not isinstance(matter, dict) or not isinstance(matter.get("description"), str):
        raise Invalid(f"{file} has no `description` in its front matter; give --description")
    return str(matter["description"]).strip()


def _remove_skill(store: Store, arguments: argparse.Namespace) -> object:
    store.skills.remove(arguments.key, arguments.project)
    return {"status": "deleted"}
