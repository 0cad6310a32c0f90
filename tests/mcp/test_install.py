"""`tracepin mcp install` in projects as people have them."""

import json
import tomllib

import pytest
from click.testing import CliRunner

from tracepin.cli.mcp import mcp
from tracepin.domain.errors import BadInput
from tracepin.mcp.config_text import with_entry

ENTRY = {"command": "tracepin"}


def install(*words):
    return CliRunner().invoke(mcp, ["install", *map(str, words)], catch_exceptions=False).output


def contents(project):
    files = (each for each in project.rglob("*") if each.is_file())
    return {each.relative_to(project).as_posix(): each.read_bytes() for each in files}


def test_every_host_gets_the_skill_and_an_entry_with_no_consent(tree, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "my-secret-key")
    theirs = {"mcpServers": {"db": {"command": "db", "env": {"TOKEN": "hunter2"}}}}
    project = tree({".mcp.json": json.dumps(theirs), ".codex/config.toml": 'model = "x" # mine'})
    before = contents(project)
    shown = install(project, "--dry-run")
    assert contents(project) == before
    install(project)
    written = contents(project)
    assert len(written) == 8 and all(path in shown for path in written)
    assert "hunter2" not in shown

    servers = json.loads(written[".mcp.json"])["mcpServers"]
    assert servers["db"] == theirs["mcpServers"]["db"]
    assert servers["tracepin"]["args"][-3:] == ["mcp", "--source", "."]
    codex = written[".codex/config.toml"].decode()
    assert "# mine" in codex and tomllib.loads(codex)["mcp_servers"]["tracepin"]["command"]
    skill = written.pop(".claude/skills/tracepin/SKILL.md")
    assert skill == written.pop(".agents/skills/tracepin/SKILL.md")
    assert skill.startswith(b"---\nname: tracepin\n") and b"Never grant" in skill
    assert not any(w in text for text in written.values() for w in (b"send", b"aware", b"secret"))


def test_what_the_user_changed_stays_unless_they_ask(tree):
    skill = ".claude/skills/tracepin/SKILL.md"
    project = tree(
        {".mcp.json": '{"mcpServers": {"tracepin": {"command": "mine"}}}', skill: "Mine"}
    )
    before = contents(project)
    install(project, "--host", "claude")
    assert contents(project) == before
    install(project, "--host", "claude", "--update-skill")
    assert [path for path, text in contents(project).items() if text != before[path]] == [skill]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "// none yet",
        '{"servers": {}}',
        '\ufeff{\r\n\t// {"servers": 1}\r\n\t"servers": {\r\n\t\t"a": {"url": "x://y"},\r\n\t},\r\n}',
        '{"inputs": [{"servers": {}}], "名": "}{" /* } */}',
    ],
)
def test_an_entry_is_added_and_every_other_byte_stays(text):
    added = with_entry(text, "servers", "tracepin", ENTRY, is_toml=False)
    rest = iter(added)
    assert '"command": "tracepin"' in added and all(each in rest for each in text)
    assert "\r" not in text or added.count("\r\n") == added.count("\n")
    assert with_entry(added, "servers", "tracepin", ENTRY, is_toml=False) == added


@pytest.mark.parametrize(
    "files",
    [
        {"opencode.json": '{"mcp": '},
        {".mcp.json": "[]"},
        {".codex/config.toml": "mcp_servers = {}"},
    ],
)
def test_a_file_that_cannot_take_the_entry_stops_everything(tree, files):
    project = tree(files)
    with pytest.raises(BadInput, match=f"{next(iter(files))} cannot be changed"):
        install(project)
    assert list(contents(project)) == list(files)


def test_a_link_out_of_the_project_is_not_written_through(tree):
    project = tree({})
    (project / ".cursor").symlink_to(tree({}, "elsewhere"))
    with pytest.raises(BadInput, match="out of the project"):
        install(project)


def test_a_consent_cannot_be_put_into_the_entry(tree):
    with pytest.raises(BadInput, match="no consent"):
        words = ["--send-to-provider", "install", str(tree({}))]
        CliRunner().invoke(mcp, words, catch_exceptions=False)
