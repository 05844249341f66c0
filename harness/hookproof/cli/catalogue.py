"""`hookproof list` and `hookproof explain`"""

import json
from argparse import Namespace

from hookproof.cli.options import AddCommand, add_format
from hookproof.core.errors import Exit, UsageError
from hookproof.core.suite import installed_contracts
from hookproof.core.words import suggestion


def register(add_command: AddCommand) -> None:
    parser = add_command("explain", help="say what a contract holds, with an example")
    parser.add_argument("id", metavar="ID")
    parser.set_defaults(run=explain)
    parser = add_command("list", help="list the contracts")
    add_format(parser)
    parser.set_defaults(run=list_contracts)


def list_contracts(arguments: Namespace) -> int:
    rows = [
        {"id": c.id, "suite": suite.name, "level": c.level, "rule": c.rule, "source": c.source}
        for suite, c in installed_contracts().values()
    ]
    if arguments.format == "json":
        print(json.dumps(rows, indent=1))
    else:
        width = max(len(row["id"]) for row in rows)
        print("\n".join(f"{row['id']:{width}}  {row['level']:7}  {row['rule']}" for row in rows))
    return Exit.PASS


def explain(arguments: Namespace) -> int:
    from hookproof_fixtures.broken import examples_of

    contracts = installed_contracts()
    if arguments.id not in contracts:
        raise UsageError(f"no contract is named {arguments.id!r}{suggestion(arguments.id, contracts)}")
    _, contract = contracts[arguments.id]
    print(f"{contract.id} ({contract.level})\n\n{contract.rule}\n\nSource: {contract.source}")
    for example in examples_of(contract.id)[:1]:
        print(f"\nExample, with its fix: {example.name}\n\n{example.diff()}")
    return Exit.PASS
