import sys
from functools import partial

import pytest

from tests.cluster.faults import planted
from tests.cluster.faults.injector import EVERYWHERE, IN_A_CLUSTER
from tests.cluster.faults.trial import shuffled, trial
from tests.cluster.sites import Cluster, Single

SEED = 1


@pytest.mark.parametrize(("make_site", "kinds"), [(Cluster, IN_A_CLUSTER), (Single, EVERYWHERE)], ids=["two", "one"])
def test_nothing_is_lost_under_one_fault_of_each_kind(tmp_path, make_site, kinds):
    evidence = trial(make_site, tmp_path, shuffled(kinds, len(kinds), SEED), SEED)
    assert evidence.violations() == {}
    seen = evidence.summary()
    assert [kind for kind in ("decide", "retry", "tool runs", "stopped", "interrupted") if not seen.get(kind)] == []


@pytest.mark.parametrize(
    ("bugs", "faults", "broken"),
    [
        ([planted.publishing_before_the_commit], ["full_disk_and_kill"], {"shown word not stored"}),
        (
            [
                planted.one_group_for_everyone,
                planted.storing_under_a_new_id,
                planted.leaving_out_the_last_word,
                planted.running_each_tool_twice,
                planted.interrupting_nothing,
            ],
            ["deaf", "kill"],
            {
                "another's event",
                "message not stored exactly once",
                "view unlike a fresh load",
                "tool ran twice",
                "left streaming",
                "stuck",
            },
        ),
    ],
    ids=["publishing early", "the others"],
)
def test_the_checker_catches_planted_bugs(tmp_path, bugs, faults, broken):
    command = (sys.executable, planted.__file__, " ".join(bug.__name__ for bug in bugs))
    assert trial(partial(Single, command=command), tmp_path, faults, SEED, patience=5).violations().keys() >= broken
