"""plugin.json."""

import os
from pathlib import Path
from typing import Any

from cortex_ref.agent_plugins.diagnostics import Diagnostic, Fault, Refusal, quoted
from cortex_ref.agent_plugins.files import locate, read_object
from cortex_ref.agent_plugins.schemas import SCHEMAS, nearest_field, violations

MANIFEST = "plugin.json"
_FIELDS = SCHEMAS["manifest"]["properties"]
_FIXED_PLACES = {"skills": "put each skill in skills/NAME/", "mcpServers": "declare the servers in mcp.json"}


def read_manifest(root: Path, said: list[Diagnostic]) -> dict[str, Any] | None:
    """Its known fields, or None if the package is rejected."""
    code = "manifest-missing"
    try:
        if not os.path.lexists(root / MANIFEST):
            raise Refusal(f"there is no {MANIFEST}", "add it, with `$schema` and `name`", "5.1")
        code = "manifest-path-invalid"
        path = locate(root, MANIFEST, "5.1")
        code = "manifest-json-invalid"
        fields = read_object(path, MANIFEST, "5.2")
    except Refusal as refusal:
        said.append(refusal.fault.at("package", code, MANIFEST))
        return None
    said += (_unknown(field) for field in fields if field not in _FIELDS)
    known = {field: value for field, value in fields.items() if field in _FIELDS and field != "extensions"}
    if faults := violations("manifest", known):
        said += (fault.at("package", "manifest-schema-invalid", MANIFEST) for fault in faults)
        return None
    extensions = fields.get("extensions", {})
    if not isinstance(extensions, dict):
        fault = Fault(
            "`extensions` is not an object", 'write {"com.example.client": {...}}', "8.1", ("extensions",)
        )
        said.append(fault.at("ignored", "extensions-field-ignored", MANIFEST, "extensions"))
        return known
    for namespace in extensions:
        message = f"this loader does not implement the extension {quoted(namespace)}"
        fault = Fault(message, "use a client that does", "8.1", ("extensions", namespace))
        said.append(fault.at("ignored", "extensions-ignored", MANIFEST, namespace))
    return {**known, "extensions": extensions}


def _unknown(field: str) -> Diagnostic:
    near = nearest_field(SCHEMAS["manifest"], field)
    fix = _FIXED_PLACES.get(field) or (
        f"write `{near}`" if near else "move it under its client's namespace in `extensions`, or remove it"
    )
    fault = Fault(f"{quoted(field)} is no field of the manifest", fix, "5.2", (field,))
    return fault.at("ignored", "manifest-field-ignored", MANIFEST, field)
