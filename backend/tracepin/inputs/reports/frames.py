"""One stack frame, in any of the ways that tools print it."""

import re

from tracepin.inputs.profile import Frame
from tracepin.inputs.reports.lines import unwrapped

JAVA_MODULE = "/java"

_NAME = r"[\w$-]++(?:\.[\w$-]++)*+"
# A web page swallows `<init>` as a tag, which leaves only the dot.
_FUNCTION = rf"(?P<function>(?!\d)[\w$-]++\.(?:{_NAME}\.?)?(?:<(?:cl)?init>)?)!?"
_LINE = r"~?(?P<line>-?\d{1,9})"
_FILE = r"[\w$ -]++\.(?:java|kt|kts|scala|groovy|aidl)"
# What stands in brackets after a frame, and never after a call in quoted source.
_PLACE = (
    rf"{_FILE}|Native [Mm]ethod|Unknown Source|SourceFile|unavailable|lambda|[^()\s]*(?=:~?-?\d)"
)
_JAVA_FORMS = [
    re.compile(each)
    for each in (
        # at a.b.C.m(C.java:8), perhaps after a module: at java.base/java.lang.Thread.run(...)
        rf"(?<![\w.])at +(?:[\w.@-]++//?)?{_FUNCTION} *"
        rf"\((?P<file>[^()]*+\([^()]*+\)|[^()]*?)(?:: ?{_LINE})?\)",
        # a.b.C.m (C.java:8)
        rf"^(?:\W{{1,3}}|#?\d+\W* )? *{_FUNCTION} *\((?P<file>{_PLACE})(?:: ?{_LINE})?\)\W*$",
        # a.b.C.void m(int)(C.java:8), as ProGuard's retrace writes it
        r"(?:^|[ :])(?P<class>(?:[a-z]\w*+\.)++[\w$]++)\.[\w$.\[\]]++ (?P<method>[\w$<>-]++)"
        rf"\([^()]*+\) ?\((?P<file>{_PLACE})(?::{_LINE})?\)$",
        # at a.b.C:m(8), as Tencent's Matrix prints it
        rf"(?<![\w.])at (?P<class>[\w$]++\.{_NAME}):(?P<method>[\w$<>-]++)\({_LINE}\)",
        # C.java:8 - a.b.C.m
        rf"^(?P<file>[\w$.-]++)(?: Source)?:{_LINE} (?:- )?{_FUNCTION}$",
        # m:8, C (a.b), as the debugger's list of frames is copied
        rf"^(?P<method>[\w$<>-]++):{_LINE}, (?P<class>[\w$]++) \((?P<package>{_NAME})\)$",
        # a.b.C in m at line 8
        rf"^(?P<class>[\w$]++\.{_NAME}) in (?P<method>[\w$<>-]++)(?: at line {_LINE})?$",
    )
]
# With no brackets, or cut off inside them, only the shape of its name tells a frame from prose.
_BARE = re.compile(
    r"(?P<at>at +)?(?P<function>(?:[\w$]++\.)+?(?:[A-Z$-][\w$-]*+\.[\w$<>-]++|\w{1,3}\.\w{1,3}))"
    r"(?: ?\([^()]*)?$"
)
_BRACKETS = re.compile(rf"\((?P<file>{_PLACE})(?::{_LINE})?\)$")
_NATIVE_FORMS = [
    # #00 pc 000d53c8  /apex/lib64/libc.so (read+8)
    re.compile(
        r"(?:#\d+ +|native: )pc +(?:0x)?(?P<pc>[0-9a-f]{1,16})\b *"
        r"(?P<module>\[[^\]]*+\]|/dev/ashmem/[^(]*(?<! )|\S*)(?P<rest>.*)"
    ),
    # libc.so +0x8921c read, and 0  libc.so  0x8921c read + 8
    re.compile(
        r"^(?:\d+ +)?(?P<module>lib[\w+.-]++|\S+\.(?:so|oat|odex|apk)) *"
        r"\+?0x(?P<pc>[0-9a-f]{1,16})\b(?P<rest>.*)"
    ),
]
_REMARKS = re.compile(r" \((?:offset \w+|deleted|BuildId: ?\w*|\?\?\?)\)| <unknown>| null$")
_BUILD_ID = re.compile(r"\(BuildId: ?((?:[0-9a-f]{2})+)\)")
# Crash services print a library without its folder, which tells the system's from the app's.
_SYSTEM_MODULE = re.compile(
    r"lib(?:c|m|dl|z|art\w*|dvm|utils|cutils|base|log|binder\w*|hwbinder|hidl\w+|android\w*|hwui|gui|ui"
    r"|input|sqlite|javacore|javacrypto|openjdk\w*|native\w+|sigchain|EGL\w*|GLES\w+|vulkan|gsl|minikin"
    r"|harfbuzz_ng|ft2|icu\w+|media\w*|audio\w+|stagefright\w*|camera\w+|backtrace|unwindstack)(?:\.so)?"
    r"|app_process\d*|linker\d*|(?:.*[/@])?boot[\w-]*\.(?:oat|art)|.*/system@.*|framework\.jar|core-\w+\.jar"
)
_FRAME_LIKE = re.compile(
    r"^(?:at +[^\s(]*[\w>][.(/:][\w<$(]|at +\S+ \(.*\d\)|#\d+ +(?:pc|0x)|File \".*\", line \d"
    r'|"(?:lineno|lineNumber)":)|^\S+(?: \S+)? ?\([\w$]+\.(?:java|kt):\d+\)$|\) line: \d+$'
)


def read_frame(text: str, *, in_stack: bool = False) -> Frame | None:
    """A name alone is a frame only `in_stack`: after a thread's header, or another frame."""
    if "pc " in text or "0x" in text:
        for form in _NATIVE_FORMS:
            if found := form.search(text):
                return _native_frame(int(found["pc"], 16), found["module"], found["rest"])
    for form in _JAVA_FORMS:
        if found := form.search(text):
            return _from_parts(found.groupdict())
    if (found := _BARE.match(text)) and (found["at"] or (in_stack and "(" not in text)):
        return Frame(found["function"], JAVA_MODULE)
    return None


def first_frame(pasted: str) -> Frame | None:
    found = (read_frame(line.text) for line in unwrapped(pasted.splitlines()))
    return next((frame for frame in found if frame and frame.function), None)


def with_brackets(frame: Frame, text: str) -> Frame | None:
    """The frame whose line was broken before its brackets, if `text` is those."""
    found = _BRACKETS.match(text) if frame.module == JAVA_MODULE and not frame.file else None
    return found and _from_parts({"function": frame.function, **found.groupdict()})


def is_native_method(frame: Frame) -> bool:
    return (frame.file or "").lower() == "native method"


def looks_like_frame(text: str) -> bool:
    return bool(_FRAME_LIKE.search(text))


def without_doubles(frames: list[Frame]) -> list[Frame]:
    """An unwinder may go on through the Java frames, which then follow again with their lines."""
    first_java = next((at for at, each in enumerate(frames) if each.module == JAVA_MODULE), 0)
    for at, frame in enumerate(frames[:first_java]):
        if re.fullmatch(r"[\w$]++(?:\.[\w$<>-]++){2,}", frame.function):
            return frames[:at] + frames[first_java:]
    return frames


def _from_parts(parts: dict[str, str | None]) -> Frame:
    names = (parts.get(each) for each in ("package", "class", "method", "function"))
    function = ".".join(filter(None, names))
    file, line = (parts.get("file") or "").rpartition("/")[2], int(parts["line"] or -1)
    if with_column := re.fullmatch(r"(.+\.(?:dart|[jt]sx?|bundle)):(\d{1,9})", file):
        file, line = with_column[1], int(with_column[2])
    return Frame(
        function + "<init>" * function.endswith("."),
        JAVA_MODULE,
        file=file or "Unknown Source",
        line=line if line >= 0 else None,
    )


def _native_frame(address: int, module: str, rest: str) -> Frame:
    """`rest` is like ` (offset 1000) (art::Thread::Run(int)+44) (BuildId: b229f9d1)`."""
    build_id = _BUILD_ID.search(rest)
    function = _REMARKS.sub("", rest).strip()
    if function.startswith("("):
        function = function[1:].removesuffix(")")
    if _SYSTEM_MODULE.fullmatch(module) and not module.startswith(("/system", "/apex")):
        module = "/system/" + module.rpartition("/")[2] + ".so" * ("." not in module)
    return Frame(
        re.sub(r" ?\+ ?\d+$", "", function),
        module,
        address,
        bytes.fromhex(build_id[1]) if build_id else b"",
    )
