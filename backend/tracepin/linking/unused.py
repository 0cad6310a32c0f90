"""Code that nothing uses. A trace that shows it is of another revision."""

import re
from collections import defaultdict

from tracepin.linking.program import File, Place, Program
from tracepin.syntax.outline import Call, Declaration, Expression

_MAX_USERS_UP = 8
# Any other annotation may have a library call it.
_PLAIN_MARK = re.compile(r"Suppress\w*|\w+Thread|Composable|Nullable|NonNull|Synchronized")
# A comment, or a text that is neither one name (for reflection) nor a template; or else a word.
_TOKEN = re.compile(r"""//.*|/\*[\s\S]*?\*/|'\\?"'|"(\w+)"|("(?:\\.|[^"\\\n])*")|(\w+)""")


def unused(program: Program, place: Place, below: tuple[str, ...] = ()) -> str | None:
    """The name of a private function, class or field around it, if only unused code mentions it."""
    file = place.file
    for name in (name for each in place.declaration.outward() for name in _private_names(each)):
        if name in below:
            return name
        lines = _lines_with(name, program, file)
        users = (Place(file, file.outline.declaration_at(line)) for line in lines)
        if len(below) < _MAX_USERS_UP and all(unused(program, u, (*below, name)) for u in users):
            return name
    return None


def abandoned(program: Program, place: Place) -> str | None:
    """The name of a plain class around it that a whole app neither mentions nor enters itself."""
    held = [each for each in place.declaration.outward() if each.kind not in ("lambda", "file")]
    if len(held) != 2 or not program.named("AndroidManifest"):
        return None
    function, owner = held
    marks = (*function.annotations, *owner.annotations)
    if owner.kind != "class" or owner.supertypes or marks or function.kind != "function":
        return None
    is_alone = len(program.search([owner.name])) == 1
    is_named_once = all(len(_lines_with(each.name, program, place.file)) == 1 for each in held)
    return owner.name if is_alone and is_named_once else None


def _private_names(code: Declaration) -> list[str]:
    if not code.name:
        fields = code.owner.variables if code.owner else []
        private = (field for field in fields if "private" in field.modifiers)
        return [field.name for field in private if any(_keeps(v, code) for v in field.values)]
    is_called_by_name = code.kind in ("function", "class") and "operator" not in code.modifiers
    is_plain = all(_PLAIN_MARK.fullmatch(each.name) for each in code.annotations)
    return [code.name] if "private" in code.modifiers and is_called_by_name and is_plain else []


def _keeps(value: Expression, code: Declaration) -> bool:
    """Whether a field only holds the code, as opposed to registering or running it."""
    is_wrapped = isinstance(value, Call) and value.name in ("Runnable", "Callable", "lazy")
    return value is code or (is_wrapped and code.passed_to is value)


def _lines_with(word: str, program: Program, file: File) -> set[int]:
    return program.remember(("mentions", file), lambda: _mentions(file)).get(word, set())


def _mentions(file: File) -> dict[str, set[int]]:
    """The lines on which each word is. The outline would miss some, such as `a.b = this::f`."""
    found: dict[str, set[int]] = defaultdict(set)
    text, line, at = file.source.text, 1, 0
    for token in _TOKEN.finditer(text):
        line, at = line + text.count("\n", at, token.start()), token.start()
        name, template, word = token.groups("")
        for each in re.findall(r"\w+", template) if "$" in template else [name or word]:
            found[each].add(line)
    return found
