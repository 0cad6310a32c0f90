import pytest

from tracepin.codebases.records import Registration
from tracepin.codebases.selection import open_access
from tracepin.index.lookups import Lookups

CACHE = """package shop;

import android.os.Trace;

class Cache implements Store {
  static final int MAX_ENTRIES = 64;

  /** Fills the pantry before the first frame. */
  @Override
  public void warm() throws Exception {
    Trace.beginSection("Cache.warm");
    Thread.sleep(300);
    readEntries();
    Trace.endSection();
  }

  void readEntries() {}
}
"""
SHOP = {
    "src/main/shop/Cache.java": CACHE,
    "src/main/shop/Store.java": "package shop;\ninterface Store {\n  void warm();\n}\n",
    "src/main/shop/Main.kt": "package shop\n\nfun start(store: Store) {\n    store.warm()\n}\n",
    "src/test/shop/CacheTest.kt": (
        "package shop\n\nclass CacheTest {\n"
        "    fun readEntries() {\n        Cache().warm()\n    }\n}\n"
    ),
}


@pytest.fixture
def shop():
    return dict(SHOP)


@pytest.fixture
def register(app, tree):
    """Registers `{path: text}`, and returns the codebase's id."""

    def run(files=SHOP, **asked):
        for earlier in app.codebases.all():
            app.delete_codebase(earlier.codebase_id)
        return app.codebases.register(tree(files), Registration(**asked)).codebase_id

    return run


@pytest.fixture
def indexed(app, register):
    def run(files=SHOP, **asked):
        return app.indexes.reindex(register(files, **asked)).codebase_id

    return run


@pytest.fixture
def lookups(app):
    def run(codebase_id, mode="local", indexes=None):
        access = open_access(app.codebases, run_id="an_1", codebase_ids=[codebase_id], mode=mode)
        return Lookups(indexes or app.indexes, access)

    return run


@pytest.fixture
def find(lookups):
    """The symbols that a new run's lookup gives, best first."""

    def run(codebase_id, query, **how):
        found = lookups(codebase_id, **how).find(query, 8)
        assert not found.unsupported_reason, found.notes
        return [place.symbol for place, _ in found.places]

    return run
