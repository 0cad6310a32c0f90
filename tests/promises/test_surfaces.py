import pytest

import tracepin
from scripts import document_reference
from scripts.snapshot import SURFACES, broken, recorded
from tracepin.bundled import bundled


@pytest.mark.parametrize("surface", SURFACES)
def test_nothing_that_was_released_is_gone(surface):
    assert broken(surface) == set(), "Programs rely on these. Bring them back."
    new = set(surface()) - recorded(surface)
    assert new == set(), "Record what is new: python scripts/snapshot.py"


def test_every_command_and_setting_is_in_the_reference():
    is_current = document_reference.PAGE.read_text(encoding="utf-8") == document_reference.page()
    assert is_current, "docs/reference.md is stale. Run: python -m scripts.document_reference"


def test_the_python_api_gives_a_result_or_our_own_error():
    trace, source = bundled("traces") / "demo-startup.pftrace", bundled("codebases") / "demo-shop"
    analysis = tracepin.analyze(str(trace), source=source)
    binding = analysis.binding_of(analysis.claims[0])
    [cause] = analysis.references(binding.cause_reference_ids)
    assert isinstance(analysis, tracepin.Analysis)
    assert isinstance(cause, tracepin.CodeRef)
    assert str(cause).endswith("PaymentsSdk.kt:14")
    for wrong in ({"mode": "quick"}, {"process": "org.absent"}):
        with pytest.raises(tracepin.TracepinError):
            tracepin.analyze(trace, **wrong)
