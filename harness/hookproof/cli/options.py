"""What the commands share."""

from argparse import ArgumentParser
from collections.abc import Callable

from hookproof.sandbox.isolation import LEVELS

AddCommand = Callable[..., ArgumentParser]


def add_isolation(parser: ArgumentParser) -> None:
    parser.add_argument("--isolation", choices=LEVELS, help="default: the strongest that works here")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
