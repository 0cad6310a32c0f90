"""Each parser that we wrote: sound samples, and a check of what it makes of any file."""

import gzip
import os
import time
from contextlib import contextmanager, suppress
from functools import partial
from unittest.mock import patch

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace

from inputs import (
    test_art,
    test_hprof,
    test_pasted_forms,
    test_simpleperf,
    test_text_traces,
    test_thread_dump,
    test_trace_file,
)
from tests.skills.test_catalog import MINE
from tests.syntax.test_parser import SAMPLES
from tracepin.app.settings import load_settings
from tracepin.bundled import bundled
from tracepin.codebases.manifest import ManifestUnavailable, suggested_scopes
from tracepin.codebases.redaction import redact
from tracepin.codebases.root import Root
from tracepin.domain.anchor import Anchor, Frame, Stack
from tracepin.domain.errors import BadInput
from tracepin.domain.limits import Limits
from tracepin.inputs.trace_file import open_trace
from tracepin.linking.linker import Linker
from tracepin.linking.resolve import spelling
from tracepin.linking.sites.manifest import components
from tracepin.skills.catalog import load_skill
from tracepin.syntax.parser import LANGUAGES, outlines

SHOP = bundled("codebases") / "demo-shop"
PROTO = test_trace_file.proto(slices=20, config=True)
MAPPING = """# pg_map_id: 1f2e
shop.Cart -> a.b:
# {"id":"sourceFile","fileName":"Cart.kt"}
    int count -> d
    1:3:void shop.Disk.write(int):40:42 -> c
    1:3:void save():12 -> c
    4:4:void load():0:0 -> c
    # {"id":"com.android.tools.r8.outlineCallsite","positions":{"1":2}}
shop.Moved -> a.e:
    1:2:void moved():0:1 -> f
    # {"id":"com.android.tools.r8.outline"}
"""
REPO_MANIFEST = """<?xml version="1.0" encoding="UTF-8"?>
<manifest><project path="art" name="platform/art" groups="pdk, ui"/>
<project name="old"/><remove-project name="old"/></manifest>"""
SETTINGS = """model = "small"
query_timeout_s = 1.5
max_runs = 4
codebase_roots = ["~/src"]
trace_processor = "bin/shell"
"""
SECRETS = r'''storePassword = System.getenv("KS") ?: "hunter"
buildConfigField "String", "API_KEY", "\"abcdefgh\""
val token: String get() = """q7Zk2mW9""" + "xT4bV8nR1cY6" // Bearer q7Zk2mW9x https://ci:pw@host?key=abcdefgh
<string name="api_key">abcdefgh</string><meta-data android:value="abcdefgh" android:name="a.KEY"/>
''' + "-----BEGIN {0}-----\n{1}\n-----END {0}-----".format("PRIVATE KEY", "q7Zk" * 8)  # fmt: skip
FRAMES = [
    "void shop.Feed.lambda$onCreate$0(int[], java.util.Map$Entry)",
    "shop.-$$Lambda$Feed$1Local.load$lambda-3: ([ILa/Map$Entry;)V",
    "Java_my_1shop_Feed_00024Codec_read_1all__I",
    "_ZZN4shop4loadEvENK3$_0clEv.isra.0+0x10/0x40",
    "_RNvNtCs1234_4shop5cache4warm",
    "void shop::Pool<std::pair<int, int> >::operator()[abi:v1](void (*)(int)) const",
    "_$LT$shop..Cache$u20$as$u20$core..Drop$GT$::drop::h0123456789abcdef",
]


def text_of(file):
    return file.read_text(encoding="utf-8", errors="replace")


@contextmanager
def refused_only_as(code):
    try:
        yield
    except BadInput as refusal:
        assert refusal.code == code
        raise


def trace(file):
    opened = open_trace(file, Limits(max_trace_mib=1))
    assert opened.expected_unpacked_bytes >= 0
    data = b"".join(opened.chunks())
    if opened.format in ("thread-dump", "logcat", "simpleperf", "simpleperf-report", "perf-script"):
        assert any(each.HasField("perf_sample") for each in Trace.FromString(data).packet)


@refused_only_as("BAD_MAPPING")
def mapping(file):
    frames = [Frame(function=f, line=line) for f in ("a.e.f", "a.b.c") for line in (1, 4, 2, None)]
    anchor = Anchor(type="stack", name="", stacks=[Stack(frames=frames, weight=9)])
    retraced = Linker([], mapping=file).retrace(anchor)
    assert retraced.stacks[0].frames and retraced.model_dump_json()


def repo_manifest(file):
    for folder in (".repo", "art"):
        (file.parent / folder).mkdir(exist_ok=True)
    (file.parent / ".repo/manifest.xml").write_bytes(file.read_bytes())
    with suppress(ManifestUnavailable):
        for scope in suggested_scopes(Root.at(file.parent)):
            assert scope.path_filters in (["art"], [file.name])


def android_manifest(file):
    assert all("." in each.class_name for each in components(text_of(file)))


@refused_only_as("BAD_SKILL")
def skill(file):
    assert load_skill(file).tables


def settings(file):
    with patch.dict(os.environ, TRACEPIN_CONFIG=str(file)):
        assert load_settings().query_timeout_s > 0


def redaction(file):
    text = text_of(file)
    redacted, lines = redact(text)
    pairs = enumerate(zip(text.split("\n"), redacted.split("\n"), strict=True), start=1)
    assert lines >= {number for number, (before, after) in pairs if before != after}


def frame(file):
    for name in (spelling.parse(text_of(file)), spelling.java_method_of(text_of(file))):
        assert name is None or (name.path and str(name).encode() is not None)
    assert spelling.of_class(text_of(file)).path


def source(language, file):
    text = text_of(file)
    began_s = time.monotonic()
    [outline] = outlines([(text, language)], keep=False)
    # A grammar may hang, or be defeated by deep nesting, which costs that file alone.
    has_hung = time.monotonic() - began_s > 5
    assert outline or has_hung or len(text) > 4000 or max(map(len, text.split("\n"))) > 400
    for each in outline.declarations if outline else ():
        assert 1 <= each.start_line <= each.end_line <= text.count("\n") + 2


def sources(language):
    ending = {"kotlin": "kt"}.get(language, language)
    return [SAMPLES.get(language, SAMPLES["cpp"]), *map(text_of, sorted(SHOP.rglob(f"*.{ending}")))]


PARSERS = {
    "packets": (trace, [PROTO + test_trace_file.compressed_packets(PROTO)]),
    "archive": (
        trace,
        [gzip.compress(PROTO, mtime=0), test_trace_file.zipped({"a": PROTO, "b": PROTO[:90]})],
    ),
    "perf_data": (trace, [test_simpleperf.RECORDING]),
    "simpleperf_report": (trace, [test_simpleperf.REPORT]),
    "perf_script": (trace, [test_simpleperf.SCRIPT]),
    "thread_dump": (trace, [test_thread_dump.ANR, test_thread_dump.CRASHLYTICS]),
    "pasted_report": (trace, test_pasted_forms.SAMPLES),
    "systrace": (trace, [test_text_traces.NEW_PAGE, test_text_traces.OLD_PAGE]),
    "atrace": (trace, list(test_text_traces.SAVED_AS.values())),
    "art": (trace, [test_art.method_trace(), test_hprof.heap_dump()]),
    "mapping": (mapping, [MAPPING]),
    "repo_manifest": (repo_manifest, [REPO_MANIFEST]),
    "android_manifest": (android_manifest, [text_of(SHOP / "app/src/main/AndroidManifest.xml")]),
    "skill": (skill, [MINE]),
    "settings": (settings, [SETTINGS]),
    "redaction": (redaction, [SECRETS]),
    "frame": (frame, FRAMES),
    **{f"source_{each}": (partial(source, each), sources(each)) for each in sorted(LANGUAGES)},
}


def samples_of(name):
    return [each if isinstance(each, bytes) else each.encode() for each in PARSERS[name][1]]
