"""`hookproof list` and `hookproof explain`"""

import json
from argparse import Namespace
from typing import Any

from hookproof.cli.options import AddCommand
from hookproof.common.words import suggestion
from hookproof.engine.registry import installed_contracts
from hookproof.model.errors import Exit, UsageError

_PREFACE = """# Contract reference

This page is the output of `hookproof list --format markdown`. Each heading is a name for `--suite`.
The level is the worst that a contract gives: it warns where there is doubt. `hookproof explain ID` shows a
broken example and its fix. Your own [scenarios](scenarios.md) are contracts too, in the suite `scenarios`."""


def register(add_command: AddCommand) -> None:
    parser = add_command("explain", help="say what a contract holds, with an example")
    parser.add_argument("id", metavar="ID")
    parser.set_defaults(run=explain)
    parser = add_command("list", help="list the contracts")
    parser.add_argument("--format", choices=("text", "json", "markdown"), default="text")
    parser.set_defaults(run=list_contracts)


def list_contracts(arguments: Namespace) -> int:
    rows: list[dict[str, Any]] = [
        {
            "id": c.id,
            "suite": suite.name,
            "level": c.level,
            "rule": c.rule,
            "source": c.source,
            "pedantic": c.is_pedantic,
        }
        for suite, c in installed_contracts().values()
    ]
    if arguments.format == "json":
        print(json.dumps(rows, indent=1))
    elif arguments.format == "markdown":
        print(_reference(rows))
    else:
        width = max(len(row["id"]) for row in rows)
        print("\n".join(f"{row['id']:{width}}  {row['level']:7}  {_rule(row)}" for row in rows))
    return Exit.PASS


def _rule(row: dict[str, Any]) -> str:
    return f"{row['rule']}{' Only with `--pedantic`.' * row['pedantic']}"


def _reference(rows: list[dict[str, Any]]) -> str:
    def cell(text: str) -> str:
        pieces = text.replace("|", "\\|").split("`")
        return "`".join(piece if n % 2 else piece.replace("<", "&lt;") for n, piece in enumerate(pieces))

    lines = [_PREFACE]
    for suite in dict.fromkeys(row["suite"] for row in rows):
        lines += ["", f"## {suite}", "", "| Contract | Level | Rule | Source |", "|---|---|---|---|"]
        own = sorted((row for row in rows if row["suite"] == suite), key=lambda row: row["id"])
        lines += (f"| `{r['id']}` | {r['level']} | {cell(_rule(r))} | {cell(r['source'])} |" for r in own)
    return "\n".join(lines)


def explain(arguments: Namespace) -> int:
    from hookproof_fixtures.broken import examples_of

    contracts = installed_contracts()
    if arguments.id not in contracts:
        raise UsageError(f"no contract is named {arguments.id!r}{suggestion(arguments.id, contracts)}")
    _, contract = contracts[arguments.id]
    level = f"{contract.level}, only with --pedantic" if contract.is_pedantic else contract.level
    print(f"{contract.id} ({level})\n\n{contract.rule}\n\nSource: {contract.source}")
    for example in examples_of(contract.id)[:1]:
        print(f"\nExample, with its fix: {example.name}\n\n{example.diff()}")
    return Exit.PASS
