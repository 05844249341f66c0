"""How often `cortex_search` finds a memory from a paraphrase, with and without the default model.

It downloads that model. Then it times a search by meaning, which reads every vector.
"""

import json
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import yaml

from cortex_ref.cli.embeddings import downloaded
from cortex_ref.memory import Store
from cortex_ref.memory.embeddings import DEFAULT_MODEL
from cortex_ref.tools.toolbox import Toolbox

CASES = yaml.safe_load(Path(__file__).with_name("paraphrases.yaml").read_text("utf-8"))
PARTS = {"tuning": slice(0, None, 2), "held out": slice(1, None, 2), "all": slice(None)}
# Set just under the first measurement (71% and 75%), to catch a change for the worse.
LEAST_RECALL = 0.65
LEAST_QUIET = 0.65
SIZES = (1_000, 10_000, 100_000)


def titles(store: Store, query: str) -> list[str]:
    toolbox = Toolbox(store, ["cortex_search"])
    answer = toolbox.call(toolbox.named("cortex_search"), {"query": query, "mode": "semantic"})
    return [found["title"] for found in json.loads(answer.text)["results"]]


def report(name: str, store: Store) -> bool:
    """Whether the held-out queries meet the targets."""
    found = [(title, titles(store, query)) for title, _, query in CASES["memories"]]
    first, in_five = ([title in results[:top] for title, results in found] for top in (1, 5))
    quiet = [not titles(store, query) for query in CASES["unrelated"]]
    for part, chosen in PARTS.items():
        counts = (f"{sum(each[chosen])}/{len(each[chosen])}" for each in (first, in_five, quiet))
        print(f"{name + ', ' + part:20}" + "".join(f"{count:>16}" for count in counts))
    recall, quietness = (statistics.mean(each[PARTS["held out"]]) for each in (in_five, quiet))
    return recall >= LEAST_RECALL and quietness >= LEAST_QUIET


def grow(store: Store, size: int) -> None:
    """With copies of one vector: making each would take many minutes, and a scan costs the same."""
    with store.database.transaction():
        for number in range(store.stats()["observations"], size):
            save(store, f"Filler {number}", "word " * 40)
        store.database.rows(
            """INSERT OR IGNORE INTO embeddings
               SELECT id, (SELECT vectors FROM embeddings LIMIT 1) FROM observations"""
        )


def save(store: Store, title: str, content: str) -> None:
    store.observations.save({"session_id": "bench", "project": "shop", "title": title, "content": content})


def main() -> int:
    with tempfile.TemporaryDirectory() as folder, closing(Store(Path(folder, "recall.db"))) as store:
        store.sessions.ensure("bench", "shop")
        for title, content, *_ in CASES["memories"] + CASES["distractors"]:
            save(store, title, content)
        print(f"{'':20}{'found first':>16}{'in the first 5':>16}{'unrelated: none':>16}")
        report("words", store)
        store.embeddings.use(DEFAULT_MODEL, downloaded(DEFAULT_MODEL))
        is_met = report("model", store)
        for size in SIZES:
            grow(store, size)
            times = []
            for _, _, query in CASES["memories"][:5]:
                start = time.perf_counter()
                titles(store, query)
                times.append(time.perf_counter() - start)
            print(f"a search by meaning of {size:,} memories: {statistics.median(times) * 1000:.0f} ms")
    target = f"{LEAST_RECALL:.0%} in the first 5, and none for {LEAST_QUIET:.0%} of the unrelated"
    print(f"target with the model, held out: {target}: {'met' if is_met else 'MISSED'}")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
