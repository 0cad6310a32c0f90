"""However a file is damaged, it is read or refused with a reason: no other error escapes.

The suite tries the same few hundred files each time. `benchmarks/fuzz.py` tries new ones.
"""

import random
from contextlib import nullcontext, suppress

import pytest

from fuzz.damage import damaged
from fuzz.parsers import PARSERS, samples_of
from tracepin.domain.errors import BadInput


@pytest.mark.parametrize("name", PARSERS)
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    check, samples, file = PARSERS[name][0], samples_of(name), tmp_path / "input"
    for sample in samples:
        file.write_bytes(sample)
        check(file)
    chance = random.Random(name)
    for _ in range(200):
        file.write_bytes(damaged(chance.choice(samples), chance, most_repeats=30))
        with suppress(BadInput):
            check(file)


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("mapping", b'{"1":2}', b"[" * 5000),
        ("mapping", b'{"1":2}', b'{"1":1e999}'),
        ("mapping", b":40:42", b":40:" + b"9" * 30),
        ("settings", b"= 4", b"= " + b"[" * 5000),
        ("skill", b'["ms",', b"[" * 5000),
    ],
    ids=lambda value: value[:12],
)
def test_what_longer_runs_have_found(tmp_path, name, right, wrong):
    [sample] = samples_of(name)
    assert right in sample
    (tmp_path / "input").write_bytes(sample.replace(right, wrong))
    with nullcontext() if name == "mapping" else pytest.raises(BadInput):
        PARSERS[name][0](tmp_path / "input")
