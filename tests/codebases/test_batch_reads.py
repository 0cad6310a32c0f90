from tracepin.codebases.scope import folder_scope
from tracepin.domain.limits import Limits


def test_a_batch_of_reads_refuses_what_a_single_read_does(tree):
    root = tree({"a/b/A.kt": "a", "a/b/B.kt": "b", "a/b/Hidden.kt": "no", "a/keys.xml": "no"})
    (root / "a/b/Link.kt").symlink_to(root / "a/b/A.kt")
    (root / "a/link").symlink_to(root / "a/b")
    refused = ["a/b/Hidden.kt", "a/keys.xml", "a/b/Link.kt", "a/link/A.kt", "a/link/B.kt"]
    refused += ["a/b/a.kt", "a/b/../b/A.kt"]
    found = folder_scope(root, Limits(), ["Hidden.kt"]).raw_of_each(
        ["a/b/A.kt", *refused, "a/b/B.kt"]
    )
    assert found == [b"a", *[b""] * len(refused), b"b"]
