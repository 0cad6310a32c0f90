"""However a file is damaged, it is read or refused with a reason: no other error escapes.

The suite tries the same few hundred files each time. `FUZZ_SECONDS=120 pytest tests/fuzz` tries
new and larger ones, for that long on each parser, and also fails on one that is slow or swells.
"""

import os
import random
import time
from contextlib import nullcontext, suppress

import psutil
import pytest

from fuzz.damage import damaged
from fuzz.parsers import PARSERS
from tracepin.domain.errors import BadInput


def samples_of(name):
    return [each if isinstance(each, bytes) else each.encode() for each in PARSERS[name][1]]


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


@pytest.mark.skipif("FUZZ_SECONDS" not in os.environ, reason="FUZZ_SECONDS is not set")
@pytest.mark.parametrize("name", PARSERS)
def test_for_as_long_as_asked(tmp_path, name):
    check, samples, file = PARSERS[name][0], samples_of(name), tmp_path / "input"
    end, us, tried = time.monotonic() + float(os.environ["FUZZ_SECONDS"]), psutil.Process(), 0
    print(f"The last input is {file}")
    while time.monotonic() < end:
        file.write_bytes(damaged(random.choice(samples), random, most_repeats=20_000))
        began_s, began_bytes = time.process_time(), us.memory_info().rss
        with suppress(BadInput):
            check(file)
        assert time.process_time() - began_s < 3
        assert us.memory_info().rss - began_bytes < 200 << 20
        tried += 1
    print(f"{name}: {tried:,} inputs")
