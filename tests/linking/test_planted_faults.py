"""The benchmark's apps whose answer depends on what the trace holds, through the whole product."""

import pytest

from benchmarks.linking.planted import CASES, run


@pytest.mark.parametrize(
    "name",
    [
        "running: JSON in onCreate",
        "running: a busy wait",
        "running: a thread for each task",
        "running: string concatenation",
        "running: decode and scale, where the slice is the decoder's",
        "waiting: Room on the main thread",
        "waiting: inserts with no transaction",
        "waiting: opening, filling and reading a database",
        "waiting: package info for each app",
        "waiting: a sleep in Kotlin, and all that only looks like it",
        "teams: a sleep for each of five",
        "teams: a sleep in a mode that is on",
        "teams: a wait that the fix moved into a coroutine",
        "unlabelled: BitmapFactory's own slice inside a label",
        "unlabelled: the app's label is the platform's word",
        "unlabelled: a thread for each task, where the kernel's lock waits",
    ],
)
def test_the_fault_is_found_and_no_other_revision_is_corroborated(name, home, tmp_path):
    tally = run(name, CASES[name], tmp_path, verbose=False)
    assert tally["right"]
    assert not tally["false corroborated"]
