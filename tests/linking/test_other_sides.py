"""What a link holds beside its site and cause. Those are checked by benchmarks/linking/cases."""

import pytest

from tracepin.codebases.records import Registration
from tracepin.codebases.scope import folder_scope
from tracepin.domain.anchor import Anchor, BlockedCall, Frame, LockWait, Stack
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits
from tracepin.linking.linker import Linker

CART = """package shop;
class Cart {
  int total() {
    synchronized (items) { return sum(); }
  }
  void save() {
    Thread.sleep(5);
    synchronized (items) {
      sort();
      Thread.sleep(500);
    }
  }
  void show() { total(); }
}
"""
APP = {
    "AndroidManifest.xml": '<manifest xmlns:a="http://schemas.android.com/apk/res/android">'
    '<application a:name=".App"/></manifest>',
    "shop/Cart.java": CART,
    "shop/App.kt": "package shop\nclass App : Application() { override fun onCreate() = load() }",
    "jni/sync.c": "void ext4_sync_file(void) { }",
}
AOSP = {
    "core/android/app/ActivityThread.java": """package android.app;
class ActivityThread { void handle(Message m) {
  Trace.traceBegin(Trace.TRACE_TAG_ACTIVITY_MANAGER, "bindApplication");
  Trace.traceEnd(Trace.TRACE_TAG_ACTIVITY_MANAGER);
  Trace.traceBegin(Trace.TRACE_TAG_ACTIVITY_MANAGER, "performStop:" + m.name);
  Trace.traceEnd(Trace.TRACE_TAG_ACTIVITY_MANAGER);
} }"""
}
KERNEL = {
    "fs/ext4/ext4.h": "extern int ext4_sync_file(struct file *, loff_t);",
    "fs/ext4/file.c": "int close(struct file *f) { if (ext4_sync_file(f, 0)) { return 1; } }",
    "fs/ext4/fsync.c": "\nint ext4_sync_file(struct file *file,\n\t\tloff_t start)\n{\n}\n",
}


@pytest.fixture
def linker(tree):
    return Linker([folder_scope(tree(APP), Limits())])


@pytest.fixture
def with_platform(app, tree):
    def register(files, kind):
        asked = Registration(kind=kind, vendor="v", license_tag="l")
        asked.path_filters = [next(iter(files)).partition("/")[0]]
        return app.codebases.scope(app.codebases.register(tree(files, kind), asked).codebase_id)

    trees = [register(AOSP, "aosp"), register(KERNEL, "kernel_source")]
    return Linker([*trees, folder_scope(tree(APP), Limits())])


def shown(locations):
    return [str(location) for location in locations]


def stack(*frames):
    return Anchor(type="stack", name="", stacks=[Stack(frames=list(frames), weight=9)])


@pytest.mark.parametrize("owner_line", [8, 10, 11])
def test_a_lock_gives_both_sides_and_what_the_owner_did(linker, owner_line):
    wait = LockWait(
        blocked=Frame(function="int shop.Cart.total()", file="Cart.java", line=4),
        owner=Frame(function="void shop.Cart.save()", file="Cart.java", line=owner_line),
        owner_thread="saver",
        owner_activity="sleep",
        count=1,
        wait_ms=500,
    )
    [link] = linker.link_all([Anchor(type="interval", name="main", activity="lock", locks=[wait])])
    assert shown(link.causes) == ["shop/Cart.java:4"]
    assert shown(link.related) == ["shop/Cart.java:8", "shop/Cart.java:10"]
    assert "saver held the lock from Cart.java:8, and mostly slept" in link.reason


def test_the_apps_callers_are_the_path(linker):
    functions = ["shop.Cart.sum", "shop.Cart.total", "shop.Cart.show", "android.os.Looper.loop"]
    [link] = linker.link_all([stack(*(Frame(function=each) for each in functions))])
    assert (shown(link.calls), shown(link.causes)) == (["shop/Cart.java:13"], ["shop/Cart.java:4"])


def test_the_app_is_the_site_and_the_platform_and_kernel_are_beside_it(with_platform):
    blocked = [BlockedCall(function="ext4_sync_file.cfi_jt", wait_ms=9)]
    [link] = with_platform.link_all([Anchor(name="bindApplication", blocked_calls=blocked)])
    assert shown(link.sites) == ["shop/App.kt:2"]
    assert shown(link.related) == ["core/android/app/ActivityThread.java:3", "fs/ext4/fsync.c:2"]


def test_the_platform_is_the_site_where_the_app_has_none(with_platform):
    [link] = with_platform.link_all([Anchor(name="performStop:ads.Banner")])
    assert shown(link.sites) == ["core/android/app/ActivityThread.java:5"]


def test_a_kernel_frame_is_only_ever_found_in_a_kernel_tree(linker, with_platform):
    frame = Frame(function="ext4_sync_file", module="/[kernel.kallsyms]")
    assert shown(with_platform.locate_frame(frame).sites) == ["fs/ext4/fsync.c:2"]
    assert linker.locate_frame(frame).sites == []


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("shop.Cart.save", [6]),
        ("Cart.save", [6]),
        ("\tat shop.Cart.save(Cart.java:10)", [10]),
        ("till.Cart.save", []),
    ],
)
def test_a_frame_is_located_as_a_person_would_paste_it(linker, name, lines):
    assert [site.line_range.start for site in linker.locate(name).sites] == lines


def test_a_mapping_needs_no_source(tmp_path):
    (tmp_path / "mapping.txt").write_text("shop.Cart -> a.b:\n    void save() -> c\n")
    readable = Linker([], mapping=tmp_path / "mapping.txt").retrace(stack(Frame(function="a.b.c")))
    assert readable.stacks[0].frames[0].function == "shop.Cart.save"


@pytest.mark.parametrize(("name", "why"), [("none.txt", "cannot be read"), ("seeds.txt", "not an")])
def test_a_file_that_is_no_mapping_is_refused(tmp_path, name, why):
    (tmp_path / "seeds.txt").write_text("shop.Cart: void save()\n")
    with pytest.raises(BadInput, match=why):
        Linker([], mapping=tmp_path / name)


def test_a_crowd_of_callbacks_is_ambiguous_unless_the_wait_chooses(tree):
    adapter = "class A{} : ListAdapter() {{ override fun onBindViewHolder(row: Row) = {} }}\n"
    text = "".join(adapter.format(number, "show()") for number in range(20))
    root = tree({"Rows.kt": text + adapter.format(20, "Thread.sleep(9)")})
    anchors = [Anchor(name="RV OnBindView", activity=each) for each in ("cpu", "sleep")]
    running, asleep = Linker([folder_scope(root, Limits())]).link_all(anchors)
    assert (len(running.sites), shown(asleep.causes)) == (20, ["Rows.kt:21"])
    assert "Any of 21 places" in running.reason
