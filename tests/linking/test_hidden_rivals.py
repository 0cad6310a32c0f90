"""A second statement that fits must be seen, however the code that holds it is handed around."""

import tomllib
from pathlib import Path

import pytest

from benchmarks.linking.known import run

CASES = tomllib.loads(Path(__file__).with_name("hidden_rivals.toml").read_text("utf-8"))
PACKAGES = ["android.os", "java.io", "java.nio.file", "java.util", "java.util.function"]
HEADS = {
    "java": "package shop;\n" + "".join(f"import {each}.*;\n" for each in PACKAGES),
    "kt": "package shop\nimport android.os.*\nimport androidx.tracing.trace\n"
    "import java.nio.file.*\nimport kotlinx.coroutines.*\nimport kotlinx.coroutines.flow.*\n",
}
SECTIONS = {
    "java": 'void load() {{\nTrace.beginSection("Load feed");\n{};\n{}\nTrace.endSection();\n}}',
    "kt": 'fun load() = trace("Load feed") {{\n{}\n{}\n}}',
}
WAITS = {"sleep": "SystemClock.sleep(500)", "io": 'Files.readAllBytes(Paths.get("feed"))'}


def outcome(case, activity, hidden, folder):
    kind = "java" if "java" in case else "kt"
    section = SECTIONS[kind].format(WAITS[activity], case.get("java") or case["kotlin"])
    files = {
        f"shop/Feed.{kind}": f"class Feed {{\n{case.get('fields', '')}\n{section}\n}}\n",
        f"shop/Other.{kind}": f"{case.get('other', '')}\n",
    }
    files = {path: HEADS[kind] + text.replace("SLOW", hidden) for path, text in files.items()}
    return run({"expect": "compatible", "anchor": {"activity": activity}, **files}, folder)


@pytest.mark.parametrize("name", CASES)
def test_a_hidden_rival_is_a_doubt(name, tmp_path):
    for activity, wait in WAITS.items():
        found = outcome(CASES[name], activity, wait, tmp_path)
        assert {each.kind for each in found.link.doubts} & {"rival", "unread_code"}, activity
        assert found.status == "compatible"


@pytest.mark.parametrize("name", CASES)
def test_without_it_the_same_code_leaves_a_sleep_corroborated(name, tmp_path):
    assert outcome(CASES[name], "sleep", "Math.abs(1)", tmp_path).status == "corroborated"
