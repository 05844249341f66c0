"""npx and bunx: start a prepared package's program where it lies."""

import json
import os
import shutil
from pathlib import Path

from .calls import RunnerCall, npm_name, npx_folder


def command_for(
    call: RunnerCall, argv: list[str], env: dict[str, str], cache: str
) -> tuple[list[str], str | None]:
    """What to run, and what is not prepared. It may change `env`."""
    if call.has("--no-install", "--no") or all(_is_at_hand(call, spec, argv[0]) for spec in call.packages):
        env.update(npm_config_offline="true", npm_config_update_notifier="false")
        return argv, None
    packages = Path(cache, npx_folder(call.packages), "node_modules")
    if not packages.is_dir():
        return argv, ", ".join(call.packages)
    env["PATH"] = f"{packages / '.bin'}{os.pathsep}{env.get('PATH', os.defpath)}"
    if code := call.values("-c", "--call"):
        return ["/bin/sh", "-c", code[-1]], None
    name, *arguments = call.command or ["sh"]
    if not call.has("-p", "--package"):
        name = _program_of(packages, npm_name(name))
    if call.has("--bun") and (bun := shutil.which("bun")):
        return [bun, str(packages / ".bin" / name), *arguments], None
    return ["/bin/sh", "-c", 'exec "$0" "$@"', name, *arguments], None


def _is_at_hand(call: RunnerCall, spec: str, runner: str) -> bool:
    """The runner itself finds it: a path, or a package of the project or of this machine."""
    start = Path(*call.values("--prefix")[-1:]).absolute()
    names = (npm_name(spec), f".bin/{spec}") if spec == npm_name(spec) else ()
    places = [folder / "node_modules" / name for folder in (start, *start.parents) for name in names]
    return spec.startswith((".", "/")) or any(map(os.path.exists, [*places, Path(runner).parent / spec]))


def _program_of(packages: Path, package: str) -> str:
    """Its only program, or else the one with the package's name."""
    programs = json.loads((packages / package / "package.json").read_bytes()).get("bin")
    if isinstance(programs, dict) and len(set(programs.values())) == 1:
        return os.path.basename(str(next(iter(programs))))
    return os.path.basename(package)
