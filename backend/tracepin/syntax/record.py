"""An outline as it is stored and sent between processes."""

import io
import pickle
import zlib
from dataclasses import dataclass
from typing import Any, Self, cast

from tracepin.syntax import outline as shapes
from tracepin.syntax.outline import Outline


@dataclass(slots=True)
class Record:
    """A packed outline, and its names, by which most look-ups can pass it over unopened."""

    # Each name stands between spaces.
    declared: str
    extended: str
    used: str
    has_error: bool
    packed: bytes

    @classmethod
    def of(cls, outline: Outline) -> Self:
        bodies = list(outline.root.inward())
        declared = {body.name for body in bodies}
        declared |= {each.name for body in bodies for each in (*body.parameters, *body.variables)}
        extended = {name for body in bodies for name in body.supertypes}
        extended |= {outline.imports[name] for name in extended & outline.imports.keys()}
        used = {use.name for body in bodies for use in body.uses}
        used |= {outline.imports[name].rpartition(".")[2] for name in used & outline.imports.keys()}
        names = declared, {each.rpartition(".")[2] for each in extended}, used
        packed = zlib.compress(pickle.dumps(outline), 1)
        first, second, third = (f" {' '.join(each)} " for each in names)
        return cls(first, second, third, outline.root.has_error, packed)

    def outline(self) -> Outline:
        return cast(Outline, _Shapes(io.BytesIO(zlib.decompress(self.packed))).load())


class _Shapes(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = range if (module, name) == ("builtins", "range") else vars(shapes).get(name)
        if found is range or (isinstance(found, type) and found.__module__ == shapes.__name__):
            return found
        raise pickle.UnpicklingError(name)
