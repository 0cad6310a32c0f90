from tracepin.server import folders
from tracepin.server.context import Launch


def pick(client, **headers):
    origin = str(client.base_url).rstrip("/")
    return client.post("/api/codebases/pick", headers={"Origin": origin, **headers})


def test_another_host_or_origin_is_refused(client):
    def status(**headers):
        return client.post("/api/demo", headers=headers).status_code

    port = client.base_url.port
    assert status(Host=f"localhost:{port}", Origin=f"http://localhost:{port}") == 200
    assert status(Host="rebound.example") == status(Host="localhost.example") == 403
    assert status(Origin="https://site.example") == status(Origin="null") == 403
    assert status(Origin=f"http://127.0.0.1:{port + 1}") == 403
    assert status(**{"Sec-Fetch-Site": "cross-site"}) == 403
    assert client.get("/", headers={"Host": "rebound.example"}).status_code == 403


def test_a_port_that_is_taken_is_named(cli, client):
    done = cli("serve", "--port", client.base_url.port)
    assert (done.status, f"port {client.base_url.port}" in done.err) == (2, True)


def test_a_folder_must_lie_under_a_root(serve, shop, tree):
    client = serve(codebase_roots=shop.parent)
    outside = tree({"A.kt": "class A"}, name="private-too")
    (shop.parent / "link").symlink_to(outside)
    refused = [outside, shop.parent / "link", shop / ".." / ".." / outside.name, "shop", "", "/\0"]
    for path in ("/codebases", "/codebases/preview"):
        for folder in refused:
            assert client.refusal("POST", path, rootPath=str(folder))[0] == 403, folder
        assert str(shop.parent) not in str(client.ok("POST", path, rootPath=str(shop)))
    assert serve(codebase_roots="").refusal("POST", "/codebases", rootPath=str(shop))[0] == 403


def test_a_pick_is_for_one_registration_within_five_minutes(serve, picks, shop, monkeypatch):
    client = serve(codebase_roots="")
    picks(shop)
    picked = pick(client).json()
    choice = {"pickId": picked.pop("pickId")}
    assert picked == {"name": "shop"}
    assert client.refusal("POST", "/codebases", rootPath=str(shop))[0] == 403
    assert client.ok("POST", "/codebases/preview", **choice)["fileCount"]
    assert client.refusal("POST", "/codebases", **choice, pathFilters=["typo"])[0] == 404
    assert client.ok("POST", "/codebases", **choice)["name"] == "shop"
    for path in ("/codebases", "/codebases/preview"):
        assert client.refusal("POST", path, **choice) == (403, "PICK_EXPIRED")

    late = pick(client).json()["pickId"]
    real_clock = folders.time.monotonic
    clock = type("Clock", (), {"monotonic": staticmethod(lambda: real_clock() + 301)})
    monkeypatch.setattr(folders, "time", clock)
    assert client.refusal("POST", "/codebases", pickId=late) == (403, "PICK_EXPIRED")
    picks("")
    assert pick(client).json() == {"pickId": None, "name": None}


def test_the_picker_is_only_for_the_panel_on_this_machine(serve, picks, shop, monkeypatch):
    picks(shop)
    client = serve()
    assert client.refusal("POST", "/codebases/pick") == (403, "PICKER_NOT_LOCAL")
    # The uvicorn of these tests takes this header for the address of the socket.
    assert pick(client, **{"X-Forwarded-For": "192.0.2.1"}).status_code == 403
    assert "TRACEPIN_CODEBASE_ROOTS" in pick(serve(folder_picker=False)).json()["error"]["message"]
    monkeypatch.setattr(folders, "picker_command", lambda: None)
    assert "TRACEPIN_CODEBASE_ROOTS" in pick(client).json()["error"]["message"]
    # It believes that it listens everywhere; its socket is on loopback, as in every test.
    shared = serve(Launch(host="0.0.0.0"), api_key="k")
    assert pick(shared, Authorization="Bearer k").json()["error"]["code"] == "PICKER_NOT_LOCAL"


def test_a_codebase_from_registration_to_deletion(client, shop):
    added = client.ok("POST", "/codebases", rootPath=str(shop), excludeGlobs=["Session.kt"])
    path = f"/codebases/{added['codebaseId']}"
    assert not added["sendToProvider"]
    (hit,) = client.ok("POST", f"{path}/search", text="Thread.sleep(600)")["hits"]
    assert "Thread.sleep" in client.ok("POST", f"{path}/read", filePath=hit["filePath"])["text"]
    assert not client.ok("POST", f"{path}/search", text="editor.commit")["hits"]

    assert client.ok("PATCH", f"{path}/consent", sendToProvider=True)["providerGrantScopeCurrent"]
    assert not client.ok("PATCH", f"{path}/selection", excludeGlobs=[])["providerGrantScopeCurrent"]
    assert client.refusal("PATCH", f"{path}/consent", newLanguages=False)[0] == 400
    assert client.ok("PATCH", f"{path}/consent", sendToProvider=False)["grant"] is None
    actions = [event["action"] for event in client.ok("GET", f"{path}/audit")["events"]]
    assert actions[-3:] == ["granted", "selected", "revoked"]
    client.ok("DELETE", path)
    assert client.ok("GET", "/codebases") == {"codebases": []}
