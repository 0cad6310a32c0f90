import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from tracepin.domain.analysis import Analysis, TraceInfo
from tracepin.domain.errors import Failed, NotFound
from tracepin.store.analyses import Analyses
from tracepin.store.database import Store


def an_analysis():
    return Analysis(trace=TraceInfo(name="boot.pftrace", sha256="0" * 64, start_ts=2**60 + 1))


def test_an_analysis_comes_back_as_it_was_stored(app):
    analysis = an_analysis()
    app.analyses.save(analysis)
    assert app.analyses.get(analysis.id) == analysis


def test_an_unknown_id_names_the_next_step(app):
    with pytest.raises(NotFound, match="tracepin history"):
        app.analyses.get("an_missing")


def test_many_first_writers_at_once_lose_nothing(home):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: Analyses(Store(home)).save(an_analysis()), range(16)))
    assert len(Analyses(Store(home)).history()) == 16


def test_a_folder_from_a_newer_version_is_refused_untouched(app, home):
    app.analyses.save(an_analysis())
    with sqlite3.connect(home / "tracepin.db") as db:
        db.execute("INSERT INTO migrations VALUES ('999_from_the_future')")
    before = (home / "tracepin.db").read_bytes()
    with pytest.raises(Failed, match="newer Tracepin"):
        Analyses(Store(home)).save(an_analysis())
    assert (home / "tracepin.db").read_bytes() == before


def test_a_damaged_database_is_named_and_kept(home):
    home.mkdir()
    (home / "tracepin.db").write_bytes(b"not a database" * 100)
    with pytest.raises(Failed, match="not a database"):
        Analyses(Store(home)).history()
    assert (home / "tracepin.db").read_bytes() == b"not a database" * 100


@pytest.mark.parametrize("is_used", [False, True])
def test_all_that_is_stored_is_private_in_a_folder_that_is_not(home, is_used):
    home.mkdir()
    if is_used:
        Analyses(Store(home)).save(an_analysis())
    for path in (home, *home.iterdir()):
        path.chmod(0o777)
    Analyses(Store(home)).save(an_analysis())
    assert {"tracepin.db", "uploads", "indexes"} <= {path.name for path in home.iterdir()}
    assert [path for path in home.iterdir() if path.stat().st_mode & 0o077] == []
