import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from tracepin.app.context import App
from tracepin.domain.errors import BadInput
from tracepin.server import keys
from tracepin.server.api import create_api
from tracepin.server.context import Launch


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_by_default_every_api_route_needs_the_key(client):
    del client.headers["Authorization"]
    for path, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods:
            status = client.request(method, re.sub(r"{\w+}", "x", path)).status_code
            assert status == (200 if path == "/health" else 401), path
    assert "tracepin key" in client.get("/api/traces").json()["error"]["message"]
    assert client.get("/").status_code == 200


def test_the_setting_takes_the_place_of_the_folders_key(serve, app):
    own = keys.key_of(app)
    client = serve(api_key="s3cret")
    tries = {"Bearer s3cret": 200, "Bearer s3cre": 401, "Basic s3cret": 401, f"Bearer {own}": 401}
    for header, status in tries.items():
        assert client.get("/api/traces", headers={"Authorization": header}).status_code == status


def test_the_folders_key_is_not_enough_beyond_loopback(app):
    keys.key_of(app)
    with pytest.raises(BadInput, match="TRACEPIN_API_KEY"):
        create_api(app, Launch(host="0.0.0.0"))


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_there_is_one_key_and_only_its_user_can_read_it(home):
    home.mkdir(0o755)
    with ThreadPoolExecutor(4) as pool:
        [key] = set(pool.map(lambda _: keys.key_of(App()), range(4)))
    file = home / "api-key"
    assert (len(key) > 40, file.stat().st_mode & 0o777) == (True, 0o600)
    file.write_text("")
    assert keys.key_of(App()) not in ("", key)


def test_the_printed_address_signs_in_once_and_the_key_shows_nowhere(connect, cli):
    command = [sys.executable, "-m", "tracepin", "serve", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            client, code = connect(address), address.partition("#code=")[2]
            assert client.get("/api/traces", headers=bearer(code)).status_code == 401
            assert client.post("/sign-in", headers=bearer("a guess")).status_code == 401
            reply = client.post("/sign-in", headers=bearer(code))
            key = reply.json()["key"]
            assert not reply.cookies
            assert client.post("/sign-in", headers=bearer(code)).status_code == 401
            assert client.get("/api/traces", headers=bearer(key)).status_code == 200
            assert not psutil.Process(server.pid).children()
        finally:
            server.terminate()
        assert key not in address + "".join(server.communicate())
    assert cli("key").out == f"{key}\n"


def test_a_code_lasts_five_minutes(serve, monkeypatch):
    code, began = keys.SignInCode(), keys.time.time()
    client = serve(Launch(code=code))
    monkeypatch.setattr(keys, "time", SimpleNamespace(time=lambda: began + 301))
    reply = client.post("/sign-in", headers=bearer(code.text))
    assert (reply.status_code, reply.json()["error"]["code"]) == (401, "CODE_EXPIRED")
