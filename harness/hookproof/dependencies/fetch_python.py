"""Fill uv's cache with wheels. Nothing is built, and uv never sees a file of the plugin's."""

import json
import os
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import tomlkit
from packaging.requirements import InvalidRequirement, Requirement

from hookproof.common.atomic_write import write_whole
from hookproof.dependencies.cache import packages_folder
from hookproof.dependencies.declared import NOT_FROM_A_REGISTRY, Failures, NotFetched, PythonPackages
from hookproof.dependencies.installers import InstallerFailed, draft_folder, run_installer
from hookproof.sandbox.guest.hookproof_runners.uv import INDEXES
from hookproof.sandbox.toolchain import find_toolchain

_VERSION = re.compile(r"(?:python|cpython[@-]?)?([\d<>=!~][\d<>=!~.,* ]*(?:(?:a|b|rc)\d+)?)")
_VARIABLES = {"index-url": "UV_DEFAULT_INDEX", "extra-index-url": "UV_INDEX", "find-links": "UV_FIND_LINKS"}


def fetch_python(wanted: PythonPackages) -> Failures:
    yield from (NotFetched(text, NOT_FROM_A_REGISTRY) for text in wanted.requirements if not _is_a_name(text))
    requirements = list(filter(_is_a_name, wanted.requirements))
    if not (version := _VERSION.fullmatch(wanted.python)) and wanted.python not in ("", "python", "python3"):
        yield NotFetched(f"Python `{wanted.python}`", "that is no version, and a plugin's program is not run")
    with draft_folder() as folder:
        (folder / "uv.toml").touch()  # it ends uv's search for a project's settings
        (folder / "pins.txt").write_text("\n".join(filter(_is_a_name, wanted.pins)), encoding="utf-8")
        request = version[1] if version else "3"
        try:
            python = _python(request, folder)
        except InstallerFailed as failure:
            yield NotFetched(f"Python {request}", str(failure))
            return
        if requirements and (why := _why_not(requirements, python, folder)):
            alone = {
                name: _why_not([name], python, folder) if requirements[1:] else why for name in requirements
            }
            failed = {name: reason for name, reason in alone.items() if reason}
            yield from (NotFetched(*pair) for pair in (failed or {", ".join(requirements): why}).items())
        if requirements:
            _compile(python, folder)
        if requirements and wanted.locked_for is not None:
            _lock(requirements, wanted.locked_for, python, folder)


def _lock(requirements: list[str], pythons: str, python: str, folder: Path) -> None:
    """To lock a project, uv reads about packages that only other platforms and Pythons need."""
    project = {"name": "hookproof-draft", "version": "0", "dependencies": requirements}
    supported = {"requires-python": pythons} if pythons else {}
    (folder / "pyproject.toml").write_text(tomlkit.dumps({"project": project | supported}), encoding="utf-8")
    with suppress(InstallerFailed):
        _uv(folder, "lock", "--no-build", f"--python={python}")


def _compile(python: str, folder: Path) -> None:
    """A sandbox cannot keep bytecode in the cache, and would compile each package on every run."""
    wheels = map(str, (packages_folder() / "uv").glob("archive-*"))
    with suppress(InstallerFailed):  # a package may hold a file for another version of Python
        run_installer(python, ["-I", "-S", "-m", "compileall", "-qq", str(folder), *wheels], folder, {})


def _is_a_name(text: str) -> bool:
    """And no URL, path, archive or option."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return False
    is_a_file = re.search(r"\.(whl|zip|tar|t[gbx]z|gz|bz2|xz|zst|txt)$", requirement.name)
    return text.isprintable() and not requirement.url and not is_a_file


def _uv(folder: Path, *arguments: str) -> str:
    env = {
        "PATH": os.pathsep.join(
            find_toolchain(["python", "uv"]).folders
        ),  # so it finds the Python that a hook will
        "UV_CACHE_DIR": str(packages_folder() / "uv"),
        "UV_NO_CACHE": "0",
        "UV_PYTHON_INSTALL_DIR": str(packages_folder() / "python"),
    }
    return run_installer("uv", ["--color=never", *arguments], folder, env)


def _python(request: str, folder: Path) -> str:
    # From the root, since uv would start the Python of a `.venv` above a cache that lies in a checkout.
    find = partial(_uv, Path("/"), "python", "find", "--no-project", request)
    with suppress(InstallerFailed):
        return find().strip()
    if os.environ.get("UV_PYTHON_DOWNLOADS") == "never":
        raise InstallerFailed("none is on PATH, and UV_PYTHON_DOWNLOADS forbids a download")
    _uv(folder, "python", "install", "--quiet", "--no-bin", request)
    return find().strip()


def _why_not(requirements: list[str], python: str, folder: Path) -> str | None:
    (folder / "wanted.txt").write_text("\n".join(requirements), encoding="utf-8")
    common = ("--only-binary=:all:", f"--python={python}", "--constraints=pins.txt")
    try:
        _keep_indexes(
            _uv(folder, "pip", "compile", *common, "--emit-index-url", "--emit-find-links", "wanted.txt")
        )
        with draft_folder() as target:
            _uv(
                folder,
                "pip",
                "install",
                "--quiet",
                *common,
                f"--target={target}",
                "--requirements=wanted.txt",
            )
    except InstallerFailed as failure:
        return str(failure)
    return None


def _keep_indexes(resolution: str) -> None:
    """uv files a package under its index, so a check must name the same ones. It gets no credentials."""
    variables = {}
    for option, variable in _VARIABLES.items():
        urls = [re.sub(r"//[^/]*@", "//", url) for url in re.findall(rf"(?m)^--{option} (.+)$", resolution)]
        if urls:
            variables[variable] = ("," if option == "find-links" else " ").join(urls)
    write_whole({packages_folder() / INDEXES: json.dumps(variables).encode()})
