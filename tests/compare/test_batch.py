import csv
import io
import shutil
import socket
import zipfile
from pathlib import Path

import psutil
import pytest
from distributed import Client, Security
from distributed.comm.core import FatalCommClosedError

from benchmarks.batch import analysed, write_fleet
from scenes import Scene
from tracepin.app.batches import BatchRequest, run_batch
from tracepin.app.context import App
from tracepin.app.settings import Settings
from tracepin.compare import cluster
from tracepin.compare.spreadsheet import as_csv
from tracepin.domain.errors import BadInput
from tracepin.domain.terminal import printable


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Six traces, a copy, a bad one and a note, and what a plain loop makes of them."""
    folder = tmp_path_factory.mktemp("fleet")
    write_fleet(folder, 6)
    shutil.copy(folder / "0001.pftrace", folder / "copy.pftrace")
    (folder / "broken.pftrace").write_text("junk")
    (folder / "notes.txt").write_text("Recorded on Tuesday.")
    app = App(Settings(home=folder / ".home"))
    return app, folder, analysed(app, folder, 0)[0]


def test_causes_are_ranked_with_their_lines_and_bad_traces_are_listed(fleet):
    _, folder, batch = fleet
    assert (batch.status, batch.trace_count, batch.copy_count) == ("completed", 6, 1)
    assert [(c.name, c.trace_count, c.place.rpartition("/")[2]) for c in batch.causes] == [
        ("Payments.connect", 2, "PaymentsSdk.kt:14"),
        ("Session.save", 6, "Session.kt:11"),
    ]
    save = batch.causes[1]
    assert (save.p50, save.p90, save.total) == pytest.approx((44.25, 45.25, 265.5), abs=0.3)
    assert save.example_trace == str(folder / "0003.pftrace")
    assert [bad.trace for bad in batch.bad_traces] == [str(folder / "broken.pftrace")]
    rows = list(csv.DictReader(io.StringIO(as_csv(batch))))
    assert [row["kind"] for row in rows[2:]] == ["bad_trace", "left_out", "left_out"]


def test_a_cluster_that_loses_a_worker_gives_what_a_plain_loop_does(fleet):
    app, folder, expected = fleet
    assert analysed(app, folder, 2, kill=True)[0] == expected


def test_it_resumes_by_hash_unless_the_question_changed(app, fleet, tmp_path):
    shutil.copy(fleet[1] / "0002.pftrace", tmp_path / "one.pftrace")

    def resumed(**request):
        request = BatchRequest(traces=[tmp_path / "*.pftrace"], workers=0, **request)
        return run_batch(app, request).resumed_count

    assert resumed() == 0
    (tmp_path / "one.pftrace").rename(tmp_path / "renamed.pftrace")
    assert [resumed(), resumed(resume=False), resumed(mode="fast")] == [1, 0, 0]


def test_what_it_keeps_is_bounded_and_cleaned(app, cli, fleet, monkeypatch):
    request = BatchRequest(traces=[fleet[1] / "0002.pftrace"], workers=0)
    run_batch(app, request)
    assert cli("clean", "--format", "json").json["cacheBytes"] > 0
    monkeypatch.setenv("TRACEPIN_MAX_CACHE_MIB", "0")
    assert [run_batch(App(), request).resumed_count for _ in range(2)] == [0, 0]


def test_ranking_by_traces_hit(fleet):
    app, folder, _ = fleet
    request = BatchRequest(traces=[folder / "000[01].pftrace"], workers=0, rank_by="traces")
    assert run_batch(app, request).causes[0].name == "Session.save"


def test_a_spreadsheet_takes_no_name_for_a_formula(cli, tmp_path):
    scene = Scene()
    main = scene.app().main
    names = ['=HYPERLINK("x")', "+sum", "-加载, é", "@all\x1b[2J\x9b"]
    for ms, name in zip((90, 80, 70, 60), names, strict=True):
        with main.section(name):
            main.run(ms)
    trace, output = scene.write(tmp_path / "odd.pftrace"), tmp_path / "causes.csv"
    assert cli("batch", trace, "--workers", 0, "--format", "csv", "--output", output).status == 0
    assert output.read_bytes().startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(io.StringIO(output.read_text(encoding="utf-8-sig")))
    assert [row["name"] for row in rows] == [f"'{printable(name)}" for name in names]
    assert b"\x1b" not in output.read_bytes()


def test_the_local_cluster_lets_in_only_its_own_client():
    with cluster.local_cluster(1) as local:
        assert dict(cluster.on_cluster(local, abs, {"key": -1})) == {"key": 1}
        processes = [psutil.Process(), psutil.Process(local.workers[0].pid)]
        listening = [c for p in processes for c in p.net_connections() if c.status == "LISTEN"]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        worker = local.workers[0]
        for address in (local.scheduler_address, worker.address, worker.worker_address):
            assert address.startswith("tls://")
        stranger = Security.temporary()
        with pytest.raises((OSError, FatalCommClosedError)):
            Client(local.scheduler_address, security=stranger, timeout=1, set_as_default=False)


def test_every_trace_of_a_zip_or_a_mixed_folder_is_counted_or_listed(fleet, tmp_path):
    app, folder, _ = fleet
    given = tmp_path / "given"
    given.mkdir()
    with zipfile.ZipFile(given / "runs.zip", "w") as archive:
        for name in ("0000.pftrace", "0001.pftrace", "broken.pftrace"):
            archive.write(folder / name, name)
    shutil.copy(folder / "0001.pftrace", given / "unpacked.pftrace")
    shutil.copy(folder / "0002.pftrace", given / "Bench_start_iter000.perfetto-trace")
    shutil.copy(folder / "notes.txt", given)
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(folder / "0003.pftrace", tmp_path / "elsewhere")
    (given / "linked").symlink_to(tmp_path / "elsewhere")
    batch = run_batch(app, BatchRequest(traces=[given], workers=0))
    assert (batch.trace_count, batch.start_count) == (4, 4)
    listed = [(Path(each.trace).name, each.code) for each in batch.bad_traces + batch.left_out]
    assert listed == [
        ("broken.pftrace", "NOT_A_TRACE"),
        ("unpacked.pftrace", "COPY"),
        ("notes.txt", "NOT_A_TRACE"),
    ]


def test_a_scheduler_that_does_not_answer_is_named(fleet, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_S", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        request = BatchRequest(traces=[fleet[1]], scheduler=address, resume=False)
        with pytest.raises(BadInput, match="No Dask scheduler answers"):
            run_batch(fleet[0], request)
