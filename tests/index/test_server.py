"""The index over HTTP."""

from fastapi.testclient import TestClient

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
