import pytest

from scenes.memory import MIB, JavaHeap, collect, count, kill, poll
from scenes.profiles import HeapProfile
from skills.tables import run_skill

MALLOC = "malloc@/apex/com.android.runtime/lib64/bionic/libc.so"
DECODE = "_ZN4shop6decodeEv@/data/app/lib/libshop.so"


def kinds(result):
    assert not result.checks
    assert all(claim.trace_status == "verified" for claim in result.claims)
    return [claim.kind for claim in result.claims]


def figures(result):
    return {figure.name: figure.value for figure in result.figures}


def test_native_memory_that_grows_is_a_leak_of_the_apps_deepest_function(scene, analyse):
    profile = HeapProfile(scene.app())
    for _ in range(4):
        profile.allocate(MIB, MALLOC, DECODE, "com.example.shop.Feed.load")
        profile.allocate(MIB, MALLOC, DECODE, "com.example.shop.Cart.load")
        profile.allocate(2 * MIB, MALLOC, "com.example.shop.Feed.draw", freed=2 * MIB)
        profile.allocate(MIB, MALLOC, "glDraw@/vendor/lib64/libGLES.so").dump()
    result = analyse(scene)
    assert kinds(result) == ["native_leak"]
    assert result.claims[0].cost_bytes == 8 * MIB
    assert "`shop::decode" in result.claims[0].text
    assert result.trace.not_recorded == []


def test_native_memory_allocated_once_is_not_called_a_leak(scene, analyse):
    profile = HeapProfile(scene.app()).allocate(4 * MIB, MALLOC, DECODE)
    for _ in range(4):
        profile.allocate(4096, MALLOC, "com.example.shop.Feed.load").dump()
    assert kinds(analyse(scene)) == ["native_memory"]


def test_java_allocations_are_churn_and_never_a_leak(scene, analyse):
    profile = HeapProfile(scene.app(), "com.android.art")
    for _ in range(3):
        profile.allocate(30 * MIB, "java.lang.StringBuilder.toString", "com.example.shop.Log.line")
        profile.allocate(MIB // 4, "com.example.shop.Feed.load").dump()
    result = analyse(scene)
    assert kinds(result) == ["allocation"]
    assert "`com.example.shop.Log.line` went through 90.0 MiB" in result.claims[0].text


def test_native_memory_is_churn_only_at_four_times_the_rate_of_java(scene, analyse):
    profile = HeapProfile(scene.app())
    for _ in range(3):
        profile.allocate(20 * MIB, MALLOC, DECODE, freed=20 * MIB)
        profile.allocate(2 * MIB, MALLOC, "com.example.shop.Feed.load", freed=2 * MIB).dump()
    result = analyse(scene)
    assert kinds(result) == ["allocation"]
    assert "60.0 MiB of short-lived native memory" in result.claims[0].text


def test_leaks_by_two_unrelated_fields_stay_two(scene, analyse):
    heap = JavaHeap(scene.app())
    for field in ("com.example.shop.Bus.last", "com.example.shop.App.top"):
        heap.static(field, heap.activity("com.example.shop.Cart", MIB, is_destroyed=True))
    heap.dump()
    assert kinds(analyse(scene)) == ["leak", "leak"]


def test_a_destroyed_activity_in_a_static_list_is_traced_to_the_store(scene, analyse, tree):
    heap = JavaHeap(scene.app())
    screens = [
        heap.activity("com.example.shop.Cart", 2 * MIB, is_destroyed=is_destroyed)
        for is_destroyed in (True, True, False)
    ]
    heap.static("com.example.shop.Bus.listeners", heap.list_of(screens))
    heap.dump()
    bus = """package com.example.shop;
class Bus {
    static final List<Object> listeners = new ArrayList<>();
    static void register(Object listener) {
        listeners.add(listener);
    }
}"""
    result = analyse(scene, tree({"com/example/shop/Bus.java": bus}))
    assert kinds(result) == ["leak"]
    assert (result.claims[0].anchors[0].count, result.claims[0].cost_bytes) == (2, 4 * MIB)
    [cause] = result.references(result.source_claim_bindings[0].cause_reference_ids)
    assert cause.line_range.start == 5


def test_a_living_or_weakly_held_activity_is_no_leak(scene, analyse):
    heap = JavaHeap(scene.app())
    heap.static("com.example.shop.App.top", heap.activity("a.Cart", MIB, is_destroyed=False))
    gone = {"java.lang.ref.Reference.referent": heap.activity("a.Cart", MIB, is_destroyed=True)}
    heap.static("com.example.shop.App.last", heap.new("java.lang.ref.WeakReference", fields=gone))
    heap.dump()
    assert kinds(analyse(scene)) == []


def test_a_cache_is_blamed_and_not_the_singleton_that_has_it(scene, analyse):
    heap = JavaHeap(scene.app())
    pixels = [{"com.example.shop.Photo.data": heap.new("byte[]", MIB)} for _ in range(6)]
    photos = heap.list_of([heap.new("com.example.shop.Photo", fields=each) for each in pixels])
    small = heap.new("byte[]", MIB // 2)
    fields = {"com.example.shop.Repo.cache": photos, "com.example.shop.Repo.buffer": small}
    heap.static("com.example.shop.Repo.instance", heap.new("com.example.shop.Repo", fields=fields))
    heap.dump()
    result = analyse(scene)
    assert kinds(result) == ["retained"]
    assert result.claims[0].text.startswith("`com.example.shop.Repo.cache` keeps 6.0 MiB")


def test_classes_that_multiply_or_should_be_shared(scene, analyse):
    app = scene.app()
    for listeners in (10, 200):
        heap = JavaHeap(app)
        made = {"com.example.shop.Listener": listeners, "com.example.shop.Row": 300}
        made |= {"com.google.gson.Gson": 12, "retrofit2.Retrofit": 2}
        objects = [heap.new(name) for name, instances in made.items() for _ in range(instances)]
        heap.static("com.example.shop.Bus.all", heap.list_of(objects))
        heap.dump()
    result = analyse(scene)
    assert kinds(result) == ["growth", "duplicates"]
    assert "The first dump had 10." in result.claims[0].text


@pytest.mark.parametrize(
    ("field", "bitmaps", "found"),
    [
        ("com.example.shop.Covers.all", 5, ["retained"]),
        ("android.view.WindowManagerGlobal.mViews", 5, ["native_backed"]),
        ("android.view.WindowManagerGlobal.mViews", 2, []),
    ],
)
def test_the_pixels_of_bitmaps_count_once(scene, analyse, field, bitmaps, found):
    heap = JavaHeap(scene.app())
    heap.static(field, heap.list_of([heap.bitmap(8 * MIB) for _ in range(bitmaps)]))
    heap.dump()
    result = analyse(scene)
    assert kinds(result) == found
    assert all(round(claim.cost_bytes / MIB) == 40 for claim in result.claims)


def churn(app, collections, section):
    for _ in range(collections):
        with app.main.section("bind"):
            app.main.run(0.2)
        with app.main.section(section):
            collect(app.main.run(4).process, 30)
            app.main.run(20)
        app.main.sleep(100)


def test_collections_are_put_down_to_the_section_in_which_they_began(scene, analyse):
    churn(scene.app(), 8, "format")
    result = analyse(scene)
    assert kinds(result) == ["cpu", "gc"]
    assert result.claims[1].anchors[0].name == "format"
    assert round(result.claims[1].cost_ms) == 240


def test_the_heaps_growth_says_more_than_when_collections_began(scene, analyse):
    app = scene.app()
    for _ in range(6):
        with app.main.section("parse"):
            for size_kb in range(1000, 9000, 1000):
                count(app.main.run(0.05), "Heap size (KB)", size_kb)
        with app.main.section("bind"):
            collect(app.main.run(0.2).process, 30)
            app.main.run(0.2)
        app.main.sleep(100)
    assert [claim.anchors[0].name for claim in analyse(scene).claims] == ["parse"]


def test_a_few_collections_are_no_finding(scene, analyse):
    churn(scene.app(), 3, "format")
    result = analyse(scene)
    assert "gc" not in kinds(result)
    assert figures(result)["memory.collections"] == 3


def test_collections_with_no_section_still_count(scene, analyse):
    app = scene.app()
    for _ in range(6):
        collect(app.main.sleep(100).process, 30)
    assert kinds(analyse(scene)) == ["gc"]


def test_a_rising_floor_is_growth_and_a_sawtooth_or_a_bystander_is_not(scene, analyse):
    app, bystander = scene.app(), scene.process("com.example.other")
    for second in range(9):
        poll(app.main.sleep(1000).process, anon_mib=100 + 10 * second)
        poll(bystander.main.sleep(1000).process, anon_mib=100 + 90 * second)
        count(app.main, "Heap size (KB)", 20_000 + second % 3 * 30_000)
    result = analyse(scene)
    assert kinds(result) == ["memory_growth"]
    assert result.claims[0].cost_bytes == 60 * MIB
    assert figures(result)["memory.peak_rss_bytes"] == 230 * MIB


def test_bitmaps_that_pile_up_are_put_down_to_their_section(scene, analyse):
    app = scene.app()
    for second in range(9):
        with app.main.sleep(1000).section("decodeCover"):
            count(app.main.run(0.5), "Bitmap Memory", second * 8 * MIB)
    [claim] = analyse(scene).claims
    assert "bitmap memory" in claim.text
    assert (claim.anchors[0].type, claim.anchors[0].name) == ("slices", "decodeCover")


@pytest.mark.parametrize("told_by", ["counter", "section", "instant", "kernel"])
def test_only_the_apps_own_kill_is_a_finding(scene, analyse, told_by):
    app, bystander = scene.app(), scene.process("com.example.other")
    poll(app, anon_mib=850)
    kill(bystander, told_by)
    assert kinds(analyse(scene)) == []
    kill(app, told_by)
    result = analyse(scene)
    assert kinds(result) == ["low_memory_kill"]
    assert "900.0 MiB" in result.claims[0].text
    assert figures(result)["memory.kills"] == 2


def test_the_kill_of_a_cached_app_is_no_finding(scene, analyse):
    app = scene.app()
    poll(app, anon_mib=100, oom_score=950)
    kill(app, "counter")
    result = analyse(scene)
    assert (kinds(result), figures(result)["memory.kills"]) == ([], 1)


def test_the_app_in_front_is_the_one_whose_last_score_is_zero(scene, tmp_path):
    for name, scores in (("com.example.shop", (900, 0)), ("com.example.other", (0, 900))):
        process = scene.process(name)
        for score in scores:
            poll(process.main.sleep(100).process, anon_mib=10, oom_score=score)
    listed = run_skill(scene, "processes", tmp_path)
    assert [row["name"] for row in listed if row["is_in_front"]] == ["com.example.shop"]


def test_a_question_about_memory_that_was_not_recorded_gets_the_command(scene, analyse):
    scene.app().main.run(5)
    notes = analyse(scene, question="why does it leak?").trace.not_recorded
    assert any("tracepin record --scene memory --package com.example.shop" in n for n in notes)
