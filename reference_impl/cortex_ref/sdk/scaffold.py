"""`cortex-ref --new-process-plugin`."""

import re
import shutil
from pathlib import Path

from cortex_ref.memory.errors import Invalid

_TEMPLATE = Path(__file__).with_name("template")


def new_process_plugin(name: str, parent: Path) -> Path:
    # The name is also its tool's, and model APIs take no other characters there.
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise Invalid(f"{name!r} is no name for a plugin: use up to 64 ASCII letters, digits, - and _")
    root = parent / f"cortex-plugin-{name}"
    try:
        root.mkdir()
    except FileExistsError:
        raise Invalid(f"{root} already exists; choose another name") from None
    command = f"bin/{name}-tool"
    try:
        for folder in ("bin", "skills", "prompts"):
            (root / folder).mkdir()
        for template, file in (
            ("manifest.in", "manifest.toml"),
            ("README.in", "README.md"),
            ("tool.sh", command),
        ):
            (root / file).write_bytes((_TEMPLATE / template).read_bytes().replace(b"@NAME@", name.encode()))
        (root / command).chmod(0o755)
    except OSError:
        shutil.rmtree(root)
        raise
    return root
