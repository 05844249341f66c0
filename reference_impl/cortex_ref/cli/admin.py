"""`cortex-ref stats`, `timeline` and `delete`. They open the database, so no server is needed."""

import argparse
import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial

from cortex_ref.memory import Store, settings
from cortex_ref.memory.errors import NotFound
from cortex_ref.memory.fields import DEFAULT_LIMIT, whole_number
from cortex_ref.memory.ids import UUID_PATTERN, Ids


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    stats = commands.add_parser("stats", help="count what is stored")
    stats.set_defaults(run=partial(print_answer, _stats))

    timeline = commands.add_parser(
        "timeline", help="list a project's history, newest first", allow_abbrev=False
    )
    timeline.add_argument("project", metavar="PROJECT")
    timeline.add_argument("--limit", metavar="N", default=str(DEFAULT_LIMIT), help="entries (%(default)s)")
    timeline.set_defaults(run=partial(print_answer, _timeline))

    delete = commands.add_parser(
        "delete", help="delete an observation and its revisions, and wipe their text"
    )
    delete.add_argument("id", metavar="ID")
    delete.set_defaults(run=partial(print_answer, _delete))


def _stats(store: Store, arguments: argparse.Namespace) -> object:
    return store.stats()


def _timeline(store: Store, arguments: argparse.Namespace) -> object:
    return store.timeline(arguments.project, whole_number("--limit", arguments.limit, least=1))


def _delete(store: Store, arguments: argparse.Namespace) -> object:
    # Whoever has the file may use the ids of either mode.
    ids = Ids(store.database, are_public=bool(re.fullmatch(UUID_PATTERN, arguments.id)))
    store.observations.delete(ids.row(arguments.id, or_deleted=True))
    return {"status": "deleted"}


def print_answer(
    ask: Callable[[Store, argparse.Namespace], object],
    arguments: argparse.Namespace,
    *,
    creates: bool = False,
) -> None:
    path = settings.database_path(os.environ)
    if not creates and not path.exists():
        raise NotFound(f"there is no database at {path}; run `cortex-ref serve` first, or set CORTEX_DB")
    with closing(Store(path, mode=settings.mode(os.environ))) as store:
        escapes = not sys.stdout.encoding.lower().startswith("utf")
        print(json.dumps(ask(store, arguments), indent=2, ensure_ascii=escapes))
