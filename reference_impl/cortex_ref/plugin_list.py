"""The rows of `cortex-ref plugin list`. A plugin that is broken has an `error`, and hides no other."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from cortex_ref.memory.errors import CortexError
from cortex_ref.prism.home import PrismHome
from cortex_ref.prism.supervisor_client import run_command
from cortex_ref.sdk.home import SdkHome
from cortex_ref.sdk.texts import texts_of

Row = dict[str, Any]


def sdk_plugins(environment: Mapping[str, str]) -> Iterator[Row]:
    home = SdkHome.at(None, environment)
    for name in home.names():
        row = {"name": name, "type": "cortex-sdk", "path": str(folder := home.folder(name))}
        try:
            manifest = home.manifest(folder)
        except CortexError as error:
            yield row | {"error": str(error)}
            continue
        texts, flaws = texts_of(folder, manifest)
        yield {
            **row,
            "version": manifest.version,
            "isolation": manifest.native.isolation,
            "tools": None if manifest.is_native else [tool.name for tool in manifest.process_tools],
            **{kind: [text.name for text in texts if text.kind == kind] for kind in ("skills", "prompts")},
            **({"left_out": list(map(str, flaws))} if flaws else {}),
        }


def mcp_plugins(environment: Mapping[str, str], show: Callable[[Row], None] | None) -> Iterator[Row]:
    """With `show`, each enabled one is asked for its tools, and `show` gets the audit records of that."""
    home = PrismHome.at(None, environment)
    try:
        installed = run_command(home, "plugins", {}, None) if home.path.exists() else []
    except CortexError as error:
        yield {"name": None, "type": "mcp", "path": str(home.path), "error": str(error)}
        return
    for status in installed:
        row = {"name": status["name"], "type": "mcp", "path": status["folder"], "tools": None}
        row |= {key: status[key] for key in ("version", "transport", "confined", "state")}
        if show and status["state"] != "disabled":
            try:
                tools = run_command(home, "probe", {"name": status["name"], "env": dict(environment)}, show)
                row["tools"] = [tool["name"] for tool in tools]
            except CortexError as error:
                row["error"] = str(error)
        yield row
