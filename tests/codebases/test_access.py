from concurrent.futures import ThreadPoolExecutor

import pytest

from tracepin.codebases.access import ReferenceLimit
from tracepin.domain.errors import BadInput
from tracepin.domain.source import LineRange

CACHE = """class Cache {
    val password = "hunter2"
    fun warm() {
        trace("warm up") { Thread.sleep(1200) }
    }
}
"""
FILES = {"app/Cache.kt": CACHE, "lib/Disk.kt": 'fun warmDisk() = trace("warm up") { sleep(1) }\n'}


def line_of(run, path="app/Cache.kt", line=4):
    return run.scope().load(path).location(LineRange.at(line))


@pytest.mark.parametrize(
    ("selected", "flags", "mode", "status", "is_sendable"),
    [
        ("folder", {}, "local", "text_available", False),
        ("folder", {"with_model": True}, "metadata_only", "located", False),
        (
            "folder",
            {"with_model": True, "send_to_provider": True},
            "metadata_only",
            "located",
            False,
        ),
        (
            "folder",
            {"mode": "provider_send", "send_to_provider": True},
            "provider_send",
            "text_available",
            True,
        ),
        ("registered", {}, "metadata_only", "located", False),
        ("registered", {"mode": "local"}, "local", "text_available", False),
        ("granted", {"with_model": True}, "metadata_only", "located", False),
        ("granted", {"mode": "local"}, "local", "text_available", False),
        ("granted", {"mode": "provider_send"}, "provider_send", "text_available", True),
    ],
)
def test_the_table_of_modes(register, access, selected, flags, mode, status, is_sendable):
    codebase_id, root = register(FILES, send_to_provider=selected == "granted")
    flags = {"mode": None} | flags
    run = access(folders=[root], **flags) if selected == "folder" else access(codebase_id, **flags)
    assert run.decision().status == "not_called"
    (hit,) = run.search("Thread").hits
    excerpt, ref, decision = run.read("app/Cache.kt"), run.get(hit.reference_id), run.decision()
    assert (hit.file_path, hit.line, hit.symbol) == ("app/Cache.kt", 4, "Cache.warm")
    assert (decision.code_aware_mode, decision.status) == (mode, status)
    assert decision.used_codebase_ids == decision.queried_codebase_ids == [ref.codebase_id]
    assert (run.sendable_text(ref) is not None) == is_sendable
    for shown in (hit, excerpt, ref):
        assert ("1200" in str(shown.model_dump(exclude={"codebase_id", "content_hash"}))) == (
            status == "text_available"
        )
        assert "hunter2" not in str(shown) and str(root) not in str(shown)


def test_registering_exposes_nothing_to_a_run(register, access):
    codebase_id, _ = register(FILES, send_to_provider=True)
    run = access(mode=None)
    assert (run.mode, run.decision().status) == ("off", "not_selected")
    with pytest.raises(BadInput, match="selected for this run"):
        run.search("warm", codebase_id=codebase_id)


@pytest.mark.parametrize(
    ("selected", "flags", "code"),
    [
        ("registered", {"mode": "off"}, "SOURCE_MODE_CONFLICT"),
        ("folder", {"mode": "local", "with_model": True}, "SOURCE_MODE_CONFLICT"),
        ("folder", {"mode": "provider_send"}, "SOURCE_GRANT_MISSING"),
        ("registered", {"mode": "provider_send"}, "SOURCE_GRANT_MISSING"),
        (
            "registered",
            {"mode": "provider_send", "send_to_provider": True},
            "SOURCE_GRANT_MISPLACED",
        ),
    ],
)
def test_modes_that_are_refused(register, access, selected, flags, code):
    codebase_id, root = register(FILES)
    with pytest.raises(BadInput) as refused:
        access(folders=[root], **flags) if selected == "folder" else access(codebase_id, **flags)
    assert refused.value.code == code


def test_a_runs_grant_covers_its_folder_and_not_the_registered_codebase(register, access, tree):
    codebase_id, _ = register(FILES)
    folder = tree({"Other.kt": "val Thread = 1"}, "other")
    run = access(codebase_id, folders=[folder], mode="provider_send", send_to_provider=True)
    texts = {hit.file_path: hit.text for hit in run.search("Thread").hits}
    assert texts == {"app/Cache.kt": None, "Other.kt": "val Thread = 1"}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("gone", "FOLDER_UNAVAILABLE"),
        ("docs/a.md", "NOT_A_FOLDER"),
        ("docs", "HAS_NO_CODE"),
        (".git", "SENSITIVE"),
    ],
)
def test_a_source_that_is_no_folder_of_code_is_refused(access, tree, name, code):
    with pytest.raises(BadInput) as refused:
        access(folders=[tree({"docs/a.md": "", ".git/A.kt": ""}) / name])
    assert refused.value.code == f"SOURCE_{code}"


def test_a_folder_obeys_the_exclusions_of_codebases_that_it_overlaps(register, access, tree):
    paths = ["shop/app/A.kt", "shop/app/vault/B.kt", "shop/app/C.kt", "app/vault/D.kt"]
    top = tree(dict.fromkeys(paths, "") | {"shop/tracepin.toml": 'exclude = ["C.kt"]'}, "top")
    register({}, "top/shop", exclude_globs=["/app/vault/"])
    listed = [
        access(folders=[top / name]).scope().files().files for name in ("", "shop", "shop/app")
    ]
    assert listed == [["app/vault/D.kt", "shop/app/A.kt"], ["app/A.kt"], ["A.kt"]]


def test_a_project_file_that_cannot_be_understood_stops_the_run(access, tree):
    root = tree(FILES | {"tracepin.toml": '\ufeffexclude = ["lib/"]\r\n'})
    assert access(folders=[root]).scope().files().files == ["app/Cache.kt"]
    for text in ('exclude = "lib/"', "exclude = ["):
        (root / "tracepin.toml").write_text(text)
        with pytest.raises(BadInput, match=r"tracepin\.toml is not valid"):
            access(folders=[root])


def test_a_secret_cannot_be_found_piece_by_piece(register, access):
    run = access(register(FILES)[0])
    right, wrong = run.search('password = "h'), run.search('password = "x')
    assert right == wrong and right.hits == []


def test_without_a_grant_only_identifiers_and_trace_text_are_searched(register, access):
    run = access(register(FILES)[0], mode="metadata_only")
    for probe in ("sleep(1", "Thread.sleep", "1200", "warm up"):
        with pytest.raises(BadInput, match="whole identifier"):
            run.search(probe)
    assert (run.decision().status, run.decision().reason_code) == ("attempted", "query_needs_grant")
    assert run.search("Threa").hits == []
    assert len(run.search("warm up", occurs_in_trace={"warm up"}.__contains__).hits) == 2


def test_free_text_is_matched_only_inside_the_grant(app, register, access):
    codebase_id, _ = register(FILES, path_filters=["app"], send_to_provider=True)
    app.codebases.select(codebase_id, path_filters=[])
    run = access(codebase_id, mode="provider_send")
    found = run.search("sleep(1")
    assert [hit.file_path for hit in found.hits] == ["app/Cache.kt"]
    assert found.incomplete_reasons == ["outside_grant"]
    assert run.search("warmD").hits == []
    assert [hit.text for hit in run.search("warmDisk").hits] == [None]


def test_revoking_takes_effect_in_the_middle_of_a_run(app, register, access):
    codebase_id, _ = register(FILES, send_to_provider=True)
    run = access(codebase_id, mode="provider_send")
    ref, fingerprint = run.issue(line_of(run)), run.fingerprint
    assert run.sendable_text(ref) == ref.snippet and ref.snippet_start_line == 2
    app.codebases.revoke(codebase_id)
    assert (
        run.sendable_text(ref) is run.references[0].snippet is run.read(ref.file_path).text is None
    )
    assert run.issue(line_of(run)).snippet is None
    revoked = run.fingerprint
    app.codebases.grant(codebase_id)
    assert len({fingerprint, revoked, run.fingerprint}) == 3


def test_a_stored_snippet_is_never_what_is_sent(register, access):
    codebase_id, root = register(FILES, send_to_provider=True)
    local = access(codebase_id)
    stored = local.issue(line_of(local)).model_copy(update={"snippet": "stored text"})
    assert access(codebase_id, mode="metadata_only").sendable_text(stored) is None
    assert "Thread.sleep" in access(codebase_id, mode="provider_send").sendable_text(stored)
    (root / "app/Cache.kt").write_text(f"// moved\n{CACHE}")
    assert access(codebase_id, mode="provider_send").sendable_text(stored) is None


def test_a_reference_is_checked_afresh(app, register, access):
    codebase_id, root = register(FILES)
    run = access(codebase_id)
    cache, disk = run.issue(line_of(run)), run.issue(line_of(run, "lib/Disk.kt", 1))
    assert run.problem_with(cache.id) is run.problem_with(disk.id) is None
    (root / "app/Cache.kt").write_text(CACHE + " ")
    app.codebases.select(codebase_id, exclude_globs=["lib/"])
    assert "has changed" in run.problem_with(cache.id)
    assert "outside the current selection" in run.problem_with(disk.id)
    assert "not issued" in run.problem_with("r3")
    with pytest.raises(BadInput, match="matches an exclusion"):
        run.issue(disk)


def test_the_same_location_has_one_id_from_any_thread(register, access):
    run = access(register(FILES)[0])
    with ThreadPoolExecutor(4) as pool:
        refs = list(pool.map(run.issue, [line_of(run, line=n) for n in (1, 2, 3)] * 4))
    assert len({(ref.id, ref.line_range) for ref in refs}) == len(run.references) == 3


def test_production_code_ranks_first_and_a_cut_says_so(register, access):
    paths = ["a/generated/G.kt", "b/src/test/T.kt", "c/src/main/P.kt"]
    run = access(register(dict.fromkeys(paths, "warm()\n") | {"Many.kt": "cold()\n" * 31})[0])
    assert [hit.file_path for hit in run.search("warm").hits] == paths[::-1]
    assert [hit.file_path for hit in run.search("warm", path_prefix="b").hits] == [paths[1]]
    many = run.search("cold")
    assert (len(many.hits), many.incomplete_reasons) == (30, ["hit_limit"])


def test_at_the_cap_no_reference_is_issued_that_cannot_be_checked(register, access):
    run = access(register({"A.kt": "warm()\n" * 300})[0])
    source = run.scope().load("A.kt")
    for line in range(102, 301):
        run.issue(source.location(LineRange.at(line)))
    found = run.search("warm")
    assert [hit.reference_id for hit in found.hits] == ["r200"]
    assert "reference_limit" in found.incomplete_reasons and run.problem_with("r200") is None
    with pytest.raises(ReferenceLimit):
        run.read("A.kt")


def test_a_read_is_bounded(register, access):
    run = access(register({"A.kt": "warm()\n" * 300})[0])
    first, last = run.read("A.kt"), run.read("A.kt", 299, 999)
    assert (first.line_range.end, first.truncated, first.total_lines) == (200, True, 300)
    assert (last.text, last.truncated) == ("warm()\nwarm()", False)
    with pytest.raises(BadInput, match="lines 1 to 300"):
        run.read("A.kt", 301)


def test_not_found_is_said_only_after_a_complete_search(register, access):
    small, _ = register(FILES)
    large, _ = register(FILES | {"Huge.kt": "x" * (5 << 20)}, "large")
    statuses = []
    for run in (access(small), access(large, mode="metadata_only"), access(small, large)):
        run.search("absent", codebase_id=run.scopes[0].codebase_id)
        statuses.append((run.decision().status, run.decision().incomplete_reasons))
    assert statuses == [
        ("not_found_complete", []),
        ("search_incomplete", ["file_too_large"]),
        ("search_incomplete", ["codebase_not_searched"]),
    ]


def test_the_linkers_passes_count_in_the_decision(register, access):
    run = access(register(FILES)[0])
    run.scope().nominate(["absent"])
    assert run.decision().status == "not_found_complete"
