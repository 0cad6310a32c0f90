from pytest import approx, mark

from skills.tables import claims, rows


@mark.parametrize(("calls", "is_chatty"), [(100, True), (4, False)])
def test_many_short_binder_calls_are_chatty(scene, analyse, calls, is_chatty):
    scene.process("com.example.other").main.binder(30, "IPackageManager::getPackageInfo")
    with scene.app().main.section("Apps.list") as main:
        for _ in range(calls):
            main.binder(80 / calls, "IPackageManager::getPackageInfo")
    result = analyse(scene)
    [claim] = claims(result)
    assert ("100 short binder calls, mostly to `system_server`" in claim.text) == is_chatty
    [row] = rows(result, "binder_calls")
    assert (row["server"], row["count"]) == ("system_server", calls)
    assert "getPackageInfo" in row["method"]
    assert row["server_ms"] == approx(80, abs=3)


def test_chatty_calls_are_found_in_an_app_with_no_labels(scene, analyse):
    main = scene.app().main
    for _ in range(100):
        main.binder(1)
    [claim] = claims(analyse(scene))
    assert (claim.kind, claim.anchors[0].type) == ("binder", "interval")
    assert "It is chatty" in claim.text


def test_a_lock_wait_counts_once_under_its_owner(scene, analyse):
    app = scene.app()
    at, owner_at = "int a.Cart.size()(Cart.java:9)", "void a.Cart.save()(Cart.java:30)"
    other = scene.process("com.example.other")
    other.main.lock(90, owner=other.thread("sync"), at="void b.Game.tick()(Game.java:3)")
    with app.main.section("Cart.open") as main:
        main.lock(50, owner=app.thread("sync"), at=at, owner_at=owner_at)
    [lock] = rows(analyse(scene), "lock_owners")
    assert (lock["owner"], lock["blocked"], lock["count"]) == (owner_at, at, 1)
    assert lock["main_thread_ms"] == approx(50, abs=0.1)


def test_disk_waits_are_the_main_threads_by_function(scene, analyse):
    app = scene.app()
    app.thread("sync").disk(500)
    with app.main.section("Session.save") as main:
        main.disk(60, "f2fs_sync_file").disk(5, "filemap_fault")
    waits = rows(analyse(scene), "disk_waits")
    assert [(row["meaning"], round(row["total_ms"])) for row in waits] == [
        ("a flush to storage", 60),
        ("a page of a file", 5),
    ]


@mark.parametrize(("query_ms", "is_told"), [(2, True), (0.1, False)])
def test_database_work_is_told_where_it_explains_a_section(scene, analyse, query_ms, is_told):
    with scene.app().main.section("Orders.load") as main:
        for _ in range(40):
            with main.section("executeForCursorWindow SELECT * FROM item WHERE id = ?"):
                main.run(query_ms)
        main.run(30)
    [claim] = claims(analyse(scene))
    assert ("WHERE id = ?`, run 40 times" in claim.text) == is_told


def test_a_real_locks_owner(corpus, analyse):
    result = analyse(corpus / "tut-lock-contention-before.pftrace")
    assert "LockActivity.java:42" in rows(result, "lock_owners")[0]["blocked"]
    [anchor] = claims(result)[0].anchors
    # The lock kept changing hands, so what its first owner did says nothing.
    assert (anchor.name, anchor.locks[0].owner_activity) == ("BadCache.compute", None)
