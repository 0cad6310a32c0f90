import pytest

from tracepin.app.request import SourceRequest
from tracepin.bundled import bundled
from tracepin.domain.errors import BadInput, Conflict, NotFound
from tracepin.report.formats import render

DEMO = bundled("traces") / "demo-startup.pftrace"
WIKI = {
    "vendors.md": "# Vendors\n\n## Payments\n\n`Payments.connect` blocks until the handshake.\n"
    'password = "hunter2hunter2"\n\n```sh\n# no heading\n```\n\n## Maps\n\nTiles load lazily.\n',
    "启动.txt": "冷启动的时候不要在主线程读取配置文件。\n",
    "Code.kt": "class Tiles\n",
}


@pytest.fixture
def wiki(tree):
    return tree(WIKI, "wiki")


def citations(app, text):
    ids = [each.knowledge_source_id for each in app.library.documents.all()]
    return [each.citation for each in app.library.documents.search(ids, text).passages]


@pytest.mark.parametrize("as_windows_saves", [False, True])
def test_search_cites_file_and_heading_in_english_and_chinese(app, tree, as_windows_saves):
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in WIKI.items()}
    app.library.documents.add(tree(saved if as_windows_saves else WIKI))
    assert citations(app, "how is the tile loaded?") == ["vendors.md › Vendors › Maps"]
    assert citations(app, "heading") == ["vendors.md › Vendors › Payments"]
    assert citations(app, "主线程") == citations(app, "配置") == ["启动.txt"]
    assert citations(app, 'hunter2hunter2 " OR *') == []


def test_an_empty_answer_gives_its_population(cli, wiki):
    cli("knowledge", "add", wiki)
    assert cli("knowledge", "search", "bluetooth").out == "0 of 3 passages match.\n"


def test_a_run_uses_documents_only_when_they_are_selected(app, wiki, analyse):
    source_id = app.library.documents.add(wiki).knowledge_source_id
    assert analyse(DEMO).knowledge.recalled == []
    analysis = analyse(DEMO, knowledge_source_ids=[source_id])
    [passage] = analysis.knowledge.about(analysis.claims[0].id).passages
    assert "handshake" in passage.text
    assert "hunter2" not in passage.text
    assert analysis.mode == "auto"
    assert "vendors.md › Vendors › Payments" in render(analysis, "text")
    assert "handshake" not in analysis.without_source().model_dump_json()


def test_a_changed_document_is_not_quoted_until_it_is_indexed_again(app, wiki):
    documents = app.library.documents
    source_id = documents.add(wiki).knowledge_source_id
    (wiki / "vendors.md").write_text("# Maps\nTiles are now eager.\n")
    found = documents.search([source_id], "tiles")
    assert (found.passages, found.outdated) == ([], 1)
    documents.reindex(source_id)
    assert citations(app, "tiles") == ["vendors.md › Maps"]


def test_text_is_sendable_only_under_the_folders_own_grant(app, wiki):
    documents = app.library.documents
    source_id = documents.add(wiki).knowledge_source_id
    [passage] = documents.search([source_id], "tiles").passages
    assert documents.sendable_text(passage) is None
    documents.consent(source_id, send_to_provider=True)
    assert "Tiles load lazily" in documents.sendable_text(passage)
    documents.delete(source_id)
    assert documents.sendable_text(passage) is None
    assert app.store.read("SELECT * FROM passage_words") == []


def test_documents_and_codebases_are_not_taken_for_each_other(app, wiki, analyse):
    source_id = app.library.documents.add(wiki).knowledge_source_id
    codebase_id = app.codebases.register(wiki).codebase_id
    with pytest.raises(NotFound):
        analyse(DEMO, SourceRequest(codebase_ids=[source_id]))
    with pytest.raises(NotFound):
        analyse(DEMO, knowledge_source_ids=[codebase_id])


def test_a_folder_that_is_not_indexed_or_holds_no_document_is_refused(app, wiki, tree, analyse):
    source_id = app.library.documents.add(wiki).knowledge_source_id
    with app.store.write() as db:  # as after a kill between registering and indexing
        db.execute("DELETE FROM collections")
    with pytest.raises(Conflict, match="knowledge reindex"):
        analyse(DEMO, knowledge_source_ids=[source_id])
    with pytest.raises(BadInput, match=r"no \.md or \.txt"):
        app.library.documents.add(tree({"A.kt": "class A"}))


def test_deleted_documents_leave_no_word_in_the_data_folder(app, home, tree):
    documents = app.library.documents
    source_id = documents.add(tree({"a.md": "zanzibar"})).knowledge_source_id
    assert b"zanzibar" in (home / "tracepin.db").read_bytes()
    documents.delete(source_id)
    assert b"zanzibar" not in (home / "tracepin.db").read_bytes()
