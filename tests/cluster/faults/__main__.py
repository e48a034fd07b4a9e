"""A long trial: `python -m tests.cluster.faults single|cluster [FAULTS] [SEED]`."""

import shutil
import sys
from pathlib import Path
from tempfile import mkdtemp

from tests.cluster.faults.injector import EVERYWHERE, IN_A_CLUSTER
from tests.cluster.faults.trial import shuffled, trial
from tests.cluster.sites import Cluster, Single


def main(shape="cluster", count="120", seed="1"):
    make_site, kinds = {"single": (Single, EVERYWHERE), "cluster": (Cluster, IN_A_CLUSTER)}[shape]
    folder = Path(mkdtemp(prefix="parley-faults-"))
    evidence = trial(make_site, folder, shuffled(kinds, int(count), int(seed)), int(seed))
    print(evidence.summary())
    if not (violations := evidence.violations()):
        shutil.rmtree(folder)
        return 0
    (folder / "all.log").write_text(evidence.log)
    print(f"The nodes' logs are in {folder / 'all.log'}")
    for promise, cases in violations.items():
        print(f"BROKEN, {len(cases)} times: {promise}")
        print(*(str(case)[:2000] for case in cases[:3]), sep="\n")
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
