"""Every gate and chore. `./run SESSION` sets a machine up and then calls these."""

import contextlib
import ctypes
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nox

nox.options.sessions = ["contracts", "tests", "lint"]
nox.options.reuse_venv = "yes"

ROOT = Path(__file__).parent
PACKAGE = ROOT / "reference_impl/cortex_ref"
REFERENCE = [
    *(PACKAGE / "plugins" / name for name in ("claude-code", "opencode", "scenarios")),
    *(PACKAGE / "sdk/examples" / name for name in ("word-count", "native-c")),
    *(f"cortex-ref:{part}" for part in ("memory", "memory-server", "serve", "mcp")),
    *(f"cortex-ref:{part}" for part in ("daemon", "prism", "agent-plugins")),
]
# Each npm package that nox keeps a copy of, and where its native program lies.
CLAUDE_CODE = ("@anthropic-ai/claude-code@2.1.358", "@anthropic-ai/claude-code-*/claude")
OPENCODE = ("opencode-ai@1.19.5", "opencode-*-*/bin/opencode")
BUN = ("bun@1.4.4", "@oven/bun-*/bin/bun")
SHORT_HOSTS = ("claude-code", "opencode", "codex")  # those that the tests marked `real_host_short` run
HOSTS = (*SHORT_HOSTS, "copilot", "gemini")
LAST_RELEASE = "b330ef8"
OXLINT = ("oxlint@1.100.0", ".bin/oxlint")
ACTIONLINT = "actionlint=1.7.12"
PR_SET_PDEATHSIG = 1
JUNIT_START = re.compile(rb"<\?xml[^>]*>\s*<testsuite")
NPM_OPTIONS = ("--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
HOLDS_OPENCODE = """import sys
from hookproof.engine.nested_plugins import plugins_below
from hookproof.hosts.opencode.discover import discover
paths = [*sys.argv[1:], *(nested for path in sys.argv[1:] for nested, _ in plugins_below(path))]
sys.exit(not any(any(discover(path)) for path in paths))"""
GATE_OPTIONS = {
    f"--{name}": f"--hookproof-{name}"
    for name in (
        "mcp",
        "mcp-call",
        "for",
        "suite",
        "only",
        "changed",
        "shard",
        "strict",
        "pedantic",
        "deep",
        "min-coverage",
        "jobs",
        "isolation",
        "host",
        "update-snapshots",
    )
}
TAKE_A_VALUE = (
    "--mcp",
    "--mcp-call",
    "--for",
    "--suite",
    "--only",
    "--changed",
    "--shard",
    "--min-coverage",
    "--jobs",
    "--isolation",
    "--host",
    "-k",
    "-n",
    "--junitxml",
    "--junit-xml",
)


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
    remove_old_junit(session)
    install(session)
    arguments, paths = [], []
    for before, word in zip(["", *session.posargs], session.posargs, strict=False):
        name, equals, value = word.partition("=")
        if word.startswith("-"):
            arguments.append(GATE_OPTIONS.get(name, name) + equals + value)
        elif before in TAKE_A_VALUE:
            arguments.append(word)
        else:
            paths.append(word)
    if not paths and not any(word.partition("=")[0] == "--mcp" for word in session.posargs):
        # Under `portable` some inputs are withheld, and `gate.untested` rightly warns of that.
        is_portable = "portable" in " ".join([*arguments, os.environ.get("HOOKPROOF_ISOLATION", "")])
        arguments += ["--hookproof-pedantic", *["--hookproof-strict"] * (not is_portable)]
        paths = REFERENCE
    arguments += (f"--hookproof={path}" for path in paths)
    # Settings and conftest files near a plugin are not the gate's.
    python = python_of(session)
    if attend([python, "-P", "-c", HOLDS_OPENCODE, *paths], session.invoked_from) == 0:
        provide_bun(session)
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
    code = attend([*pytest, "-c", ROOT / "pyproject.toml", *arguments], session.invoked_from)
    conclude(session, 2 if code == 4 else code, "a contract failed")  # 4 is pytest's for bad usage


@nox.session
def tests(session: nox.Session) -> None:
    """The project's own tests."""
    install(session, "test")
    provide_bun(session)
    provide_oxlint(session)
    # Many tests wait out a time limit, so a worker for each core would leave the cores idle.
    workers = (os.cpu_count() or 1) * 3 // 2
    session.run("pytest", "-q", "-n", str(workers), "--dist=worksteal", *session.posargs)


@nox.session
def lint(session: nox.Session) -> None:
    """ruff, mypy, import-linter, shellcheck, actionlint and tsc."""
    install(session, "lint")
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("lint-imports", "--no-cache")
    scripts = [
        str(path) for root in ("harness", "reference_impl", "action") for path in Path(root).rglob("*.sh")
    ]
    session.run("shellcheck", "--external-sources", "--source-path=SCRIPTDIR", "run", ".ci/run", *scripts)
    session.run(actionlint(session), *map(str, Path(".github/workflows").glob("*.yml")), external=True)
    for script in Path("harness").rglob("*.cjs"):
        session.run("node", "--check", str(script), external=True)
    session.run("npm", "install", "--no-package-lock", "--prefer-offline", *NPM_OPTIONS, external=True)
    session.run("node_modules/.bin/tsc", external=True)


@nox.session
def hosts(session: nox.Session) -> None:
    """Compare the simulated hosts with the real ones. `-- -m real_host_short` runs a short part."""
    install(session, "test")
    provide_bun(session)
    conclude(
        session,
        provide_hosts(session, SHORT_HOSTS if "real_host_short" in session.posargs else HOSTS),
        "a host was not installed",
    )
    session.run("pytest", "-q", "-n", "auto", "--dist=worksteal", "-m", "real_host", *session.posargs)


@nox.session
def bench(session: nox.Session) -> None:
    """Speed and memory, as ratios measured in one run. Name some benchmarks after `--` to run those alone."""
    # From a wheel, as users have it.
    session.install("--force-reinstall", "--no-deps", ".")
    session.install(".[embeddings]" if "recall" in (session.posargs or ["recall"]) else ".")
    provide_bun(session)
    yardsticks = {
        "check": lambda: [real_host(session, *CLAUDE_CODE)],
        "depth": lambda: [last_release(session)],
        "opencode": lambda: [real_host(session, *OPENCODE)],
    }
    names = session.posargs or sorted(
        path.name.removesuffix("_speed.py") for path in ROOT.glob("benchmarks/*_speed.py")
    )
    benchmarks = [[f"{name}_speed.py", *yardsticks.get(name, list)()] for name in names]
    python = Path(session.bin, "python")
    codes = [subprocess.run([python, f"benchmarks/{name}", *rest]).returncode for name, *rest in benchmarks]
    if any(codes):
        session.error("a target was missed, or could not be measured")


def last_release(session: nox.Session) -> str:
    """Its `hookproof`, in an environment of its own."""
    argv = ("python", "-m", "chores.verdicts.install", LAST_RELEASE, str(session.cache_dir))
    python = session.run(*argv, silent=True, stderr=None)
    return str(Path(str(python).strip()).with_name("hookproof"))


@nox.session
def stability(session: nox.Session) -> None:
    """The same verdicts under load, as another user, and so on. Name parts after `--` to run those alone."""
    install(session)
    provide_bun(session)
    targets = [f"--target={target}" for target in REFERENCE]
    code = attend([python_of(session), "-m", "chores.stability", *targets, *session.posargs])
    conclude(session, code, "a verdict is not stable")


@nox.session
def verdicts(session: nox.Session) -> None:
    """`-- REV` prints every result on the fixtures and the reference that differs from that revision's."""
    install(session)
    provide_bun(session)
    options = [f"--cache={session.cache_dir}", *(f"--target={target}" for target in REFERENCE)]
    code = attend([python_of(session), "-m", "chores.verdicts", *options, *session.posargs])
    conclude(session, code, "some results differ")


@nox.session
def traces(session: nox.Session) -> None:
    """Renew the stored traces that most contract tests judge."""
    install(session)
    provide_bun(session)
    session.run("python", "-m", "chores.stored_traces")


@nox.session
def release(session: nox.Session) -> None:
    """Build, run the gate from a clean install of the sdist and of the wheel, run `hosts`, and report."""
    attend([sys.executable, "-m", "chores.release.old_report", *session.posargs])  # an install can fail
    install(session, "test")
    provide_bun(session)
    provide_hosts(session, HOSTS)  # for their versions; without them, the part `hosts` is BLOCKED
    targets = [f"--target={target}" for target in REFERENCE]
    code = attend([python_of(session), "-m", "chores.release", *targets, *session.posargs])
    conclude(session, code, "a part failed")


def remove_old_junit(session: nox.Session) -> None:
    """Or an earlier pass would outlive a failed install. Any flag counts, since it may be mistyped."""
    if {"-h", "--help"} & set(session.posargs):
        return
    for before, word in itertools.pairwise(["", *session.posargs]):
        file = os.path.join(session.invoked_from, os.path.expanduser(word.rpartition("=")[2]))
        if ("=" in word or before.startswith("-")) and before != "--strict" and os.path.isfile(file):
            with contextlib.suppress(OSError), open(file, "rb") as opened:
                if JUNIT_START.match(opened.read(200)):
                    os.remove(file)


def python_of(session: nox.Session) -> Path:
    return Path(sys.executable) if session.venv_backend == "none" else Path(session.bin, "python")


def attend(argv: list[str | Path], cwd: str | Path = ROOT) -> int:
    """Pass a signal on, and wait while the command cleans up. `subprocess.run` would kill it or leave it."""

    def end_with_nox() -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)

    started, received = [], []

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        for process in started:
            process.terminate()

    before = {number: signal.signal(number, pass_on) for number in (signal.SIGINT, signal.SIGTERM)}
    started.append(process := subprocess.Popen(argv, cwd=cwd, preexec_fn=end_with_nox))
    if received:
        process.terminate()
    code = process.wait()
    for number, handler in before.items():
        signal.signal(number, handler)
    if received:
        sys.exit(128 + received[0])
    return code


def conclude(session: nox.Session, code: int, failure: str) -> None:
    if code == 1:
        session.error(failure)
    if code:
        sys.exit(code)  # nox would turn every code into 1


def npm_program(session: nox.Session, package: str, pattern: str) -> Path | None:
    """The project's own copy of a native program, installed once. None if npm cannot supply it."""
    folder = session.cache_dir.resolve() / package.replace("/", "+")
    if not any(folder.glob(f"node_modules/{pattern}")) and shutil.which("npm"):
        session.log(f"Installing {package}")
        attend(["npm", "install", "--prefix", folder, "--fetch-retries=1", *NPM_OPTIONS, package])
    # Of several builds, the plainest name is the one for this machine's usual C library and processor.
    return min(folder.glob(f"node_modules/{pattern}"), key=lambda path: len(str(path)), default=None)


def real_host(session: nox.Session, package: str, pattern: str) -> str:
    return str(npm_program(session, package, pattern) or session.error(f"npm could not install {package}"))


def actionlint(session: nox.Session) -> str:
    """The one on PATH if it is the pinned version, or else conda-forge's."""
    folder = session.cache_dir.resolve() / ACTIONLINT
    for found in filter(None, (shutil.which("actionlint"), shutil.which("actionlint", path=folder / "bin"))):
        said = subprocess.run([found, "-version"], capture_output=True, text=True).stdout
        if ACTIONLINT.partition("=")[2] in re.findall(r"[\d.]+", said):
            return found
    if not (conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)):
        session.error(f"BLOCKED: install {ACTIONLINT}, or micromamba or conda to fetch it with")
    channel = ("--override-channels", "--channel", "conda-forge")
    session.run(
        conda, "create", "--quiet", "--yes", "--prefix", str(folder), *channel, ACTIONLINT, external=True
    )
    return str(folder / "bin/actionlint")


def provide_hosts(session: nox.Session, hosts: tuple[str, ...]) -> int:
    """The pinned versions, inside `.nox`. Gives 127 where npm cannot supply them."""
    env = {**os.environ, "XDG_CACHE_HOME": str(session.cache_dir.resolve())}
    for host in hosts:
        variable = f"HOOKPROOF_{host.partition('-')[0].upper()}"
        if variable not in os.environ:
            argv = [python_of(session), "-m", "hookproof", "hosts", "install", host]
            done = subprocess.run(argv, env=env, stdout=subprocess.PIPE, text=True)
            if done.returncode:
                return done.returncode
            os.environ[variable] = done.stdout.strip()
    return 0


def provide_bun(session: nox.Session) -> None:
    """With no Bun on PATH and none from npm, what needs it is BLOCKED."""
    if not shutil.which("bun") and (bun := npm_program(session, *BUN)):
        os.environ["PATH"] += os.pathsep + str(bun.parent)


def provide_oxlint(session: nox.Session) -> None:
    oxlint = npm_program(session, *OXLINT) or session.error(f"BLOCKED: npm could not install {OXLINT[0]}")
    os.environ["PATH"] = f"{oxlint.parent}{os.pathsep}{os.environ['PATH']}"
