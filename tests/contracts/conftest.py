import hashlib
import pickle

import pytest

from hookproof import check


@pytest.fixture(scope="session")
def checked(request, tmp_path_factory):
    """Gives an example's folder and its results. All tests and all xdist workers share one check of each."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if hasattr(request.config, "workerinput") else own

    def run(example, *, fixed, isolation="namespace"):
        key = repr((example.contents(fixed=fixed), isolation))  # many twins are the same plugin
        kept = shared / f"{hashlib.sha256(key.encode()).hexdigest()}.pickle"
        if not kept.exists():
            root = example.write(tmp_path_factory.mktemp("example"), fixed=fixed)
            results = [r for target in check([root], isolation=isolation).targets for r in target.results]
            (draft := root.with_name("results")).write_bytes(pickle.dumps((root, results)))
            draft.replace(kept)
        return pickle.loads(kept.read_bytes())

    return run
