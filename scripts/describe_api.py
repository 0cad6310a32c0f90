"""Writes the API's OpenAPI document, from which the panel's types are made.

usage: python scripts/describe_api.py FILE
"""

import json
import sys
import tempfile
from pathlib import Path

from tracepin.domain.model import Model


def document():
    # A reply has every field, also one with a default. Models take this when they are defined.
    Model.model_config["json_schema_serialization_defaults_required"] = True
    from tracepin.app.context import App
    from tracepin.app.settings import Settings
    from tracepin.server.api import create_api
    from tracepin.server.context import Launch

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        return create_api(App(Settings(home=Path(home))), Launch()).openapi()


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(document()), encoding="utf-8")
