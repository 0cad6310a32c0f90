import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import psutil
import pytest

from tracepin.syntax.outline import Call, Name, Operation
from tracepin.syntax.parser import Parser, outlines

# In each, `Cache.warm` calls `mark("warm")` on line 3.
SAMPLES = {
    "java": 'class Cache {\n void warm(int n) {\n  mark("warm");\n }\n}',
    "kotlin": 'class Cache {\n fun warm(n: Int) {\n  mark("warm")\n }\n}',
    "cpp": '#include "cache.h"\nvoid Cache::warm(int n) {\n  mark("warm");\n}',
    "rust": 'impl Cache {\n fn warm(&self, n: u32) {\n  mark("warm");\n }\n}',
    "dart": "class Cache {\n void warm(int n) {\n  mark('warm');\n }\n}",
    "typescript": "class Cache {\n warm(n: number) {\n  mark('warm');\n }\n}",
    "javascript": "const Cache = {\n warm(n) {\n  mark(`warm`);\n }\n}",
    "swift": 'class Cache {\n func warm(n: Int) {\n  mark("warm")\n }\n}',
    "objc": '@implementation Cache\n- (void)warm:(int)n {\n  mark(@"warm");\n}\n@end',
}


def outline(text, language):
    return outlines([(text, language)])[0]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("language", SAMPLES)
def test_every_language_gives_the_same_shapes(language, newline):
    found = outline(SAMPLES[language].replace("\n", newline), language)
    function = found.declaration_at(3)
    assert found.symbol_at(3) == "Cache.warm"
    assert [each.name for each in function.parameters] == ["n"]
    assert [(c.name, c.arguments, c.line) for c in function.calls] == [("mark", ["warm"], 3)]


def test_only_the_bodies_at_the_given_lines_are_read():
    source = "class A {\n void a() { one(); }\n void b() {\n  two(); }\n}", "java"

    def calls(**options):
        [found] = outlines([source], **options)
        return [call.name for each in found.declarations for call in each.calls]

    assert calls(only_at=[[4]]) == ["two"]
    assert calls() == ["one", "two"]


def test_a_language_without_a_grammar_has_no_outline():
    assert outlines([("<a/>", "xml"), ("a", None)]) == [None, None]


def test_a_call_knows_its_lock_loop_and_lambda():
    found = outline(
        """package a.b; import x.Disk;
        class A extends B<C> { static final int MS = 5;
          void f() { synchronized (this) { while (true) { post(() -> Disk.read()); } } } }""",
        "java",
    )
    owner, function, inner = found.declarations
    assert (found.package, found.imports, owner.supertypes) == ("a.b", {"Disk": "x.Disk"}, ["B"])
    assert [(v.name, v.type, v.values) for v in owner.variables] == [("MS", "int", [5])]
    assert [block.kind for block in function.calls[0].blocks] == ["lock", "loop"]
    assert (inner.passed_to.name, inner.calls[0].name, inner.symbol) == ("post", "read", "A.f")


def test_a_kotlin_template_keeps_its_holes():
    call = outline('fun f() = trace("row $i of ${all.size()}") { }', "kotlin").root.members[0]
    template, _ = call.calls[-1].arguments
    assert [type(each) for each in template.operands] == [str, Name, str, Operation, str]
    assert isinstance(template.operands[3].operands[0], Call)


@pytest.mark.parametrize(
    "source",
    [
        "object A { fun f() { g() } }",
        "class A(b: B) : B by b {\n override fun f() {\n g()\n }\n}",
        "class A : B by B(Job() + x) {\n fun f() {\n g()\n }\n}",
        "class A<T> : B<T> by make<T>(\n of(1),\n).first() + x {\n fun f() {\n g()\n }\n}",
        "class A {\n fun f() {\n when (x) {\n is B<*>\n if (x.ok) -> g()\n }\n }\n}",
        "class A {\n val x\n @Composable get() = 1\n fun f() {\n g()\n }\n}",
        "class A {\n fun f(x: @Composable (() -> Unit)) {\n g()\n }\n}",
        "class A {\n val x: Flow<B>\n field: State<B> = State()\n fun f() {\n g()\n }\n}",
        "class A {\n val x = suspend { y[\n 1,\n ] }\n fun f() {\n g()\n }\n}",
        "class A {\n context(log: Log)\n fun f() {\n g()\n }\n}",
        "class A {\n fun f() {\n when (x) {\n is B if x.ok -> g()\n }\n }\n}",
    ],
)
def test_valid_kotlin_that_the_grammar_rejects_is_still_read(source):
    found = outline(source, "kotlin")
    assert not found.root.has_error
    assert [d.symbol for d in found.declarations if any(c.name == "g" for c in d.calls)] == ["A.f"]


def test_a_syntax_error_marks_only_the_function_that_has_it():
    found = outline("class A {\n void f() { g(; }\n void h() { }\n}", "java")
    assert {d.name: d.has_error for d in found.declarations} == {"A": True, "f": True, "h": False}


def test_a_file_that_ends_the_child_costs_only_itself():
    bottomless = "class A { int x = " + "(" * 20_000 + "1" + ")" * 20_000 + "; }"
    before, lost, after = outlines([(t, "java") for t in ("class B {}", bottomless, "class C {}")])
    assert (before.symbol_at(1), lost, after.symbol_at(1)) == ("B", None, "C")


def test_a_large_request_keeps_its_order_and_survives_a_loss():
    texts = [f"class S{n} {{ void f() {{ {'g(1);' * 2000 * n} }} }}" for n in (1, 5, 3, 4, 2)]
    texts.insert(2, "class Deep { int x = " + "(" * 20_001 + "1" + ")" * 20_001 + "; }")
    found = outlines([(text, "java") for text in texts], keep=False)
    names = [each and each.declarations[0].name for each in found]
    assert names == ["S1", "S5", None, "S3", "S4", "S2"]


def test_a_parse_that_outlasts_its_deadline_is_given_up():
    slow = "class A { void f() {" + "g(1);" * 20_000 + "} }"
    # Patience grows with a file's size. This leaves the large file a millisecond.
    parser = Parser(patience_s=0.001 - (len(slow) / 100_000))
    assert parser.outlines([(slow, "java")]) == [None]
    parser.close()


def test_a_lost_file_is_not_tried_again_for_other_lines(monkeypatch):
    source = "class Lost { int x = " + "(" * 20_000 + "1" + ")" * 20_000 + "; }", "java"
    parser = Parser()
    assert parser.outlines([source], keep=False, only_at=[[1]]) == [None]
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("A child was started."))
    assert parser.outlines([source], keep=False, only_at=[[2]]) == [None]
    assert parser.outlines([source]) == [None]


def test_threads_get_their_own_answers_and_equal_texts_share_one():
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: outline(f"class T{n % 8} {{}}", "java"), range(16)))
    assert [each.symbol_at(1) for each in found] == [f"T{n % 8}" for n in range(16)]
    assert found[0] is found[8]


def test_the_child_ends_when_its_parent_is_killed():
    script = (
        "from tracepin.syntax.parser import outlines\n"
        "outlines([('class A {}', 'java')]); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], env=os.environ, **pipes) as parent:
        parent.stdout.readline()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    _, alive = psutil.wait_procs([child], timeout=5)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def test_suspending_and_resuming_the_child_loses_nothing(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    sources = [(f"class A{n} {{ void f() {{ {'a.b(c, 1);' * 3000} }} }}", "java") for n in range(4)]
    parser = Parser(patience_s=60)
    parser.warm()
    child = psutil.Process(parser._children[0].process.pid)
    with ThreadPoolExecutor(1) as pool:
        parsing = pool.submit(parser.outlines, sources)
        while wait([parsing], timeout=0.001).not_done:
            child.suspend()
            child.resume()
    parser.close()
    assert [len(each.declarations[1].calls) for each in parsing.result()] == [3000] * 4
