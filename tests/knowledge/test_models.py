"""What of the team's knowledge reaches a model, and what a model may add to it."""

import json
import shutil

import pytest

from tracepin.app.request import RunRequest, SourceRequest
from tracepin.app.runs import Run
from tracepin.bundled import bundled
from tracepin.mcp.host import Host

DEMO = bundled("traces") / "demo-startup.pftrace"
SDK = "app/src/main/java/com/example/shop/PaymentsSdk.kt"


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(bundled("codebases") / "demo-shop", tmp_path / "shop")


@pytest.fixture
def shop(app, root):
    return app.codebases.grant(app.codebases.register(root).codebase_id).codebase_id


def seen_by_a_model(app, **asked):
    """The first request of our own loop, and what an MCP host can look up."""
    first = Run(app, RunRequest(trace=DEMO, model="any", **asked)).preview()
    return json.dumps(first) + Host(app, **asked).call("lookup_knowledge", {"query": "payments"})


def test_a_note_goes_only_while_it_is_current_and_its_files_text_may(app, shop, root):
    app.library.notes.add(shop, f"{SDK}:14", "The vendor insists.")
    sending = SourceRequest(codebase_ids=[shop], code_aware_mode="provider_send")
    assert seen_by_a_model(app, source=sending).count("vendor insists") == 2
    assert "vendor insists" not in seen_by_a_model(app, source=SourceRequest(codebase_ids=[shop]))
    (root / SDK).write_text((root / SDK).read_text().replace("600", "600L"))
    assert "vendor insists" not in seen_by_a_model(app, source=sending)


def test_documents_go_only_when_selected_and_under_their_own_grant(app, shop, tree):
    documents = app.library.documents
    wiki = tree({"acme.md": "# Acme\nPayments.connect needs a warm socket.\n"}, "wiki")
    ids = [documents.add(wiki).knowledge_source_id]
    sending = SourceRequest(codebase_ids=[shop], code_aware_mode="provider_send")
    ungranted = seen_by_a_model(app, source=sending, knowledge_source_ids=ids)
    assert "warm socket" not in ungranted
    assert "acme" not in ungranted.lower()
    documents.consent(ids[0], send_to_provider=True)
    assert "warm socket" not in seen_by_a_model(app)
    assert seen_by_a_model(app, knowledge_source_ids=ids).count("warm socket") == 2

    desk = Host(app, knowledge_source_ids=ids).desk
    documents.consent(ids[0], send_to_provider=False)
    assert desk.consent_now() != desk.fingerprint


def test_a_models_suggestions_wait_for_the_user(app, shop, analyse, scene):
    source = SourceRequest(codebase_ids=[shop])
    host = Host(app, source=source)
    read = json.loads(
        host.call("read_codebase_file", {"filePath": SDK, "startLine": 14, "endLine": 14})
    )
    host.call("suggest_note", {"referenceId": read["referenceId"], "text": "Needed."})
    with scene.app().launch() as main:
        main.run(50)
    ids = {"beforeId": analyse(DEMO).id, "afterId": analyse(scene).id}
    host.call("suggest_lesson", {**ids, "fix": "Removed the sleep."})
    assert analyse(DEMO, source).knowledge.recalled == []
    assert not [tool.name for tool in host.tools() if "approve" in tool.name]

    app.library.notes.approve(app.library.notes.all()[0].id)
    assert analyse(DEMO, source).knowledge.populations == ["1 of 1 notes apply."]
