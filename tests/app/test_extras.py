import platform

import pytest

from tracepin import extras
from tracepin.domain.errors import BadInput


@pytest.mark.parametrize(
    ("machine", "said"), [("x86_64", "no build for an Intel Mac"), ("arm64", "pip install")]
)
def test_a_missing_extra_says_whether_it_can_be_had(monkeypatch, machine, said):
    monkeypatch.setitem(extras.EXTRAS, "index", "no_such_module")
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(BadInput, match=said):
        extras.require("index")
