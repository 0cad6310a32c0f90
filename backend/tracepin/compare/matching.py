"""Tells which names of different runs stand for the same work, although they hold ids."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

_ID = re.compile(r"\b(?:0x)?(?=[a-f-]*\d)[\da-f][\da-f-]{5,}\b|\d+|<n>", re.IGNORECASE)
# As within one trace, in skills/library/names.sql.
_MANY = 5


def common_names(runs: Iterable[Iterable[str]]) -> dict[str, str]:
    """For each name of any run, what to call it in all of them.

    `step1` and `step2` stay apart: they are few, they occur together, and they come back in other
    runs. `load 4711` here and `load 4712` there both become `load <n>`.
    """
    variants: dict[str, Counter[str]] = defaultdict(Counter)
    together = set()
    for names in runs:
        labels = {name: _ID.sub("<n>", name) for name in names}
        together |= {label for label, count in Counter(labels.values()).items() if count > 1}
        for name, label in labels.items():
            variants[label][name] += 1

    common: dict[str, str] = {}
    for label, seen in variants.items():
        recur = max(seen.values()) > 1 and label not in seen
        are_distinct = len(seen) == 1 or (label in together and len(seen) < _MANY and recur)
        common |= {name: name if are_distinct else label for name in seen}
    return common
