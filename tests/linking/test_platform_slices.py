import sqlite3
import tomllib
from contextlib import closing

import pytest

from tracepin.bundled import bundled

LISTS = tomllib.loads((bundled("skills") / "platform_slices.toml").read_text("utf-8"))


def role_of(name):
    with closing(sqlite3.connect(":memory:")) as db:
        for role in ("phases", "details"):
            if any(db.execute("SELECT ? GLOB ?", (name, p)).fetchone()[0] for p in LISTS[role]):
                return role
    return "label"


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("performCreate:shop.Main", "phases"),
        ("RV onBindViewHolder type=0x0", "phases"),
        ("shop.Feed$Inbox: #3", "phases"),
        ("AIDL::java::ITill::pay::server", "phases"),
        ("AIDL::java::ITill::pay::client", "details"),
        ("Lshop/Cart;", "details"),
        ("[Lshop/Cart;", "details"),
        ("VRI[Main]-relayoutWindow#first=true", "details"),
        ("Background young concurrent mark compact GC", "details"),
        *[
            (label, "label")
            for label in [
                *("loadConfig", "Cache.warm", "onBindViewHolder", "decodeBitmap", "toggle#3"),
                *("sleep", "inflateRow", "query", "Load feed", "Drawing chart", "drawChart"),
            ]
        ],
    ],
)
def test_a_slice_is_the_platforms_or_the_apps(name, role):
    assert role_of(name) == role
