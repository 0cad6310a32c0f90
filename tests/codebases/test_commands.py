import json

import pytest
from click.testing import CliRunner

from tracepin.cli import tracepin

FILES = {"app/Cache.kt": "class Cache {\n  fun warm() = --count // \x1b[2J\n}\n", "lib/B.kt": "b"}


@pytest.fixture
def codebase():
    def run(*arguments):
        done = CliRunner().invoke(
            tracepin, ["codebase", *map(str, arguments)], catch_exceptions=False
        )
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout) if "json" in arguments else done.stdout

    return run


def test_a_codebase_from_preview_to_delete(codebase, tree):
    root = tree(FILES)
    assert "2 source files" in codebase("preview", root)
    assert codebase("register", root, "--dry-run", "--format", "json")["fileCount"] == 2
    assert codebase("list", "--format", "json") == {"codebases": []}

    added = codebase(
        "register", root, "--path-filter", "app/", "--build-id", "7", "--format", "json"
    )
    codebase_id = added["codebaseId"]
    assert (added["name"], added["buildId"], added["sendToProvider"]) == ("app", "7", False)
    (hit,) = codebase("search", codebase_id, "--format", "json", "--", "--count")["hits"]
    assert (hit["filePath"], hit["line"], hit["symbol"]) == ("app/Cache.kt", 2, "Cache.warm")

    outputs = [
        codebase("search", codebase_id, "absent"),
        codebase("read", codebase_id, "app/Cache.kt", "--start-line", 2),
        codebase("read", codebase_id, "app/Cache.kt", "--code-aware", "metadata_only"),
        codebase("consent", codebase_id, "--send-to-provider"),
        codebase("selection", codebase_id, "--clear-path-filters"),
        codebase("list"),
        codebase("consent", codebase_id, "--revoke"),
        codebase("show", codebase_id),
        codebase("audit", codebase_id),
        codebase("delete", codebase_id),
    ]
    expected = ["0 hits in 1 file", "2    fun warm()", "withheld", "allowed (revision 1)"]
    expected += ["stays metadata_only", "allowed in part", "not allowed", "the whole tree"]
    expected += ["app/Cache.kt:1-3", "Deleted"]
    for output, words in zip(outputs, expected, strict=True):
        assert words in output
        assert str(root) not in output and "\x1b" not in output


def test_bad_input_is_a_json_error_and_exit_status_2(cli):
    done = cli("codebase", "search", "cb_none", "x", "--format", "json")
    assert (done.status, done.json["error"]["code"]) == (2, "CODEBASE_NOT_FOUND")
