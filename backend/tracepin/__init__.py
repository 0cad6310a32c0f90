"""Tracepin: from a Perfetto trace and the app's source to the line that made it slow.

The names in `__all__` are the public Python API, and stay compatible. Every module is private.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracepin.app.api import analyze
    from tracepin.domain.analysis import Analysis
    from tracepin.domain.anchor import Anchor
    from tracepin.domain.claim import Claim
    from tracepin.domain.errors import TracepinError
    from tracepin.domain.evidence import Evidence
    from tracepin.domain.source import Binding, CodeRef

__all__ = [
    "Analysis",
    "Anchor",
    "Binding",
    "Claim",
    "CodeRef",
    "Evidence",
    "TracepinError",
    "__version__",
    "analyze",
]
__version__ = "0.2.0"

# Imported on first use, since every command and child process imports this module.
_DEFINED_IN = {
    "analyze": "app.api",
    "Analysis": "domain.analysis",
    "Anchor": "domain.anchor",
    "Binding": "domain.source",
    "Claim": "domain.claim",
    "CodeRef": "domain.source",
    "Evidence": "domain.evidence",
    "TracepinError": "domain.errors",
}


def __getattr__(name: str) -> object:
    if name not in _DEFINED_IN:
        raise AttributeError(f"module 'tracepin' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tracepin.{_DEFINED_IN[name]}"), name)
