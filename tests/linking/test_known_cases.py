import pytest

from benchmarks.linking.known import CASES, run


@pytest.mark.parametrize("name", CASES)
def test_the_linker_gives_the_known_answer(name, tmp_path):
    outcome = run(CASES[name], tmp_path)
    assert outcome.is_right, outcome


def test_a_fifth_of_the_cases_have_no_one_site():
    near_misses = [case for case in CASES.values() if case["expect"] in ("ambiguous", "none")]
    assert len(near_misses) >= len(CASES) / 5


def test_a_near_miss_names_its_doubt_so_that_it_cannot_pass_for_another_reason():
    compatible = {name: case for name, case in CASES.items() if case["expect"] == "compatible"}
    assert [name for name, case in compatible.items() if "doubt" not in case] == []


@pytest.mark.parametrize(("own_ms", "lines"), [(1, [3]), (900, [3, 2])])
def test_a_sliver_of_the_time_is_no_second_cause(own_ms, lines, tmp_path):
    load = {"function": "shop.Feed.load", "file": "Feed.java"}
    asleep = {"weight": 2500, "frames": [{"function": "Thread.sleep"}, {**load, "line": 9}]}
    stacks = [asleep, {"weight": own_ms, "frames": [load]}]
    case = {
        "expect": "compatible",
        "anchor": {"type": "stack", "stack_unit": "ms", "stacks": stacks},
        "shop/Feed.java": "package shop;\nclass Feed { void load() {\n  Thread.sleep(2500);\n} }",
    }
    assert [each.line_range.start for each in run(case, tmp_path).link.causes] == lines
