"""Comparing over HTTP."""

import pytest
from fastapi.testclient import TestClient

from scenes import Scene
from tracepin.server.api import create_api
from tracepin.server.context import Launch
from tracepin.server.keys import key_of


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
