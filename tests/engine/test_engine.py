import hashlib
import http.server
import os
import platform
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from tracepin.app.settings import load_settings
from tracepin.bundled import bundled
from tracepin.domain.errors import BadInput, Cancelled, Failed
from tracepin.domain.limits import Limits
from tracepin.engine import native
from tracepin.engine.client import Engine, QueryError
from tracepin.engine.program import Program
from tracepin.inputs.trace_file import open_trace

DEMO = bundled("traces") / "demo-startup.pftrace"
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
FOREVER = f"{COUNTING} SELECT count(*) FROM n"
SLICES = "SELECT count(*) FROM slice"


def engine_for(shell=None, cache=None, on_progress=print, **limits):
    limits = Limits(**limits)
    program = Program(cache or load_settings().compile_cache, shell)
    return Engine(open_trace(DEMO, limits), program, limits, on_progress)


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def shell(tmp_path):
    """Stands where a native build would: the embedded host speaks the same bytes."""
    host = f'"{sys.executable}" -m tracepin.engine.host 32 4000 "{load_settings().compile_cache}"'
    return script(tmp_path / "trace_processor_shell", f'[ "$1" = --stdiod ] && exec {host}')


@pytest.fixture(params=["embedded", "native"])
def build(request):
    return request.getfixturevalue("shell") if request.param == "native" else None


def eventually(holds):
    for _ in range(600):
        if found := holds():
            return found
        time.sleep(0.05)
    return None


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_every_kind_of_cell_comes_back(build):
    fractions = []
    with engine_for(build, on_progress=fractions.append) as engine:
        result = engine.query(
            "SELECT 1 AS a, 1.5 AS a, '中', NULL, x'ff', 1e999, CAST(x'ff' AS TEXT)"
        )
    assert result.columns[:2] == ["a", "a"]
    assert result.rows == [[1, 1.5, "中", None, "ff", "inf", "\ufffd"]]
    assert engine.version == "v52.0"
    assert fractions[-1] == 1


def test_an_error_after_good_rows_is_still_an_error():
    with engine_for() as engine, pytest.raises(QueryError, match="overflow"):
        engine.query(
            f"{COUNTING} SELECT iif(i < 90000, i, abs(-9223372036854775807 - 1 + i - i)) FROM n"
        )


def test_a_long_union_does_not_overrun_the_stack():
    with engine_for() as engine:
        assert len(engine.query(" UNION ALL ".join(["SELECT 1"] * 450)).rows) == 450


def test_an_endless_result_is_cut_and_says_so():
    with engine_for(max_query_rows=5, max_query_mib=1) as engine:
        result = engine.query(f"{COUNTING} SELECT i FROM n")
        assert (len(result.rows), result.truncated) == (5, True)
        assert not engine.query(SLICES).truncated


def test_a_query_past_its_deadline_is_killed_and_the_next_reloads(build):
    setup = {"ours": "CREATE PERFETTO TABLE ours AS SELECT 7 AS x"}
    with engine_for(build, query_timeout_s=2) as engine:
        engine.query(SLICES, setup)
        first = psutil.Process(engine.pid)
        with pytest.raises(Failed, match="took over 2 s"):
            engine.query(FOREVER)
        assert is_gone(first)
        assert engine.query("SELECT x FROM ours", setup).rows == [[7]]


def test_the_memory_cap_is_named(build):
    hungry = f"{COUNTING} SELECT length(group_concat(hex(randomblob(100000)))) FROM n"
    with engine_for(build, engine_memory_mib=600) as engine:
        engine.load()
        with pytest.raises(Failed, match="out of memory at 600 MiB"):
            engine.query(hungry)
        assert engine.query(SLICES).rows[0][0] > 0


def test_an_engine_killed_in_mid_query_is_named_and_replaced():
    with engine_for() as engine:
        engine.load()
        threading.Timer(0.2, psutil.Process(engine.pid).kill).start()
        with pytest.raises(Failed, match="killed by signal 9"):
            engine.query(FOREVER)
        assert engine.query(SLICES).rows[0][0] > 0


def test_closing_from_another_thread_cancels_the_query():
    with engine_for() as engine:
        engine.load()
        threading.Timer(0.2, engine.close).start()
        with pytest.raises(Cancelled):
            engine.query_throwaway(FOREVER)


@pytest.mark.parametrize("has_fork", [True, False])
def test_throwaway_sql_cannot_change_what_slice_means(build, has_fork, monkeypatch):
    if not has_fork:
        monkeypatch.delattr(os, "fork")
    with engine_for(build) as engine:
        truth = engine.query(SLICES).rows
        lie = f"DROP VIEW slice; CREATE VIEW slice AS SELECT 900 AS dur; {SLICES}"
        assert engine.query_throwaway(lie).rows == [[1]] != truth
        assert engine.query(SLICES).rows == engine.query_throwaway(SLICES).rows == truth


def test_sql_cannot_write_a_file(tmp_path):
    with engine_for() as engine, pytest.raises(QueryError):
        engine.query_throwaway(f"ATTACH '{tmp_path / 'out.db'}' AS o; CREATE TABLE o.t (x)")
    assert not (tmp_path / "out.db").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_ours(how):
    command = [sys.executable, "-m", "tracepin", "query", DEMO, FOREVER]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as ours:

        def with_a_busy_fork():
            family = psutil.Process(ours.pid).children(recursive=True)
            return family if any(each.ppid() != ours.pid for each in family) else None

        family = eventually(with_a_busy_fork)
        ours.send_signal(how)
        assert "Traceback" not in ours.stderr.read()
    assert eventually(lambda: all(map(is_gone, family)))


def test_a_damaged_compile_cache_is_rebuilt(tmp_path):
    with engine_for() as engine:
        engine.load()
    good = next(load_settings().compile_cache.glob("*trace_processor-repaired-*.cwasm"))
    code = bytearray(good.read_bytes())
    code[len(code) // 4 : len(code) // 2] = bytes(len(code) // 2 - len(code) // 4)
    (tmp_path / good.name).write_bytes(code)
    with engine_for(cache=tmp_path) as engine:
        assert engine.query(SLICES).rows[0][0] > 0
    assert [file.read_bytes() != code for file in tmp_path.glob("*.cwasm")] == [True]


def test_a_program_that_is_no_trace_processor_is_named(tmp_path):
    with (
        engine_for(tmp_path / "missing") as engine,
        pytest.raises(BadInput, match="TRACEPIN_TRACE_"),
    ):
        engine.load()
    broken = script(tmp_path / "broken", "echo wrong libc >&2; exit 1")
    with engine_for(broken) as engine, pytest.raises(Failed, match="wrong libc"):
        engine.load()


def test_the_native_build_is_installed_only_if_its_hash_is_right(shell, home, cli, monkeypatch):
    monkeypatch.delenv("TRACEPIN_TRACE_PROCESSOR", raising=False)

    def handler(*arguments):
        return http.server.SimpleHTTPRequestHandler(*arguments, directory=shell.parent)

    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        entry = {
            "platform": sys.platform,
            "machine": [platform.machine().lower()],
            "url": f"http://127.0.0.1:{server.server_port}/{shell.name}",
        }
        with pytest.raises(Failed, match="published hash"):
            native.install(home / "engine", [{**entry, "sha256": "0" * 64}])
        assert not native.installed(home / "engine")
        digest = hashlib.sha256(shell.read_bytes()).hexdigest()
        installed = native.install(home / "engine", [{**entry, "sha256": digest}])
        server.shutdown()
    assert f"engine: v52.0, {installed}" in cli("doctor").out


def test_many_names_that_are_not_ascii_are_sorted_like_any_others():
    names = [f"{word} {number}" for word in ("启动", "é", "load") for number in range(30)]
    values = ", ".join(f"('{name}')" for name in names)
    with engine_for() as engine:
        engine.query(
            f"CREATE PERFETTO TABLE names AS SELECT column1 AS name FROM (VALUES {values})"
        )
        assert engine.query("SELECT name FROM names ORDER BY name").rows == [
            [name] for name in sorted(names)
        ]
