"""Every gate and chore. `./run SESSION` sets a machine up and then calls these."""

import shutil
import subprocess
import sys
from pathlib import Path

import nox

nox.options.sessions = ["contracts", "tests", "lint"]
nox.options.reuse_venv = "yes"

ROOT = Path(__file__).parent
REFERENCE = [ROOT / "reference_impl/cortex_ref/plugins/claude-code", "cortex-ref:memory", "cortex-ref:serve"]
CLAUDE_CODE = "@anthropic-ai/claude-code@2.1.358"
GATE_OPTIONS = {
    f"--{name}": f"--hookproof-{name}"
    for name in ("suite", "only", "strict", "jobs", "isolation", "update-snapshots")
}
TAKE_A_VALUE = ("--suite", "--only", "--jobs", "--isolation", "-k", "-n", "--junitxml")


def install(session: nox.Session, extra: str = "") -> None:
    """Once for each version of pyproject.toml, so that later runs are quick and work offline."""
    if session.venv_backend == "none":
        return
    stamp = Path(session.virtualenv.location, "installed-from")
    wanted = f"{ROOT}\n{(ROOT / 'pyproject.toml').read_text()}"
    if not stamp.exists() or stamp.read_text() != wanted:
        session.install("-e", f".[{extra}]" if extra else ".")
        stamp.write_text(wanted)


@nox.session
def contracts(session: nox.Session) -> None:
    """The gate: the reference, or the plugins named after `--`."""
    install(session)
    arguments, has_paths = [], False
    for before, word in zip(["", *session.posargs], session.posargs, strict=False):
        name, equals, value = word.partition("=")
        if word.startswith("-"):
            arguments.append(GATE_OPTIONS.get(name, name) + equals + value)
        elif before in TAKE_A_VALUE:
            arguments.append(word)
        else:
            arguments.append(f"--hookproof={word}")
            has_paths = True
    if not has_paths:
        arguments += ["--hookproof-strict", *(f"--hookproof={target}" for target in REFERENCE)]
    # Settings and conftest files near a plugin are not the gate's.
    python = sys.executable if session.venv_backend == "none" else Path(session.bin, "python")
    pytest = [
        python,
        "-P",
        "-m",
        "pytest",
        "-q",
        "-rN",
        "--noconftest",
        "-p",
        "no:cacheprovider",
    ]
    code = subprocess.run(
        [*pytest, "-c", ROOT / "pyproject.toml", *arguments], cwd=session.invoked_from
    ).returncode
    if code == 1:
        session.error("a contract failed")
    if code:
        sys.exit(2 if code == 4 else code)  # nox would turn every code into 1; 4 is pytest's for bad usage


@nox.session
def tests(session: nox.Session) -> None:
    """The project's own tests."""
    install(session, "test")
    session.run("pytest", "-q", "-n", "auto", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, mypy, import-linter and shellcheck."""
    install(session, "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")
    scripts = [str(path) for root in ("harness", "reference_impl") for path in Path(root).rglob("*.sh")]
    session.run("shellcheck", "--external-sources", "--source-path=SCRIPTDIR", "run", ".ci/run", *scripts)
    session.run("node", "--check", "harness/hookproof/sandbox/guest/preload.cjs", external=True)


@nox.session
def hosts(session: nox.Session) -> None:
    """Hold the recorded loading rules and the reference plugin to the real `claude plugin validate`."""
    install(session, "test")
    env = {"HOOKPROOF_CLAUDE": real_claude_code(session)}
    session.run("pytest", "-q", "-n", "auto", "-m", "real_host", *session.posargs, env=env)


@nox.session
def bench(session: nox.Session) -> None:
    """Speed and memory, as ratios measured in one run."""
    # From a wheel, as users have it.
    session.install("--force-reinstall", "--no-deps", ".")
    session.install(".")
    benchmarks = [["check_speed.py", real_claude_code(session)], ["suite_speed.py"]]
    python = Path(session.bin, "python")
    codes = [subprocess.run([python, f"benchmarks/{name}", *rest]).returncode for name, *rest in benchmarks]
    if any(codes):
        session.error("a target was missed, or could not be measured")


@nox.session
def release(session: nox.Session) -> None:
    """Install a wheel and a git URL outside the checkout, and run the gate from each."""
    install(session, "test")
    session.run("pytest", "-q", "-m", "installs", *session.posargs)


def real_claude_code(session: nox.Session) -> str:
    """The project's own copy of the host's native program."""
    if not shutil.which("npm"):
        session.error("npm is needed to install Claude Code")
    folder = session.cache_dir / CLAUDE_CODE.rpartition("/")[2]
    if not any(folder.glob("node_modules/@anthropic-ai/claude-code-*/claude")):
        session.run("npm", "install", "--prefix", str(folder), "--ignore-scripts", CLAUDE_CODE, external=True)
    return str(min(folder.resolve().glob("node_modules/@anthropic-ai/claude-code-*/claude")))
