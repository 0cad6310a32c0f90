"""The facts that are kept between runs."""

import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from benchmarks.linking.known import anchor_of, status_of
from tracepin.codebases.scope import folder_scope
from tracepin.domain.limits import Limits
from tracepin.linking.facts import facts, store
from tracepin.linking.linker import Linker

APP = {
    "Feed.kt": 'fun load() = trace("Load feed") { Disk().open() }\n',
    "Disk.kt": 'class Disk {\n  val password = "hunter2hunter2" // a remark\n'
    "  fun open() = Thread.sleep(500)\n}\n",
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "facts" / "app.sqlite"


@pytest.fixture
def link(tree, file):
    root = tree(APP)

    def run(*excluded):
        scope = folder_scope(root, Limits(), excluded)
        scope.facts_file = file
        return Linker([scope]).link_all([anchor_of()])[0]

    run.root = root
    return run


@pytest.fixture
def parsed(monkeypatch):
    texts, parse = [], facts.records

    def noting(sources):
        texts.extend(text for text, _ in sources)
        return parse(sources)

    monkeypatch.setattr(facts, "records", noting)
    return texts


def rows(file):
    with closing(sqlite3.connect(file)) as db:
        return db.execute("SELECT * FROM facts").fetchall()


def test_only_a_file_that_changed_is_parsed_again(link, parsed):
    assert (link(), len(parsed)) == (link(), 2)
    (link.root / "Disk.kt").write_text("\n" + APP["Disk.kt"])
    assert (str(link().causes[0]), len(parsed)) == ("Disk.kt:4", 3)


def test_facts_of_another_version_are_dropped(link, parsed, file, monkeypatch):
    link()
    monkeypatch.setattr(store, "_version", lambda: "later")
    link()
    assert (len(parsed), len(rows(file))) == (4, 2)


def test_they_hold_no_statement_remark_or_secret(link, file):
    link()
    kept = b"".join(repr(row[:-1]).encode() + zlib.decompress(row[-1]) for row in rows(file))
    assert b"Load feed" in kept
    assert [each for each in (b"hunter2", b"remark", b"Thread.sleep(") if each in kept] == []


def test_a_file_that_is_no_longer_selected_is_not_found_through_them(link):
    assert status_of(link()) == "corroborated"
    assert "Disk.kt" not in link("Disk.kt").model_dump_json()


@pytest.mark.parametrize("damage", [lambda old: old[: len(old) // 2], lambda old: old[::-1]])
def test_a_damaged_store_costs_only_the_parsing(link, file, damage):
    first = link()
    file.write_bytes(damage(file.read_bytes()))
    assert link() == link() == first


def test_two_runs_at_once_agree(link, file):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: link(), range(2))
    assert (first, len(rows(file))) == (second, 2)


def test_a_full_store_drops_its_oldest(link, file, monkeypatch):
    link()
    monkeypatch.setattr(store, "_MAX_FILE_BYTES", 0)
    for lines in range(1, 4):
        (link.root / "Disk.kt").write_text("\n" * lines + APP["Disk.kt"])
        assert status_of(link()) == "corroborated"
    assert len(rows(file)) <= 2


def test_they_are_kept_for_a_folder_and_go_with_clean(cli, tree, home):
    assert cli("locate", "Load feed", "--source", tree(APP)).status == 0
    assert list(home.rglob("facts/*.sqlite"))
    assert cli("clean").status == 0
    assert not list(home.rglob("facts/*.sqlite"))
