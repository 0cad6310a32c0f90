"""The code graph, which needs no index."""

import pytest

from tracepin.codebases.scope import folder_scope
from tracepin.index.graph import Graph


@pytest.fixture
def named(app, tree):
    def run(files, name):
        return Graph([folder_scope(tree(files), app.settings)]).named(name, 5).definitions

    return run


def symbols(edges):
    return [edge.location.symbol + "?" * (not edge.is_resolved) for edge in edges]


def test_one_call_gives_the_definition_and_all_around_it(named, shop):
    (warm,) = named(shop, "shop.Cache#warm")
    assert (str(warm.location), warm.kind) == ("src/main/shop/Cache.java:10", "function")
    assert symbols(warm.callers) == ["start"]
    assert symbols(warm.callees) == ["Cache.readEntries"]
    assert symbols(warm.overrides) == ["Store.warm"]
    assert symbols(warm.tests) == ["CacheTest.readEntries"]
    assert [(label.line, label.text) for label in warm.labels] == [(11, "Cache.warm")]


def test_an_interface_comes_first_and_tests_last(named, shop):
    store, cache = named(shop, "warm")
    assert (symbols(store.overridden_by), symbols(store.callers)) == (["Cache.warm"], ["start"])
    assert cache.location.symbol == "Cache.warm"
    assert [each.is_test for each in named(shop, "readEntries")] == [False, True]


def test_a_call_to_another_class_of_the_same_method_is_no_edge(named):
    files = {
        "Oven.kt": "class Oven {\n  fun warm() {}\n}",
        "Pool.kt": "class Pool {\n  fun warm() {}\n}",
        "Use.kt": """fun bake(oven: Oven) = run { oven.warm() }
fun swim(pool: Pool) = pool.warm()
fun later(oven: Oven) = post(oven::warm)
fun cast(thing: Any) { if (thing is Oven) thing.warm() }
fun guess(things: List<*>) = things.forEach { it.warm() }
// oven.warm()""",
    }
    assert symbols(named(files, "Oven.warm")[0].callers) == ["bake", "later", "cast", "guess?"]


def test_a_label_is_followed_through_a_wrapper(named):
    files = {
        "A.kt": """import android.os.Trace
fun beginTrace(name: String) { Trace.beginSection("app:" + name) }
fun bind(row: String) { beginTrace("bind " + row) }
fun outer() { bind("x") }"""
    }
    assert [label.text for label in named(files, "bind")[0].labels] == ["app:bind *"]
    assert named(files, "outer")[0].labels == []


def test_native_code(named):
    files = {
        "a.cpp": "int Mixer::mix(int a) {\n  return a;\n}\n"
        "static int *\nplay() {\n  step();\n}\nvoid step() {}"
    }
    assert symbols(named(files, "step")[0].callers) == ["play"]
    assert len(named(files, "Mixer::mix")) == len(named(files, "play")) == 1


@pytest.mark.parametrize("name", ["Basket.warm", "", ".", "(", "a[*", "缓存", "\ud800"])
def test_no_such_name(named, shop, name):
    assert named(shop, name) == []


def test_a_search_that_runs_out_of_time_says_so(app, tree, shop):
    graph = Graph([folder_scope(tree(shop), app.settings)])
    graph._deadline = 0
    found = graph.named("Cache.warm", 5)
    assert found.definitions[0].callers == []
    assert "Time ran out" in found.gaps[0]


def test_a_constructor_is_called_where_its_class_is_made(named):
    files = {
        "A.java": "class A {\n  A() {}\n  A(int n) {}\n}\nclass B {\n  void f() { new A(1); }\n}"
    }
    assert [symbols(each.callers) for each in named(files, "A")] == [["B.f"], [], ["B.f"]]


def test_the_command(cli, register):
    done = cli("codebase", "symbols", "Cache.warm", "--codebase-id", register())
    assert done.status == 0
    assert "  caller        start  src/main/shop/Main.kt:4" in done.out.splitlines()
