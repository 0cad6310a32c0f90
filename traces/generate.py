"""Writes the demo's traces. They are generated, not recorded, and describe codebases/demo-shop.

usage: python traces/generate.py
"""

from pathlib import Path

from scenes import Scene


def slow_start():
    scene = Scene()
    app = scene.app("com.example.shop")
    with app.launch("cold") as main:
        main.run(24)
        with app.thread("prefetch").section("Banners.prefetch") as prefetch:
            prefetch.sleep(900)
        with main.section("Payments.connect"):
            main.run(0.4).sleep(600.2)
        with main.section("Session.save"):
            main.run(3).disk(142, "f2fs_sync_file")
    return scene


def janky_list():
    scene = Scene()
    app = scene.app("com.example.shop")
    main, refresh = app.main, app.thread("refresh")
    for product in range(40):
        is_blocked = product % 10 == 5
        if is_blocked:
            with refresh.until(main.ts).section("Catalog.refresh"):
                refresh.run(72)
        with app.frame(), main.section(f"bindRow#{product}"):
            main.run(1.5)
            if is_blocked:
                main.lock(
                    70,
                    owner=refresh,
                    at="java.lang.String com.example.shop.Catalog.priceOf(int)(Catalog.java:11)",
                    owner_at="void com.example.shop.Catalog.refresh()(Catalog.java:19)",
                )
        main.sleep(14)
    return scene


DEMOS = {"demo-startup.pftrace": slow_start, "demo-scroll.pftrace": janky_list}

if __name__ == "__main__":
    for name, build in DEMOS.items():
        build().write(Path(__file__).with_name(name))
