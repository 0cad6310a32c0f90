"""A damaged mapping is read as far as it goes, or refused with a reason."""

import random

from tracepin.domain.anchor import Anchor, Frame, Stack
from tracepin.domain.errors import BadInput
from tracepin.linking.linker import Linker

MAPPING = b"""# pg_map_id: 1f2e
shop.Cart -> a.b:
# {"id":"sourceFile","fileName":"Cart.kt"}
    int count -> d
    1:3:void shop.Disk.write(int):40:42 -> c
    1:3:void save():12 -> c
    4:4:void load():0:0 -> c
    # {"id":"com.android.tools.r8.outlineCallsite","positions":{"1":2}}
shop.Moved -> a.e:
    1:2:void moved():0:1 -> f
    # {"id":"com.android.tools.r8.outline"}
"""
PIECES = [*b'-> : # { } ( ) " . 0 7 999999 null [] \xff \0'.split(), b"\n", b"\r", b" ", b""]
FRAMES = [
    Frame(function=name, line=line) for name in ("a.e.f", "a.b.c") for line in (1, 4, 2, None)
]
ANCHOR = Anchor(type="stack", name="", stacks=[Stack(frames=FRAMES, weight=9)])


def retraced(path, content):
    path.write_bytes(content)
    return [each.function for each in Linker([], mapping=path).retrace(ANCHOR).stacks[0].frames]


def check(path, seed):
    chance, content = random.Random(seed), MAPPING
    for _ in range(chance.randint(1, 8)):
        at = chance.randint(0, len(content))
        content = content[:at] + chance.choice(PIECES) + content[at + chance.choice([0, 1, 30]) :]
    try:
        return bool(retraced(path, content))
    except BadInput as refusal:
        return refusal.code == "BAD_MAPPING"


def test_no_damage_to_a_mapping_raises_anything_else(tmp_path):
    assert "shop.Disk.write" in retraced(tmp_path / "mapping.txt", MAPPING)
    assert [seed for seed in range(300) if not check(tmp_path / "mapping.txt", seed)] == []
