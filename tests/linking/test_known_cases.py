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
