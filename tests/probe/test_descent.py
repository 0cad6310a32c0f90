"""Which statements a finding's probe goes to."""

import re

import pytest

from tracepin.domain.errors import TracepinError


def app_with(load, rest=""):
    """`load` begins on line 4."""
    return {
        "Shop.java": f"""import android.os.Trace;
class Shop {{
  void start(java.util.List<String> items, int n) {{ Trace.beginSection("load");
{load}
    Trace.endSection();
    afterwards();
  }}
{rest}
}}
"""
    }


def lines(found):
    return sorted(each.location.line_range.start for each in found.sections)


CHAIN = app_with(
    "first();\nLib.decoy();",
    "void first() {\nLib.one();\nsecond();\n}\nvoid second() {\nLib.two();\n}",
)


def test_it_goes_down_the_calls_inside_the_section_and_leaves_the_tree_alone(tree, slow, probe_of):
    root = tree(CHAIN)

    found = probe_of(slow(root), root)

    assert lines(found) == [4, 5, 10, 11, 14]
    assert all(re.fullmatch(r"tp:Shop\.java:\d+:[0-9a-f]{6}", s.label) for s in found.sections)
    assert found.record_command == "tracepin record --scene startup --package com.example.shop"
    assert {each.name: each.read_text() for each in root.iterdir()} == CHAIN


def test_it_stops_at_the_limit_and_says_so(tree, slow, probe_of):
    root = tree(CHAIN)

    found = probe_of(slow(root), root, max_sections=2)

    assert len(found.sections) == 2
    assert "It stops at 2 sections" in found.warnings[-1]


def test_a_second_probe_applies_on_top_of_the_first(tree, slow, probe_of, git_apply):
    root = tree(CHAIN)
    analysis = slow(root)
    first = probe_of(analysis, root, max_sections=2)
    git_apply(root, first.diff_bytes)

    second = probe_of(analysis, root)
    git_apply(root, second.diff_bytes)

    assert sorted(lines(first) + lines(second)) == [4, 5, 10, 11, 14]
    with pytest.raises(TracepinError, match="has one already"):
        probe_of(analysis, root)
    git_apply(root, second.diff_bytes, "-R")
    git_apply(root, first.diff_bytes, "-R")
    assert (root / "Shop.java").read_text() == CHAIN["Shop.java"]


HELPERS = "int mix(int i) {\nreturn Math.abs(i * 31);\n}\nvoid heavy() {\nLib.decode();\n}"


@pytest.mark.parametrize(
    ("header", "body", "wrapped", "warning"),
    [
        ("for (int i = 0; i < 3; i++)", "heavy();", [4, 5, 14], None),
        ("for (int i = 0; i < 5_000_000; i++)", "heavy();", [4], "got no section"),
        ("for (int i = 0; i < n; i++)", "n += mix(i);", [4], "got no section"),
        ("for (int i = 0; i < n; i++)", "heavy();", [4, 5, 14], "Sections stand inside"),
        ("for (String item : items)", "Lib.parse(item);", [4, 5], "Sections stand inside"),
    ],
)
def test_a_loop_is_entered_only_where_sections_may_be_worth_their_cost(
    tree, slow, probe_of, header, body, wrapped, warning
):
    root = tree(app_with(f"{header} {{\n{body}\n}}", HELPERS))

    found = probe_of(slow(root), root)

    assert lines(found) == wrapped
    assert [warning in each and "Shop.java:4" in each for each in found.warnings] == [True] * bool(
        warning
    )


def test_a_helper_that_a_tight_loop_calls_too_gets_no_section(tree, slow, probe_of):
    root = tree(app_with("heavy();\nfor (int i = 0; i < 5000000; i++)\nheavy();", HELPERS))

    assert lines(probe_of(slow(root), root)) == [4, 5]


def test_a_recursion_is_a_loop(tree, slow, probe_of):
    root = tree(
        app_with("fib(n);", "int fib(int n) {\nreturn n < 2 ? n : fib(n - 1) + fib(n - 2);\n}")
    )

    found = probe_of(slow(root), root)

    assert lines(found) == [4]
    assert [each.code for each in found.skipped] == ["tight_loop"]
