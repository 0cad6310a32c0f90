"""What Kotlin's compiler learns of a name's type, and before Kotlin 2 forgets at a `try`'s end.

It goes by the text, and errs towards a dependence.
"""

import re
from functools import lru_cache

_TESTED = re.compile(
    r"\b(\w++)(?:\s*(?:!!|\?:|[!=]==?\s*null\b|\.isNullOr)|\s+(?:as|!?is)\b|\?\.[^\n]*(?:\?:|[!=]=))"
    r"|(?:NotNull|assertIs<.*>|\bwhen)\s*\((?:[\w.]+\.)?(\w+)\s*[,)]"
    r"|\bnull\s*[!=]==?\s*(\w+)"
)
_ASSIGNED = re.compile(r"(?<![.\w])(?<!\bva[lr] )(\w++)\s*=(?!=)")
_VARIABLE = re.compile(r"\bvar\s+(\w+)\s*(:[^=\n]*(?:\?|\bAny\b))?")
# A use that is safe whatever is known of the name.
_SAFE_USE = r"\s*(?:!!|\?[.:]|[!=]==?\s*null\b|=(?!=))"


def tested_in(code: str) -> set[str]:
    return {name for names in _TESTED.findall(code) for name in names if name}


def assigned_in(code: str, function: str, *, only_wide: bool = False) -> set[str]:
    """Of the function's own variables. A wide one may be null, or is an `Any`."""
    assigned = set(_ASSIGNED.findall(code))
    return assigned and assigned & _variables(function, only_wide)


def depends_on(code: str, names: set[str]) -> bool:
    return any(re.search(rf"\b{name}\b(?!{_SAFE_USE})", code) for name in names)


@lru_cache(maxsize=4)
def _variables(function: str, only_wide: bool) -> set[str]:
    tested, found = tested_in(function), _VARIABLE.findall(function)
    return {name for name, is_wide in found if is_wide or name in tested or not only_wide}
