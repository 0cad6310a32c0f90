"""The panel and the Perfetto UI as files, each under a policy that allows this origin alone."""

import base64
import hashlib
import mimetypes
import re
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from tracepin.bundled import bundled
from tracepin.engine.embedded import ui_folder

_OURS = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
# Left to itself, the Perfetto UI asks Google for a script, and probes local ports.
_PERFETTO = (
    "default-src 'self' blob: data:; script-src 'self' 'unsafe-eval' {inline}; object-src 'none'; "
    "style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


class _Pages(StaticFiles):
    def __init__(self, folder: Path, policy: str) -> None:
        # Installers such as uv may link a package's files instead of copying them.
        super().__init__(directory=folder, html=True, follow_symlink=True)
        self._policy = policy

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Content-Security-Policy"] = self._policy
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount_pages(api: FastAPI) -> None:
    # Windows takes these from its registry, where they are often wrong.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("application/wasm", ".wasm")
    page = (ui_folder() / "index.html").read_text(encoding="utf-8")
    inline = " ".join(map(_hash_source, re.findall(r"<script[^>]*>(.*?)</script>", page, re.S)))
    api.mount("/perfetto", _Pages(ui_folder(), _PERFETTO.format(inline=inline)))
    # As the default rather than a mount, so that a wrong method on a route is still a 405.
    api.router.default = _Pages(bundled("frontend"), _OURS)


def _hash_source(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
