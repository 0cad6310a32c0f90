"""Runs the commands in the manual's `sh` blocks, page by page, on the demo."""

import re
import shlex
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest

from agent.scripted import Provider, Reply
from tracepin.app.request import SourceRequest
from tracepin.bundled import bundled
from tracepin.cli import main

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
DEMO = bundled("traces") / "demo-startup.pftrace"
DUMP = '"main" prio=5 tid=1 Runnable\n  at a.b.c(SourceFile:1)\n'
MAPPING = "com.example.shop.Cart -> a.b:\n    1:1:void save():42:42 -> c\n"
# These name a thing that only a long story makes, so all that they can do here is not find it.
REFUSED = re.compile(r"GENERATION|PATCH_ID|--since")
# These would never end, or need a device or a download. Their own tests run them.
PARSED_ONLY = re.compile(r"^(serve|mcp|engine install|record(?!.*--print-config))")


def commands_of(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    lines = "".join(blocks).replace("\\\n", "").splitlines()
    return [
        found[1] for line in lines if (found := re.match(r"(?:tracepin|\./start.sh) (.*)", line))
    ]


@pytest.fixture
def names(app, analyse, scene, tree, monkeypatch):
    """What each placeholder stands for, in a folder that holds the files that the pages mention."""
    folder = tree({"anr.txt": DUMP, "wiki/a.md": "# Payments\nA handshake.\n"}, "desk")
    for name in ("traces", "codebases"):
        shutil.copytree(bundled(name), folder / name)
    shop = shutil.copytree(folder / "codebases" / "demo-shop", folder / "app")
    tree({"app/build/outputs/mapping/release/mapping.txt": MAPPING}, "desk")
    for name in ("old", "new", "fleet"):
        tree({f"{name}/run.pftrace": DEMO.read_bytes()}, "desk")
    monkeypatch.chdir(folder)

    provider = Provider()
    provider.script = [Reply("It sleeps.")]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    with scene.app().launch() as main:
        main.run(50)
    analysis_id = cache(lambda: analyse(DEMO, SourceRequest(folders=[shop])).id)
    yield {
        "TRACE": lambda: DEMO,
        **dict.fromkeys(["DIR", "APP_DIR"], lambda: shop),
        "WIKI_DIR": lambda: "wiki",
        **dict.fromkeys(["ID", "ANALYSIS_ID", "BEFORE_ID"], analysis_id),
        "AFTER_ID": lambda: analyse(scene).id,
        "CODEBASE_ID": cache(lambda: app.codebases.register(shop).codebase_id),
        "KNOWLEDGE_ID": lambda: app.library.documents.all()[0].knowledge_source_id,
        "NOTE_ID": lambda: app.library.notes.all()[0].id,
        "LESSON_ID": lambda: app.library.lessons.all()[0].id,
    }
    provider.is_closing.set()
    provider.shutdown()
    provider.server_close()


@pytest.mark.parametrize("page", list(filter(commands_of, PAGES)), ids=lambda page: page.name)
def test_each_command_works(page, names, monkeypatch, capsys):
    for command in commands_of(page):
        words = [str(names[w]()) if w in names else w for w in shlex.split(command, comments=True)]
        words += ["--help"] if PARSED_ONLY.match(command) else []
        words += ["--repeat", "1"] if "--repeat" in words else []
        monkeypatch.setattr(sys, "argv", ["tracepin", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        said = capsys.readouterr().err
        # A model that only says "It sleeps." fails an evaluation.
        allowed = (0, 2) if REFUSED.search(command) else (0, 1) if "eval" in words else (0,)
        assert ended.value.code in allowed, f"{command}: {said}"
        assert "--help`" not in said, f"{command}: {said}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
