"""Run the slow part of a parametrized test a few cases ahead, since most of it is waiting."""

from concurrent.futures import ThreadPoolExecutor


def ahead(cases, work, width=4):
    """For a fixture: yields what gives `work(case)`. A worker that gets only some cases runs few others."""
    started = {}

    def result_of(case):
        index = cases.index(case)
        for place in range(index, min(index + 3 * width, len(cases))):
            if place not in started:
                started[place] = pool.submit(work, cases[place])
        return started[index].result()

    pool = ThreadPoolExecutor(width)
    yield result_of
    pool.shutdown(cancel_futures=True)
