"""`hookproof check -k`, which chooses contracts as pytest's `-k` chooses tests."""

import ast
import re
from argparse import Namespace

from hookproof.engine.plan import plan
from hookproof.model.errors import UsageError

_SYNTAX = ("and", "or", "not", "(", ")")


def ids_chosen(arguments: Namespace) -> list[str]:
    """Those of `--only`, narrowed by `-k`."""
    if not (expression := (arguments.keywords or "").strip()):
        return list(arguments.only)
    words = re.findall(r"[()]|[^\s()]+", expression)
    selection = (arguments.paths, arguments.suite, arguments.only, arguments.mcp)
    others = {name: getattr(arguments, name) for name in ("pedantic", "min_coverage", "for_hosts")}
    jobs = plan(*selection, **others)
    try:
        tree = ast.parse(" ".join(w if w in _SYNTAX else f"({w.lower()!a})" for w in words), mode="eval").body
        chosen = {contract.id for job in jobs for contract in job.contracts if _fits(tree, contract.id)}
    except (SyntaxError, RecursionError, MemoryError):
        raise UsageError(f"-k takes words joined by `and`, `or` and `not`, not {expression!r}") from None
    if not chosen:
        raise UsageError(f"-k {expression!r} matches no contract or scenario here")
    return sorted(chosen)


def _fits(node: ast.expr, id: str) -> bool:
    match node:
        case ast.Constant(value=str(word)):
            return word in id
        case ast.UnaryOp():
            return not _fits(node.operand, id)
        case ast.BoolOp():
            return (all if isinstance(node.op, ast.And) else any)([_fits(each, id) for each in node.values])
    raise SyntaxError
