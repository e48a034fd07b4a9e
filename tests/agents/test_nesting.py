import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.nesting import MAX_DEPTH, shallow


@given(st.integers(MAX_DEPTH - 3, MAX_DEPTH + 3), st.text('[]{}"\\é', max_size=8), st.integers())
def test_only_depth_counts_and_no_bracket_in_a_string(depth, text, seed):
    value, random = text * 100, Random(seed)
    for _ in range(depth):
        value = random.choice([[text, value], {text: value}])
    if depth > MAX_DEPTH:
        with pytest.raises(ValueError, match="nested"):
            shallow(json.dumps(value))
    else:
        assert json.loads(shallow(json.dumps(value))) == value
