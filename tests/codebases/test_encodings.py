"""Source as editors on any system save it is read, or else named as a gap."""

import pytest

CHINESE = "// 启动时加载用户的配置文件，并且检查网络连接是否正常。\n"
JAPANESE = "// 起動時にユーザーの設定ファイルを読み込み、ネットワークの接続を確認します。\n"
BOOT = 'class Boot {\n  String password = "hunter2hunter2";\n  void warm() {}\n}\n'


@pytest.mark.parametrize("backend", ["ripgrep", "walk"])
@pytest.mark.parametrize(
    ("comment", "encoding"),
    [(CHINESE, "utf-16"), (CHINESE, "utf-8-sig"), (CHINESE, "gbk"), (JAPANESE, "shift_jis")],
)
def test_it_is_decoded_then_redacted_and_found(access, tree, only, backend, comment, encoding):
    only(backend)
    run = access(folders=[tree({"Boot.java": (comment * 3 + BOOT).encode(encoding)})])
    assert [hit.line for hit in run.search("void warm").hits] == [6]
    assert [hit.line for hit in run.search(comment[3:7]).hits] == [1, 2, 3]
    text = run.read("Boot.java").text
    assert text.startswith(comment) and "hunter2" not in text
    assert not run.search("hunter2").hits


def test_a_failed_search_beyond_ascii_names_the_files_whose_encoding_was_guessed(access, tree):
    run = access(folders=[tree({"A.java": (CHINESE + BOOT).encode("gbk"), "B.java": CHINESE})])
    assert run.search("absent").coverage_complete
    found = run.search("没有")
    assert found.incomplete_reasons == ["encoding_guessed"]
    assert [gap.file_path for gap in found.gaps] == ["A.java"]
    assert run.decision().gaps == found.gaps


def test_a_gap_tells_nothing_of_text_that_is_withheld(access, tree):
    folder = tree({"A.java": (CHINESE * 3 + BOOT).encode("gbk")})
    run = access(folders=[folder], mode="metadata_only")
    assert run.search(CHINESE[4:7]) == run.search("没有")


def test_a_file_that_is_text_in_no_encoding_is_a_named_gap(app, access, tree):
    blob = bytes(range(256)) * 4
    folder = tree({"Blob.java": blob, "A.java": BOOT, "blob.md": blob, "a.md": "# Boot"})
    [gap] = access(folders=[folder]).search("warm").gaps
    assert gap.sentence == "Blob.java cannot be read as text."
    assert [gap.file_path for gap in app.library.documents.add(folder).gaps] == ["blob.md"]


def test_a_rival_in_utf_16_keeps_a_line_from_being_proven(analyse, scene, tree):
    with scene.app().launch("cold") as main, main.section("Boot"):
        main.sleep(300.2)
    boot = 'class Boot {\n void run() {\n  Trace.beginSection("Boot");\n  Warm.up();\n'
    boot += "  if (late) Thread.sleep(300);\n  Trace.endSection();\n }\n}\n"
    rival = "class Warm {\n static void up() {\n  if (cold) Thread.sleep(300);\n }\n}\n"
    analysis = analyse(scene, tree({"Boot.java": boot, "Warm.java": rival.encode("utf-16")}))
    binding = analysis.source_claim_bindings[0]
    causes = {str(ref) for ref in analysis.references(binding.cause_reference_ids)}
    assert (binding.mechanism_status, causes) == ("compatible", {"Boot.java:5", "Warm.java:3"})
