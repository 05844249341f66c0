"""`hookproof hosts record`, for a host on the shared driver."""

from collections.abc import Collection

from hookproof.engine.host_recordings import Recordings
from hookproof.hosts.command_hooks.experiments import loading, matchers, payloads, semantics
from hookproof.hosts.command_hooks.experiments.bench import Bench


def record_all(bench: Bench, left_out: Collection[str] = (), apart: str = "^$") -> Recordings:
    """The pinned version's experiments, repeated. The other arguments are those of `payloads.observe`."""
    experiments = {"semantics": semantics.observe, "matchers": matchers.observe, "loading": loading.observe}
    rows = {
        f"recordings/{name}.json": repeat(bench, bench.pinned(name)) for name, repeat in experiments.items()
    }
    return {**payloads.observe(bench, left_out, apart), **rows}
