"""Comparing over HTTP, and in the panel in a real browser."""

import shutil
import subprocess
import sys

import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect, sync_playwright

from scenes import Scene
from tracepin.bundled import bundled
from tracepin.server.api import create_api
from tracepin.server.context import Launch
from tracepin.server.keys import key_of

SOURCE = bundled("codebases") / "demo-shop"


@pytest.fixture
def sides(tmp_path):
    def launch(number, sleep_ms):
        scene = Scene()
        with scene.app().launch() as main, main.run(200 + number).section("Payments.connect"):
            main.sleep(sleep_ms)
        return scene.write(tmp_path / f"{sleep_ms}-{number}.pftrace")

    return [[launch(number, sleep_ms) for number in range(3)] for sleep_ms in (1, 600)]


def test_the_api_compares_uploads_and_takes_no_path(app, sides):
    with TestClient(create_api(app, Launch()), base_url="http://127.0.0.1") as client:
        client.headers["Authorization"] = f"Bearer {key_of(app)}"

        def upload(path):
            reply = client.post("/api/traces", files={"file": (path.name, path.read_bytes())})
            return reply.json()["id"]

        asked = {
            "baselineTraceIds": [upload(sides[0][0])],
            "candidateTraceIds": [upload(sides[1][0])],
        }
        result = client.post("/api/comparisons", json=asked).json()
        [test] = result["comparison"]["tests"]
        assert (test["verdict"], test["candidateTraces"]) == ("inconclusive", ["600-0.pftrace"])
        assert client.get(f"/api/analyses/{result['id']}").json() == result
        for wrong, status in [
            ({"baselineTraceIds": [str(sides[0][0])]}, 404),
            ({"baselineTraceIds": []}, 400),
            ({"baseline": [str(sides[0][0])]}, 400),
        ]:
            assert client.post("/api/comparisons", json=asked | wrong).status_code == status


@pytest.fixture
def address():
    command = [sys.executable, "-m", "tracepin", "serve", "--port", "0", "--source", SOURCE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


def test_the_panel_shows_the_verdict_and_the_line(sides, address):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{address}&view=compare")
        view = page.get_by_role("tabpanel", name="Compare")
        view.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("at least one trace")
        for side, traces in zip(view.locator("[type=file]").all(), sides, strict=True):
            side.set_input_files(traces)
        view.get_by_role("button", name="Compare", exact=True).click()
        expect(page.locator(".overview")).to_contain_text("Regression.", timeout=120_000)
        expect(page.get_by_role("cell", name="PaymentsSdk.kt:14")).to_be_visible()
        expect(page.get_by_role("region", name="Finding 1")).to_contain_text("+599 ms")
