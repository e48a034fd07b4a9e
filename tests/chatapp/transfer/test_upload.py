import io
import tracemalloc
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chatapp.transfer import upload

pytestmark = pytest.mark.django_db
PLACES = st.integers(0, 60)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.binary(max_size=50), st.lists(st.tuples(PLACES, PLACES), max_size=8), st.lists(st.tuples(PLACES, PLACES)))
def test_however_its_slices_overlap_an_upload_reads_as_the_file_did(ann, data, slices, reads):
    job = ann.imports.create(name="export", bytes_left=len(data))
    for offset, size in [*slices, (0, len(data))]:
        upload.add(job, 0, "export", offset, data[offset : offset + size])
        job.refresh_from_db()
    (member,) = upload.files(job)
    assert (job.bytes_left, member.size) == (0, len(data))
    with member.open() as file:
        for offset, size in reads:
            file.seek(offset)
            assert file.read(size) == data[offset : offset + size]
        assert file.seek(0, io.SEEK_END) == len(data)


def test_files_that_stay_open_hold_only_a_few_slices_between_them(ann):
    size, count = 2**20, 12
    job = ann.imports.create(name="export", bytes_left=size * count)
    for number in range(count):
        upload.add(job, number, f"{number}.zip", 0, bytes(size))
    tracemalloc.start()
    with ExitStack() as opened:
        for member in upload.files(job):
            opened.enter_context(member.open()).read(1)
        held, _peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < size * count / 2
