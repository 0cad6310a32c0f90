"""LeakCanary's leak trace: the references from a GC root to an object that should be gone.

Its lines are told by their words, since its box-drawing characters seldom survive a console.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from tracepin.inputs.reports.report import Leak

_MAX_LINES = 2000
_MARGIN = re.compile(r"[^\x21-\x7e]*+(?:[?|\"'][^\x21-\x7e]*+)*+")
_START = re.compile(r"┬|├─ |[^a-zA-Z]*+GC Root: |[*•-] (?:GC ROOT |\S+ has leaked:)")
_END = re.compile(r'METADATA|={4}|at |"\w|#\d|\d+ bytes retained|StrictMode|. Reference Key')
_OBJECT = re.compile(r"(?P<class>[\w.$\[\]-]++)(?P<sort> (?:class|instance|array))?$")
_REFERENCE = re.compile(r"(?:static |thread |array )?[\w$-]++(?:\.(?P<field>[\w$-]++)|\.?[\[<].*)$")
_RETAINED = re.compile(r"Retaining:? (?P<size>\d{1,12}(?:[.,]\d+)?) ?(?P<unit>[kKMG]?)(?:B|bytes)")
_UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9}
# LeakCanary 1 has one line a reference, and from 1.6 marks a suspect as `Class.!(field)!`.
_OLD_LINE = re.compile(
    r"[*•-] (?P<verb>GC ROOT|references|leaks|[^\x00-\x7f]+|(?=static |thread )) ?"
    r"(?:static |thread |array )?(?P<name>[\w.$!()\[\]<-]++)"
)


def starts_leak(text: str) -> bool:
    return bool(_START.match(text))


@dataclass
class _Object:
    class_name: str
    reference: str | None = None  # from it to the next
    is_suspect: bool = False
    is_leaking: bool = False
    is_needed: bool = False
    retained_bytes: int | None = None


class LeakLines:
    """Gathers the lines of one leak trace."""

    def __init__(self) -> None:
        self._objects: list[_Object] = []
        self._line_count = 0
        self._wrapped = ""

    def takes(self, line: str) -> bool:
        self._line_count += 1
        is_next = self._objects and starts_leak(line) and not line.startswith("├")
        if is_next or self._line_count > _MAX_LINES or _END.match(line):
            return False
        line, self._wrapped = self._wrapped + _text(line) if self._wrapped else line, ""
        # When a trace is shared from the phone, long names are wrapped after a dot.
        if re.search(r"\w\.$", line):
            self._wrapped = line[-500:]
        elif found := _OLD_LINE.match(line):
            self._add_old(found["name"], is_last=found["verb"] == "leaks")
        else:
            self._add(_text(line), is_marked=line.startswith(("├─", "╰→")))
        return True

    def _add(self, text: str, *, is_marked: bool) -> None:
        last = self._objects[-1] if self._objects else _Object("")
        if (found := _OBJECT.match(text)) and (found["sort"] or is_marked):
            self._objects.append(_Object(found["class"]))
        elif found := _REFERENCE.match(text):
            # It gives the declaring class without its package; the object's class has both.
            last.reference = ".".join(filter(None, (last.class_name, found["field"])))
        elif found := _RETAINED.search(text):
            size = float(found["size"].replace(",", "."))
            last.retained_bytes = round(size * _UNITS[found["unit"].upper()])
        last.is_suspect |= text.startswith("~~")
        last.is_leaking |= "Leaking: YES" in text
        last.is_needed |= text.startswith("Leaking: NO")

    def _add_old(self, name: str, *, is_last: bool) -> None:
        plain = re.sub(r"!\(|\)!", "", name)
        if is_last or "." not in plain:
            self._objects.append(_Object(plain, is_leaking=True))
        else:
            self._objects.append(_Object(plain.rpartition(".")[0], plain, "!(" in name))

    def leak(self) -> Leak | None:
        if not self._objects:
            return None
        *holders, last = self._objects
        if not last.is_leaking:  # The trace is cut short.
            holders, last = self._objects, _Object("")
        path = [each.reference for each in holders if each.reference]
        suspects = _suspects(holders, last)
        return Leak(last.class_name, path, suspects, last.retained_bytes) if path else None


def _suspects(holders: list[_Object], leaked: _Object) -> list[str]:
    steps = [step for step in pairwise([*holders, leaked]) if step[0].reference]
    # Without its underlining: a reference to an object that is still needed is no fault.
    suspects = [step for step in steps if step[0].is_suspect] or [
        (holder, held)
        for holder, held in steps
        if not held.is_needed and (held.class_name or not holder.is_needed)
    ]
    return [holder.reference for holder, _ in suspects if holder.reference]


def _text(line: str) -> str:
    return _MARGIN.sub("", line, count=1)
