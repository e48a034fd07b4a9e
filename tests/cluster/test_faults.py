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


def broken_by(bugs, faults, folder, **options):
    command = (sys.executable, planted.__file__, " ".join(bug.__name__ for bug in bugs))
    return set(trial(partial(Single, command=command), folder, faults, SEED, **options).violations())


def test_the_checker_catches_publishing_before_the_commit(tmp_path):
    assert "shown word not stored" in broken_by(
        [planted.publishing_before_the_commit], ["full_disk_and_kill"], tmp_path, patience=5
    )


def test_the_checker_catches_a_planted_bug_for_each_of_its_other_promises(tmp_path):
    caught = {
        planted.one_group_for_everyone: {"another's event"},
        planted.storing_under_a_new_id: {"message not stored exactly once"},
        planted.sending_a_wrong_last_patch: {"view unlike a fresh load"},
        planted.running_each_tool_twice: {"tool ran twice"},
        planted.interrupting_nothing: {"left streaming", "stuck"},
    }
    assert broken_by(caught, ["deaf", "deaf", "kill"], tmp_path, patience=15) >= set().union(*caught.values())
