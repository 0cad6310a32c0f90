import re
from concurrent.futures import ThreadPoolExecutor

import pytest

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def stored(home):
    return [file for file in (home / "uploads").rglob("*") if file.is_file()]


def atrace(tmp_path, name, kib):
    line = f"app-1 [000] ...1 1.000000: tracing_mark_write: C|1|{name}|1\n"
    (tmp_path / name).write_text("# tracer: nop\n" + line * (kib * 1024 // len(line)))
    return tmp_path / name


def test_a_trace_is_stored_once_and_comes_back_unchanged(client, demo, home):
    trace_id = client.upload(name="first.pftrace")
    assert client.upload(name='../../<b>启动;"x".pftrace') == trace_id
    (listed,) = client.ok("GET", "/traces")["traces"]
    assert listed["name"].startswith("<b>启动;")
    assert len(stored(home)) == 1
    assert client.get(f"/api/traces/{trace_id}/file").content == demo.read_bytes()

    client.ok("DELETE", f"/traces/{trace_id}")
    assert client.refusal("GET", f"/traces/{trace_id}/file") == (404, "TRACE_NOT_FOUND")
    assert not stored(home)


def test_what_is_no_trace_is_refused_and_leaves_nothing(serve, home, demo):
    client = serve(max_trace_mib=1)
    cut = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    cases = [
        ({"files": {"file": ("empty.pftrace", b"")}}, 400, "empty.pftrace"),
        ({"files": {"file": ("notes.txt", b"Buy milk.")}}, 400, "notes.txt"),
        ({"files": {"other": ("a", demo.read_bytes())}}, 400, "field `file`"),
        ({"json": {"path": str(demo)}}, 400, "field `file`"),
        ({"content": cut + demo.read_bytes(), "headers": form}, 400, "No whole file"),
        ({"files": {"file": ("big", bytes(1_200_000))}}, 413, "TRACEPIN_MAX_TRACE_MIB"),
    ]
    for request, status, words in cases:
        reply = client.post("/api/traces", **request)
        assert reply.status_code == status
        assert words in reply.json()["error"]["message"]
    assert not stored(home)


def test_the_least_recently_used_upload_makes_room(serve, tmp_path):
    client = serve(max_uploads_mib=1)
    first, _ = (client.upload(atrace(tmp_path, name, 400)) for name in "ab")
    client.get(f"/api/traces/{first}/file")
    client.upload(atrace(tmp_path, "c", 400))
    assert [each["name"] for each in client.ok("GET", "/traces")["traces"]] == ["c", "a"]


def test_sql_changes_nothing_for_the_next_query(client):
    path = f"/traces/{client.upload()}/query"
    sql = "SELECT name FROM slice WHERE name GLOB 'Pay*'"
    client.ok("POST", path, sql="CREATE OR REPLACE PERFETTO VIEW slice AS SELECT 'Pay' AS name")
    assert client.ok("POST", path, sql=sql)["rows"] == [["Payments.connect"]]
    assert client.refusal("POST", path, sql="SELEKT") == (400, "SQL_ERROR")


def test_an_endless_query_holds_up_no_other(serve):
    client = serve(query_timeout_s=4)
    path = f"/traces/{client.upload()}/query"
    client.ok("POST", path, sql="SELECT 1")
    with ThreadPoolExecutor() as pool:
        endless = pool.submit(client.refusal, "POST", path, sql=ENDLESS)
        assert client.get("/health").status_code == 200
        assert not endless.done()
        assert client.ok("POST", path, sql="SELECT 2")["rows"] == [[2]]
        assert endless.result()[1] == "QUERY_TIMEOUT"


@pytest.mark.parametrize(
    ("flags", "kept"), [([], set()), (["--cache"], {"uploads"}), (["--uploads"], {"cache"})]
)
def test_clean_removes_only_what_was_asked(cli, app, demo, home, flags, kept):
    app.uploads.copy(demo)
    (home / "cache").mkdir(exist_ok=True)
    (home / "cache" / "answers").write_text("12345")
    done = cli("clean", *flags, "--format", "json")
    assert done.json["cacheBytes"] == (0 if "cache" in kept else 5)
    assert {name for name in ("cache", "uploads") if any(home.glob(f"{name}/*"))} == kept


def test_the_openapi_document_describes_every_reply(client):
    document = client.get("/openapi.json").json()
    for path, methods in document["paths"].items():
        for about in methods.values():
            assert "422" not in about["responses"], path
            assert about["responses"]["200"]["content"], path
    named = set(re.findall(r"#/components/schemas/([\w-]+)", str(document)))
    assert named <= document["components"]["schemas"].keys()
    skill = client.ok("GET", "/skills")["skills"][0]
    assert client.ok("GET", f"/skills/{skill['id']}")["tables"][0]["sql"]
    assert client.refusal("GET", "/nothing") == (404, "NOT_FOUND")
    assert client.refusal("PUT", "/traces") == (405, "METHOD_NOT_ALLOWED")
