"""What the known cases cannot show: bounds, broken files, passes and proposed paths."""

import pytest

from benchmarks.linking.known import anchor_of, status_of
from tracepin.codebases.scope import Scope, folder_scope
from tracepin.domain.limits import Limits
from tracepin.domain.source import LineRange
from tracepin.linking.linker import Linker
from tracepin.linking.resolve import resolver
from tracepin.linking.walk import forward

FEED = 'fun f() = trace("Load feed") {\n  load(500)\n}\nfun load(ms: Long) =\n  Thread.sleep(ms)\n'


def chain(length):
    """`step<n>` is on line n + 2, and the last one sleeps."""
    steps = "".join(f"fun step{n}() = step{n + 1}()\n" for n in range(length))
    site = 'fun f() = trace("Load feed") { step0() }\n'
    return f"{site}{steps}fun step{length}() = Thread.sleep(500)\n"


@pytest.fixture
def source(tree):
    return lambda files, **limits: folder_scope(tree(files), Limits(**limits))


def link(scope, **anchor):
    return Linker([scope]).link_all([anchor_of(**anchor)])[0]


def said(found):
    return [each.text for each in found.doubts]


def check(scope, *lines, path="A.kt"):
    cited = [scope.load(path).location(LineRange.at(line)) for line in lines]
    return Linker([scope]).check_path(anchor_of(), cited)


def test_a_class_that_only_a_resource_mentions_is_still_unused(source):
    files = {
        "AndroidManifest.xml": "<manifest/>",
        "res/values/strings.xml": "<string>Warmer</string>",
        "A.kt": 'class Warmer {\n fun warm() = trace("Load feed") { Thread.sleep(500) }\n}',
    }
    found = link(source(files), thread="main", on_main_thread=True, parents=["bindApplication"])
    assert said(found) == ["It lies in Warmer, which nothing in this source uses."]


def test_a_link_gives_the_site_the_calls_the_cause_and_its_fix(source):
    found = link(source({"A.kt": FEED}))
    path = [(str(each), each.symbol) for each in found.sites + found.calls + found.causes]
    assert path == [("A.kt:1", "f"), ("A.kt:2", "f"), ("A.kt:5", "load")]
    assert found.fix.startswith("Remove the sleep")


def test_a_minified_bundle_is_neither_a_site_nor_a_gap(source):
    bundle = 'function a(){Systrace.beginEvent("Load feed");b();Systrace.endEvent()}' * 200
    found = link(source({"A.kt": FEED, "assets/index.js": bundle}))
    assert (status_of(found), [str(each) for each in found.sites]) == ("corroborated", ["A.kt:1"])


def test_a_file_as_windows_saves_it_gives_the_same_lines(source):
    found = link(source({"A.kt": "\ufeff" + FEED.rstrip().replace("\n", "\r\n")}))
    assert (status_of(found), str(found.causes[0])) == ("corroborated", "A.kt:5")


def test_sentences_hold_no_text_of_the_source(source):
    found = link(source({"A.kt": FEED.replace("500", "4321")}))
    assert "not as long as this source says" in said(found)[0]
    assert "4321" not in found.model_dump_json(exclude={"sites", "calls", "causes"})


def test_a_sleep_far_down_is_a_rival_to_one_near_by(source):
    found = link(source({"A.kt": chain(90).replace("step0() }", "step0(); Thread.sleep(500) }")}))
    assert (found.doubts[0].kind, str(found.doubts[0].location)) == ("rival", "A.kt:92")


def test_calls_beyond_the_bound_are_a_doubt(source, monkeypatch):
    monkeypatch.setattr(forward, "_MAX_USES", 10)
    text = chain(20).replace("step0() }", 'step0(); File("a").readText() }')
    text = text.replace("Thread.sleep(500)", "1")
    found = link(source({"A.kt": text}), activity="io")
    assert (status_of(found), [each.kind for each in found.doubts]) == ("compatible", ["bound"])


def test_a_search_that_left_a_file_out_is_a_doubt(source):
    large = 'fun g() = trace("Load feed") { }\n' + "\n" * (1 << 20)
    found = link(source({"A.kt": FEED, "B.kt": large}, max_source_file_mib=1))
    assert [(each.kind, "B.kt" in each.text) for each in found.doubts] == [("unread_file", True)]


def test_a_file_that_ends_the_parser_costs_only_itself(source):
    bottomless = f'class B {{ String s = "Load feed"; int x = {"(" * 20_000}1{")" * 20_000}; }}'
    found = link(source({"A.kt": FEED, "B.java": bottomless}))
    assert (str(found.causes[0]), said(found)) == ("A.kt:5", ["B.java could not be parsed."])


def test_a_job_that_runs_out_of_steps_says_so(source, monkeypatch):
    monkeypatch.setattr(resolver, "_MAX_STEPS", 12)
    assert "too much code" in " ".join(said(link(source({"A.kt": chain(6)}))))


def test_many_anchors_share_their_passes(source, monkeypatch):
    names = [f"Feed{letter}" for letter in "ABCDEF"]
    files = {
        f"{name}.kt": f"package a.{name.lower()}\nimport b.{name}Store\n"
        f'fun f(store: {name}Store) = trace("{name}.load") {{ store.read() }}'
        for name in names
    }
    files["stores.kt"] = "package b\n" + "".join(
        f"class {name}Store {{ fun read() = Thread.sleep(500) }}\n" for name in names
    )
    passes, search = [], Scope.raw_lines
    monkeypatch.setattr(Scope, "raw_lines", lambda *given: passes.append(1) or search(*given))
    links = Linker([source(files)]).link_all([anchor_of(f"{name}.load") for name in names])
    assert [str(each.causes[0]) for each in links] == [f"stores.kt:{n}" for n in range(2, 8)]
    assert len(passes) == 1


def test_a_long_true_path_is_confirmed(source):
    scope = source({"A.kt": chain(40)})
    found = check(scope, *range(1, 43))
    assert (status_of(found), str(found.causes[0]), len(found.calls)) == (
        "corroborated",
        "A.kt:42",
        41,
    )


def test_a_cited_function_is_narrowed_to_its_statement(source):
    scope = source({"A.kt": FEED})
    whole = scope.load("A.kt").location(LineRange(start=1, end=5))
    found = Linker([scope]).check_path(anchor_of(), [whole])
    assert (status_of(found), [str(each) for each in found.causes]) == ("corroborated", ["A.kt:5"])


@pytest.mark.parametrize("lines", [(6,), (1, 6), (1, 2, 6)])
def test_real_code_that_the_section_does_not_reach_is_no_link(source, lines):
    found = check(source({"A.kt": FEED + "fun other() = Thread.sleep(500)\n"}), *lines)
    assert found.sites == []
    assert "reached" in found.reason


def test_a_path_through_another_thread_is_no_link(source):
    posted = FEED.replace("  load(500)", "  thread {\n load(500)\n }")
    assert check(source({"A.kt": posted}), 1, 3, 7).sites == []


def test_citing_one_of_two_sleeps_does_not_single_it_out(source):
    two = FEED.replace("load(500)", "load(500); Thread.sleep(500)")
    assert status_of(check(source({"A.kt": two}), 1, 5)) == "compatible"


def test_citing_a_harmless_statement_is_not_corroborated(source):
    found = check(source({"A.kt": FEED.replace("  load", "  println()\n  load")}), 1, 2)
    assert (status_of(found), str(found.causes[0])) == ("compatible", "A.kt:2")


APP = {
    "app/build.gradle.kts": 'android { namespace = "com.shop.app"\n  applicationId = "com.shop" }',
    "feed/src/main/AndroidManifest.xml": '<manifest\n package="org.feed"/>',
}


def test_app_ids_put_the_application_id_first(source):
    assert Linker([source(APP)]).app_ids() == ["com.shop", "com.shop.app", "org.feed"]


@pytest.mark.parametrize("process", ["com.shop", "com.shop.debug", "com.shop:remote", None])
def test_a_process_may_add_a_suffix(source, process):
    assert Linker([source(APP)]).mismatch(process) is None


def test_another_process_is_a_mismatch_only_if_the_source_names_its_app(source, tree):
    assert "does not seem to match" in Linker([source(APP)]).mismatch("com.shopping")
    unnamed = folder_scope(tree({"A.kt": FEED}, "unnamed"), Limits())
    assert Linker([unnamed]).mismatch("com.shopping") is None


def test_locate_prints_the_site_and_its_line(cli, tree):
    done = cli("locate", "Load feed", "--source", tree({"A.kt": FEED}))
    assert done.status == 0
    assert done.out.startswith('A.kt:1  f\n    fun f() = trace("Load feed") {\n')


def test_locate_finds_nothing_without_failing(cli, tree):
    done = cli("locate", "Draw all", "--source", tree({"A.kt": FEED}), "--format", "json")
    assert (done.status, done.json["sites"]) == (0, [])
    assert done.json["sourceUseDecision"]["status"] == "not_found_complete"


def test_locate_needs_source(cli):
    done = cli("locate", "Load feed")
    assert (done.status, "--source" in done.err) == (2, True)


def test_an_interface_late_in_a_wrapped_list_still_has_its_rival(source):
    files = {
        "A.kt": 'fun f(job: Job) = trace("Load feed") { job.work() }\n',
        "Job.java": "interface Job { void work(); }\n",
        "B.java": "class B implements Job { public void work() { Thread.sleep(500); } }\n",
        "C.java": "class C implements X,\n  Y, Job {\n public void work() { Thread.sleep(500); } }",
    }
    assert {each.file_path for each in link(source(files)).causes} == {"B.java", "C.java"}
