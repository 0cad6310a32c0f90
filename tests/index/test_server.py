"""The index over HTTP, and on a codebase's card in a real browser."""

import shutil
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from tracepin.app.context import App
from tracepin.server.api import create_api
from tracepin.server.context import Launch
from tracepin.server.keys import key_of


def test_the_routes(indexed, monkeypatch, tree, home):
    path = f"/api/codebases/{indexed()}"
    monkeypatch.setenv("TRACEPIN_MAX_INDEX_FILES", "3")
    with TestClient(create_api(App(), Launch()), base_url="http://127.0.0.1") as client:
        client.headers["Authorization"] = f"Bearer {key_of(App())}"
        for verb, truncated in (("reject", False), ("accept", True)):
            pending = client.post(f"{path}/reindex", json={}).json()["pending"]
            wrong = client.post(f"{path}/index/{verb}", json={"generationId": "gen_0"})
            assert wrong.status_code == 409
            right = {"generationId": pending["generationId"]}
            state = client.post(f"{path}/index/{verb}", json=right).json()
            assert (state["active"]["truncated"], state["pending"]) == (truncated, None)

        found = client.get(f"{path}/symbols", params={"name": "Cache.warm"}).json()
        assert found["definitions"][0]["callers"][0]["location"]["symbol"] == "start"
        assert client.get("/api/codebases/cb_0/index").status_code == 404

        tree({}).rename(tree({}).with_name("moved"))
        assert not client.get(path).json()["rootAvailable"]
        assert client.get(f"{path}/index").json()["state"] == "ready"
        assert client.delete(path).status_code == 200
    assert list(home.glob("indexes/*")) == []


@pytest.fixture
def address(monkeypatch):
    monkeypatch.setenv("TRACEPIN_MAX_INDEX_FILES", "4")
    command = [sys.executable, "-m", "tracepin", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


def test_the_card(register, tree, address):
    register()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}&view=codebases")
        index = page.get_by_role("group", name="Index")
        index.get_by_role("button", name="Build index").click()
        expect(index).to_contain_text("up to date", timeout=60_000)

        tree({"New.kt": "fun added() {}"})
        index.get_by_role("button", name="Reindex").click()
        expect(index).to_contain_text("lacks some files", timeout=60_000)
        page.get_by_text("Callers and callees").click()
        page.get_by_label("Class or function").fill("Cache.warm")
        page.get_by_role("button", name="Find").click()
        expect(page.get_by_text("Main.kt:4")).to_be_visible(timeout=60_000)

        index.get_by_role("button", name="Accept").click()
        expect(index).not_to_contain_text("lacks some files", timeout=60_000)
        expect(index).to_contain_text("truncated")
