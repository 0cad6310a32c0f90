import io
import re

import pytest

from tracepin.domain.anchor import Anchor, Frame, LockWait, Stack
from tracepin.linking.stacks.mapping import Mapping
from tracepin.linking.stacks.retrace import retrace

MAPPING = """\
# compiler: R8
# pg_map_id: 5b46fdc
shop.Cache -> a.a:
# {"id":"sourceFile","fileName":"Cache.kt"}
    java.util.List entries -> b
    1:3:void warm():20:22 -> a
    4:4:void shop.Disk.read(int):7:7 -> a
    4:4:void warm():25 -> a
    5:9:void clear(int):40:40 -> a
    1:2:void save():50:51 -> b
    3:3:void save():0:0 -> b
      # {"id":"com.android.tools.r8.outlineCallsite","positions":{"1":10,"2":11}}
    10:10:void save():53:53 -> b
    11:11:void save():54:54 -> b
shop.Cache$$ExternalSyntheticLambda0 -> a.b:
    1:1:void shop.Cache.lambda$warm$0():23:23 -> run
    1:1:void run():0 -> run
      # {"id":"com.android.tools.r8.synthesized"}
shop.Cache$$ExternalSyntheticOutline0 -> a.c:
    1:2:void m():1:2 -> a
      # {"id":"com.android.tools.r8.outline"}
shop.MainActivity -> shop.MainActivity:
    1:40:void onCreate(android.os.Bundle):30:69 -> onCreate
"""


def mapping(text=MAPPING, name="mapping.txt"):
    return Mapping(name, lambda: io.BytesIO(text.encode()))


def stack(*frames, file=None):
    parsed = [frame.partition(":") for frame in frames]
    listed = [
        Frame(function=function, file=file, line=int(line) if line else None)
        for function, _, line in parsed
    ]
    return Anchor(type="stack", name=listed[0].function, stacks=[Stack(frames=listed, weight=1)])


def shown(anchor):
    return [f"{frame.function}:{frame.line}" for frame in anchor.stacks[0].frames]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        (["a.a.a:2"], ["shop.Cache.warm:21"]),
        (["a.a.a:7"], ["shop.Cache.clear:40"]),
        (["a.a.a:4"], ["shop.Disk.read:7", "shop.Cache.warm:25"]),
        (["a.b.run:1"], ["shop.Cache.lambda$warm$0:23"]),
        (["a.c.a:2", "a.a.b:3"], ["shop.Cache.save:54"]),
        (["a.a.toString:9"], ["shop.Cache.toString:9"]),
        (["android.os.Looper.loop:5"], ["android.os.Looper.loop:5"]),
    ],
)
def test_a_frame_goes_back_to_what_was_written(frames, expected):
    assert shown(retrace(stack(*frames), mapping())) == expected


@pytest.mark.parametrize(
    "saved", ["\ufeff" + MAPPING.split("\n", 2)[2], MAPPING.replace("\n", "\r\n"), MAPPING.strip()]
)
def test_a_mapping_reads_the_same_however_it_was_saved(saved):
    anchor = stack("a.a.a:4", "shop.MainActivity.onCreate:2")
    assert retrace(anchor, mapping(saved)) == retrace(anchor, mapping())


def test_without_a_line_every_method_of_that_name_is_listed():
    shared, alone = retrace(stack("a.a.a", "a.a.b"), mapping()).stacks[0].frames
    assert [shared.function, *shared.alternatives] == ["shop.Cache.warm", "shop.Cache.clear"]
    assert (alone.function, alone.file, alone.alternatives) == ("shop.Cache.save", "Cache.kt", [])


def test_retracing_twice_does_not_move_a_line_twice():
    once = retrace(stack("shop.MainActivity.onCreate:2"), mapping())
    assert shown(retrace(once, mapping())) == ["shop.MainActivity.onCreate:31"]


def test_locks_heap_paths_and_slice_names_are_restored():
    lock = LockWait(blocked=Frame(function="void a.a.a(int)", line=5), count=1, wait_ms=1)
    anchor = Anchor(name="android.os.Handler: a.b", locks=[lock], held_by=["a.a.b"])
    readable = retrace(anchor, mapping())
    assert readable.name == "android.os.Handler: shop.Cache$$ExternalSyntheticLambda0"
    assert readable.locks[0].blocked.function == "shop.Cache.clear"
    assert readable.held_by == ["shop.Cache.entries"]


def test_an_apps_label_is_left_as_it_is():
    assert retrace(Anchor(name="a.b", is_app_label=True), mapping()).name == "a.b"


def test_a_found_mapping_with_the_frames_id_is_beyond_doubt():
    other = mapping(MAPPING.replace("5b46fdc", "0000000").replace("warm", "cool"))
    readable = retrace(stack("a.a.a:2", file="r8-map-id-5b46fdc"), None, lambda: [other, mapping()])
    assert (readable.name, readable.retrace_doubt) == ("shop.Cache.warm", None)


def test_a_mapping_with_another_id_is_refused_even_when_given():
    readable = retrace(stack("a.a.a:2", file="r8-map-id-1234567"), mapping())
    assert readable.name == "a.a.a"
    assert "1234567" in readable.retrace_doubt


def test_a_found_mapping_that_merely_fits_is_used_with_a_doubt():
    readable = retrace(stack("a.a.a:2"), None, lambda: [mapping()])
    assert readable.name == "shop.Cache.warm"
    assert "another build" in readable.retrace_doubt


@pytest.mark.parametrize(
    "frames",
    [
        ["shop.MainActivity.onCreate:35"],  # a debug build
        ["a.a.a:2", "shop.Cache.warm:21"],
        ["a.a.a:77"],
        ["a.a.z:1"],
    ],
)
def test_a_found_mapping_that_does_not_fit_is_left_alone(frames):
    assert shown(retrace(stack(*frames), None, lambda: [mapping()])) == frames


def test_two_found_mappings_that_fit_are_not_chosen_between():
    readable = retrace(stack("a.a.a:2"), None, lambda: [mapping(), mapping(name="other.txt")])
    assert readable.name == "a.a.a"
    assert "Several mappings" in readable.retrace_doubt


def on_disk(path):
    return Mapping(path.name, lambda: path.open("rb"))


def test_an_anr_dump_agrees_with_its_published_retrace(corpus):
    def frames(name):
        found = re.findall(r"^  at (\S+)\((.*):(\d+)\)$", (corpus / name).read_text(), re.M)
        return [Frame(function=function, file=file, line=line) for function, file, line in found]

    given = on_disk(corpus / "anr-measure-r8.mapping.txt")
    ours = []
    for frame in frames("anr-measure-r8.txt"):
        anchor = Anchor(type="stack", name="", stacks=[Stack(frames=[frame], weight=1)])
        # The published file lists the methods inlined in one frame from the outermost on.
        ours += reversed(shown(retrace(anchor, given)))
    published = frames("anr-measure-r8.golden.txt")
    assert ours == [f"{frame.function}:{frame.line}" for frame in published]


def test_a_proguard_style_mapping_names_a_sample_without_lines(corpus):
    given = on_disk(corpus / "simpleperf-r8-obfuscated.mapping.txt")
    assert retrace(stack("b.a.a.b.c.b.onItemClick"), None, lambda: [given]).name == (
        "com.example.android.displayingbitmaps.ui.ImageGridFragment.onItemClick"
    )


def test_a_stack_of_outlined_code_alone_is_kept():
    assert shown(retrace(stack("a.c.a:1"), mapping())) == ["a.c.a:1"]
