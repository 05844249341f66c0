"""What the commands share."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from hookproof.engine.lab import HOSTS, SIMULATED
from hookproof.engine.registry import installed_hosts
from hookproof.sandbox.levels import LEVELS

AddCommand = Callable[..., ArgumentParser]


class Subcommand(ArgumentParser):
    """A subcommand. `fill` adds its arguments, and is called only if it is the one that was asked for."""

    def __init__(
        self,
        fill: Callable[[ArgumentParser], None] = lambda _: None,
        late_epilog: Callable[[], str] = str,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self._fill, self._late_epilog = fill, late_epilog

    def format_help(self) -> str:
        self.epilog = self._late_epilog() or self.epilog
        return super().format_help()

    def parse_known_args(self, *arguments: Any, **named: Any) -> Any:
        self._fill(self)
        return super().parse_known_args(*arguments, **named)


def add_isolation(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--isolation",
        choices=LEVELS,
        help="default: $HOOKPROOF_ISOLATION, or the strongest here",
    )


def add_host(parser: ArgumentParser) -> None:
    titles = " or ".join(host.title for host in installed_hosts() if host.real)
    parser.add_argument("--host", choices=HOSTS, default=SIMULATED, help=f"real: {titles} itself")


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json"), default="text")
