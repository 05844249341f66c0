"""`cortex-ref embeddings`. Nothing but `download` fetches a model."""

import argparse
import math
import sys
from functools import partial
from pathlib import Path

from cortex_ref.cli.admin import print_answer
from cortex_ref.memory import Store
from cortex_ref.memory.embeddings import DEFAULT_FLOOR, DEFAULT_MODEL
from cortex_ref.memory.errors import Unavailable


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser("embeddings", help="let search find memories by meaning, with a local model")
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    download = actions.add_parser(
        "download", help="fetch a model from Hugging Face, and use it", allow_abbrev=False
    )
    download.add_argument("name", metavar="NAME", nargs="?", default=DEFAULT_MODEL, help="(%(default)s)")
    download.set_defaults(run=partial(print_answer, _download, creates=True))
    use = actions.add_parser("use", help="use the model in a folder", allow_abbrev=False)
    use.add_argument("folder", metavar="FOLDER", type=Path)
    use.set_defaults(run=partial(print_answer, _use, creates=True))
    for action in (download, use):
        action.add_argument(
            "--floor",
            metavar="N",
            type=_floor,
            default=DEFAULT_FLOOR,
            help="the least cosine similarity that counts as a match (%(default)s)",
        )
    for name, does, run in (
        ("update", "embed the memories that are waiting, which searches do a few at a time", _update),
        ("status", "name the model, or say why there is none", lambda store, _: store.embeddings.status()),
        ("off", "use no model, and delete the vectors", _turn_off),
    ):
        actions.add_parser(name, help=does).set_defaults(run=partial(print_answer, run))


def _floor(text: str) -> float:
    try:
        floor = float(text)
    except ValueError:
        floor = math.nan
    if not 0 < floor < 1:
        raise argparse.ArgumentTypeError(f"must be a number between 0 and 1, not {text!r}")
    return floor


def downloaded(name: str) -> Path:
    """The model's folder in the Hugging Face cache."""
    from cortex_ref.memory.embedding_model import TOKENIZER, WEIGHTS  # first, as it checks for the extra

    try:
        from huggingface_hub import snapshot_download

        return Path(snapshot_download(name, allow_patterns=[TOKENIZER, *WEIGHTS])).absolute()
    except Exception as error:  # Those of the hub, of HTTP and of the disk share no narrower base.
        raise Unavailable(f"cannot download {name}: {error}") from error


def _download(store: Store, arguments: argparse.Namespace) -> object:
    store.embeddings.use(arguments.name, downloaded(arguments.name), arguments.floor)
    return _update(store, arguments)


def _use(store: Store, arguments: argparse.Namespace) -> object:
    folder = arguments.folder.expanduser().resolve()
    store.embeddings.use(folder.name, folder, arguments.floor)
    return _update(store, arguments)


def _update(store: Store, arguments: argparse.Namespace) -> object:
    if waiting := store.embeddings.status().get("waiting"):
        print(f"cortex-ref: memories to embed: {waiting}", file=sys.stderr, flush=True)
    store.embeddings.update()
    return store.embeddings.status()


def _turn_off(store: Store, arguments: argparse.Namespace) -> object:
    store.embeddings.turn_off()
    return store.embeddings.status()
