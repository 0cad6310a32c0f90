def test_documents_can_be_added_only_from_an_allowed_folder(client, tree, tmp_path):
    assert client.refusal("POST", "/knowledge", rootPath=str(tmp_path.parent))[0] == 403
    wiki = tree({"a.md": "# Maps\nTiles load lazily.\n"})
    path = f"/knowledge/{client.ok('POST', '/knowledge', rootPath=str(wiki))['knowledgeSourceId']}"
    assert client.ok("POST", f"{path}/search", text="tiles")["passages"][0]["heading"] == "Maps"
    assert client.ok("POST", f"{path}/consent", sendToProvider=True)["sendToProvider"]
    assert client.ok("POST", f"{path}/reindex")["passageCount"] == 1
    client.ok("DELETE", path)
    assert client.ok("GET", "/knowledge") == {"knowledgeSources": []}


def test_a_note_can_be_retracted_and_a_lesson_approved(client, shop, scene, analyse):
    codebase_id = client.ok("POST", "/codebases", rootPath=str(shop))["codebaseId"]
    note = client.ok(
        "POST", "/notes", codebaseId=codebase_id, at="app/build.gradle.kts:1", text="x"
    )
    client.ok("POST", f"/notes/{note['id']}/retract", reason="Wrong.")
    assert client.ok("GET", "/notes")["notes"][0]["state"] == "retracted"

    slow = client.finish(client.start())["id"]
    same = {"beforeId": slow, "afterId": client.finish(client.start())["id"], "fix": "Nothing."}
    assert client.refusal("POST", "/lessons", **same) == (400, "SAME_RECORDING")
    with scene.app("com.example.shop").launch() as main:
        main.run(20)
    fast = analyse(scene).id
    lesson = client.ok("POST", "/lessons", beforeId=slow, afterId=fast, fix="Nothing.")
    assert not lesson["approved"]
    client.ok("POST", f"/lessons/{lesson['id']}/approve")
    assert client.finish(client.start())["knowledge"]["populations"] == ["1 of 1 lessons apply."]
