import random
import shutil

import pytest

from tracepin.app.request import SourceRequest
from tracepin.bundled import bundled
from tracepin.domain.errors import BadInput, Conflict
from tracepin.report.formats import render

DEMO = bundled("traces") / "demo-startup.pftrace"
SLEEP = "app/src/main/java/com/example/shop/PaymentsSdk.kt:14"


@pytest.fixture
def shop(app):
    return app.codebases.register(bundled("codebases") / "demo-shop").codebase_id


def test_a_note_appears_on_the_finding_that_it_covers(app, shop, analyse):
    notes = app.library.notes
    note = notes.add(shop, SLEEP, "This wait is required by the vendor.", accepts=True)
    notes.add(shop, SLEEP.replace(":14", ":9"), "Elsewhere.")
    notes.add(shop, SLEEP, "A model's idea.", approved=False)
    analysis = analyse(DEMO, SourceRequest(codebase_ids=[shop]))
    assert analysis.knowledge.about(analysis.claims[0].id).notes == [note]
    assert analysis.knowledge.populations == ["1 of 2 notes apply."]
    assert analysis.binding_of(analysis.claims[0]).mechanism_status == "compatible"
    folded = next(line for line in render(analysis, "text").splitlines() if line.startswith("1."))
    assert "accepted" in folded
    for output_format in ("text", "markdown", "html"):
        assert "required by the vendor" in render(analysis, output_format)

    notes.retract(note.id, "The vendor fixed it.")
    analysis = analyse(DEMO, SourceRequest(codebase_ids=[shop]))
    assert analysis.knowledge.populations == ["0 of 1 notes apply."]
    assert notes.all()[0].state == "retracted"


def test_a_missing_root_is_unchecked_and_not_stale(app, tree, cli):
    root = tree({"A.kt": "fun f() {\n  sleep(1)\n}\n"})
    codebase_id = app.codebases.register(root).codebase_id
    cli("note", "add", "Needed.", "--codebase-id", codebase_id, "--at", "A.kt:2")
    moved = root.rename(root.with_name("elsewhere"))
    assert cli("note", "list", "--format", "json").json["notes"][0]["state"] == "unchecked"
    moved.rename(root)
    assert app.library.notes.all()[0].state == "current"
    app.codebases.delete(codebase_id)
    assert app.library.notes.all() == []


@pytest.mark.parametrize("at", ["A.kt", "A.kt:0", "A.kt:3", "A.kt:9", "A.kt:2-1", "../A.kt:1"])
def test_a_place_without_code_is_refused(app, tree, at):
    codebase_id = app.codebases.register(tree({"A.kt": "fun f() {\n  g()\n}\n"})).codebase_id
    with pytest.raises(BadInput):
        app.library.notes.add(codebase_id, at, "Text.")


@pytest.mark.parametrize("seed", range(40))
def test_changed_code_is_never_current_and_moved_code_never_stale(app, tree, seed):
    chance = random.Random(seed)

    def function(name, body):
        return [f"fun {name}() {{", f"    prepare{name}()", f"    {body}", "}"]

    # Twins of the noted line stand in other functions and files.
    bodies = ["Thread.sleep(100)", "Thread.sleep(200)", "save()"]
    files = {
        f"F{f}.kt": [function(f"f{f}_{n}", chance.choice(bodies)) for n in range(4)]
        for f in range(3)
    }
    noted = files["F0.kt"][1]

    def save():
        for old in root.glob("*.kt"):
            old.unlink()
        ending = chance.choice(["\n", "\r\n"])
        tree({name: ending.join(x for f in file for x in f) for name, file in files.items()})

    def home():
        return next(name for name, file in files.items() if any(f is noted for f in file))

    root = tree({})
    save()
    app.library.notes.add(app.codebases.register(root).codebase_id, "F0.kt:7", "Needed.")
    for step in range(3):
        match chance.choice(["insert", "indent", "rename", "move"]):
            case "insert":
                files[home()].insert(0, function(f"new{step}", "other()"))
            case "indent":
                noted[:] = [f"  {line}" for line in noted]
            case "rename":
                files[f"Renamed{step}.kt"] = files.pop(home())
            case "move":
                files[home()].remove(noted)
                chance.choice(list(files.values())).insert(chance.randrange(4), noted)
        save()
        [note] = app.library.notes.all()
        line = 4 * files[home()].index(noted) + 3
        assert (note.state, note.file_path, note.line_range.start) == ("current", home(), line)

    match chance.choice(["edit", "delete", "delete the file"]):
        case "edit":
            noted[2] = noted[2].replace("(", "(1")
        case "delete":
            del noted[2]
        case "delete the file":
            del files[home()]
    save()
    assert app.library.notes.all()[0].state == "stale"


def test_a_note_from_an_old_analysis_is_pinned_to_the_code_that_it_showed(app, analyse, tmp_path):
    root = shutil.copytree(bundled("codebases") / "demo-shop", tmp_path / "old")
    shop = app.codebases.register(root).codebase_id
    source = SourceRequest(codebase_ids=[shop], code_aware_mode="local")
    old = analyse(bundled("traces") / "demo-startup.pftrace", source)
    file = root / SLEEP.partition(":")[0]
    file.write_text("// One.\n// Two.\n" + file.read_text())
    assert app.library.notes.add(shop, SLEEP, "Needed.", shown_in=old).line_range.start == 16
    file.write_text(file.read_text().replace("sleep(600)", "yield()"))
    with pytest.raises(Conflict, match="has changed since that analysis"):
        app.library.notes.add(shop, SLEEP, "Needed.", shown_in=old)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_note_is_kept_once_and_followed_in_any_encoding(app, tree, encoding):
    code = "fun pay() {\r\n    Thread.sleep(600)\r\n}\r\n"
    shop = app.codebases.register(tree({"Pay.kt": code.encode(encoding)})).codebase_id
    for _ in range(2):
        app.library.notes.add(shop, "Pay.kt:2", "Needed.")
    tree({"Pay.kt": f"// 支付\r\n{code}".encode(encoding)})
    assert [(n.state, n.line_range.start) for n in app.library.notes.all()] == [("current", 3)]
