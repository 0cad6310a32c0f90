import re

from scripts.document_skills import PAGE, page


def test_the_reference_is_current():
    is_current = PAGE.read_text(encoding="utf-8") == page()
    assert is_current, "docs/skills.md is stale. Run: python scripts/document_skills.py"


def test_the_example_skill_works(scene, analyse, tree):
    [example] = re.findall(r"```sql\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)
    main = scene.app().main
    for ms in (2, 8):
        with main.section("Session.save"):
            main.run(ms)
    result = analyse(scene, skill_folders=[tree({"session_saves.sql": example})])
    assert [(c.text, c.trace_status) for c in result.claims] == [
        ("Saving the session took 8.0 ms, which is over our budget.", "verified")
    ]
