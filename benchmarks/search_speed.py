"""Time selective searches over 10,000 and 100,000 observations, through the `cortex_search` tool."""

import json
import random
import statistics
import sys
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from cortex_ref.memory import Store
from cortex_ref.tools.toolbox import Toolbox

SIZES = (10_000, 100_000)
MOST_TIMES_SLOWER = 3
MATCHES = 10
ROUNDS = 200
WORDS = [f"word{rank}" for rank in range(1, 20_001)]
# As in real text, a word's frequency falls with its rank. `word1` is in nearly every observation.
FREQUENCIES = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SEARCHES = {
    "a rare word": {"query": "zebra"},
    "a rare word, in one project": {"query": "zebra", "project": "project0"},
    "a rare and a common word": {"query": "zebra word1"},
    "the same, semantic": {"query": "zebra word1", "mode": "semantic"},
    "a rare word, multi_hop": {"query": "zebra", "mode": "multi_hop"},
}


def fill(store: Store, size: int) -> None:
    chance = random.Random(size)
    with store.database.transaction():
        store.sessions.ensure("bench", "bench")
        for number in range(size):
            words = chance.choices(WORDS, cum_weights=FREQUENCIES, k=40)
            words += ["zebra", "word1"] if number % (size // MATCHES) == 0 else []
            text = {"title": " ".join(words[:5]), "content": " ".join(words[5:])}
            store.observations.save({"session_id": "bench", "project": f"project{number % 10}", **text})


def seconds(toolbox: Toolbox, arguments: dict[str, str]) -> float:
    start = time.perf_counter()
    answer = toolbox.call(toolbox.named("cortex_search"), arguments)
    taken = time.perf_counter() - start
    if len(json.loads(answer.text)["results"]) != MATCHES:
        raise SystemExit(f"{arguments} did not find its {MATCHES} observations")
    return taken


def main() -> int:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Store(Path(folder, "small.db"))) as small,
        closing(Store(Path(folder, "large.db"))) as large,
    ):
        for store, size in zip((small, large), SIZES, strict=True):
            fill(store, size)
        toolboxes, ratios = [Toolbox(store, ["cortex_search"]) for store in (small, large)], []
        print(f"{'median of ' + str(ROUNDS):30}{SIZES[0]:>10,}{SIZES[1]:>10,}")
        for name, arguments in SEARCHES.items():
            pairs = [[seconds(toolbox, arguments) for toolbox in toolboxes] for _ in range(ROUNDS)]
            few, many = (statistics.median(times) for times in zip(*pairs, strict=True))
            ratios.append(many / few)
            print(f"{name:30}{few * 1000:7.2f} ms{many * 1000:7.2f} ms{many / few:7.2f}x")
    is_met = max(ratios) <= MOST_TIMES_SLOWER
    print(f"worst {max(ratios):.2f}x; target at most {MOST_TIMES_SLOWER}x: {'met' if is_met else 'MISSED'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
