import hashlib
import pickle

import pytest
from chores.stored_traces import is_stored

from contracts.stored import report_on


@pytest.fixture(scope="session")
def checked(request, tmp_path_factory):
    """Gives an example's folder and its results. All tests and all xdist workers share one check of each."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if hasattr(request.config, "workerinput") else own

    def run(example, *, fixed, isolation="namespace"):
        key = repr(
            (example.contents(fixed=fixed), isolation, is_stored(example))
        )  # many twins are the same plugin
        kept = shared / f"{hashlib.sha256(key.encode()).hexdigest()}.pickle"
        if not kept.exists():
            root = example.write(tmp_path_factory.mktemp("example"), fixed=fixed)
            report = report_on(example, root, fixed=fixed, isolation=isolation)
            results = [result for target in report.targets for result in target.results]
            (draft := root.with_name("results")).write_bytes(pickle.dumps((root, results)))
            draft.replace(kept)
        return pickle.loads(kept.read_bytes())

    return run
