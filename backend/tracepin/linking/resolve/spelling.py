"""Undoes what compilers do to a function's name, to leave what can be looked for in the source."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

CONSTRUCTOR = "<init>"
STATIC_INITIALIZER = "<clinit>"
# Some patterns here take quadratic time.
_MAX_NAME_CHARS = 8000

# `void a.b.C.run(int)` from ART's locks, `a.b.C.run: (I)V` from its method traces, `a.b.C.run`.
_JVM = re.compile(
    r"(?:[\w.$\[\]]+ )?(?P<owner>[\w$-]+(?:\.[\w$-]+)*)[.#](?P<method>[\w$<>-]+)"
    r"(?:(?::? ?)\((?P<parameters>[^()]*)\)(?P<returns>\S*))?(?: \[DEDUPED\])?"
)
# Dalvik writes a class as `a/b/C`, or as `La/b/C;`.
_DALVIK = re.compile(r"^(?:L(?=[\w$/]+;))?([\w$]+(?:/[\w$]+)+);?(?=\.[\w$<])")
_DESCRIPTOR = re.compile(r"\[*(?:L[^;]+;|[ZBCSIJFD])")
_PRIMITIVES = dict(
    zip(
        "ZBCSIJFD",
        ["boolean", "byte", "char", "short", "int", "long", "float", "double"],
        strict=True,
    )
)
# Bridges that only pass a call on. No line of the source is theirs.
_BRIDGE = re.compile(
    r"\$\$(?:External|Internal)Synthetic|\$\$Lambda\$|\.access\$|\$\$Nest\$|\.\$r8\$|\$default$"
    r"|\$sam\$"
)
_JAVA_LAMBDA = re.compile(r"lambda\$([^$]+)\$\d+")
_KOTLIN_LAMBDA = re.compile(r"(.*?)(?:_delegate)?\$lambda[$-]\d+")
_INITIALIZERS = {"new": CONSTRUCTOR, "_init_": CONSTRUCTOR, "static": STATIC_INITIALIZER}
_LAMBDA_BODIES = {"invoke", "invokeSuspend", "create"}
# Classes that hold a declaration's code without being written anywhere.
_UNWRITTEN_CLASS = re.compile(r"\d+|lambda[-_]*\d*|DefaultImpls|ComposableSingletons|-CC|")

_JNI_ESCAPES = {"1": "_", "2": ";", "3": "["}
_RUST_ESCAPES = {"$LT$": "<", "$GT$": ">", "$RF$": "&", "$BP$": "*", "$C$": ",", "..": "::"}
_CLOSURE = re.compile(r"\$_\d+|'lambda\d*'|\{lambda.*|\{\{?closure.*")
# GCC and LLVM name the copies that they make of a function: `foo.isra.0`, `foo.cfi_jt`.
_CLONE = re.compile(
    r"(?: \(|\.)\.?(?:isra|constprop|part|cold|llvm|cfi|cfi_jt|__uniq|lto_priv)\b[\w.]*\)?$"
    r"|\+0x[0-9a-f]+(?:/0x[0-9a-f]+)?$|\+\d+$|::h[0-9a-f]{16}$"
)


@dataclass(frozen=True)
class FrameName:
    is_jvm: bool
    # Java's package. Namespaces and Rust's modules are part of `path`.
    package: str = ""
    # The names around the code and its own, outermost first: classes, functions, properties.
    path: tuple[str, ...] = ()
    # The code is a lambda written inside `path`, and not that function's own statements.
    in_lambda: bool = False
    # The last name is a method of a class that has none, written somewhere inside the others.
    in_anonymous_class: bool = False
    is_bridge: bool = False
    # Short type names, where the frame gives a signature.
    parameters: tuple[str, ...] | None = None

    @property
    def function(self) -> str:
        return self.path[-1]

    def __str__(self) -> str:
        return ("." if self.is_jvm else "::").join(self.path[-2:])


@lru_cache(maxsize=4096)
def parse(function: str) -> FrameName:
    readable = _DALVIK.sub(lambda owner: owner[1].replace("/", "."), demangle(function))
    found = _JVM.fullmatch(readable)
    return _jvm(found) if found else _native(readable)


def split_jvm(function: str) -> tuple[str, str] | None:
    """The class and the method, exactly as the virtual machine knows them."""
    found = _JVM.fullmatch(function) if len(function) <= _MAX_NAME_CHARS else None
    return (found["owner"], found["method"]) if found and not _CLONE.search(function) else None


def demangle(function: str) -> str:
    function = function[:_MAX_NAME_CHARS]
    if function.startswith(("_Z", "_R")):
        import pycxxfilt

        try:
            function = pycxxfilt.demangle(function) or function
        except ValueError:
            return function
    while (shorter := _CLONE.sub("", function)) != function:
        function = shorter
    if "$LT$" in function or "$u7b$" in function:
        # Rust's older mangling is C++'s, with its own signs spelled out.
        function = re.sub(r"\$u([0-9a-f]{2})\$", lambda sign: chr(int(sign[1], 16)), function)
        for spelled, sign in _RUST_ESCAPES.items():
            function = function.replace(spelled, sign)
        function = re.sub(r"(^|::)_(?=[<{])", r"\1", function)
    return function


def java_method_of(jni_name: str) -> FrameName | None:
    """The `native` method that a function such as `Java_a_b_C_run` implements."""
    # The platform registers its own by hand, under names such as `android_os_Process_kill`.
    if own := re.fullmatch(r"android_[a-z_]+_([A-Z][a-zA-Z]+)_(\w+)", jni_name):
        return FrameName(True, "android", (own[1], own[2]))
    if not jni_name.startswith("Java_"):
        return None
    name = re.split(r"__(?![01])", jni_name.removeprefix("Java_"))[0]
    dotted = re.sub(
        r"_(?:0([0-9a-f]{4})|([123]))?",
        lambda sign: chr(int(sign[1], 16)) if sign[1] else _JNI_ESCAPES.get(sign[2], "."),
        name,
    )
    # The escapes are of UTF-16, in which a character may take two.
    dotted = dotted.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return parse(dotted) if "." in dotted else None


def of_class(name: str) -> FrameName:
    """Where a class is written: for `a.b.Feed$load$1`, a lambda or an object in `Feed.load`."""
    package, _, binary = name.rpartition(".")
    binary = re.sub(r"^-\$\$Lambda\$(.*)\$[^$]+$", r"\1$$Lambda", binary)
    written, cut, made_up = binary.partition("$$")
    parts = written.split("$")
    # javac numbers a class that is declared inside a method: `Outer$1Local`.
    path = tuple(
        part.lstrip("0123456789") for part in parts if not _UNWRITTEN_CLASS.fullmatch(part)
    )
    is_anonymous = bool(cut) or parts[-1].isdigit()
    return FrameName(True, package, path or (binary,), "Lambda" in made_up, is_anonymous)


def _jvm(found: re.Match[str]) -> FrameName:
    owner, method = of_class(found["owner"]), found["method"]
    if _BRIDGE.search(f"{found['owner']}.{method}"):
        return replace(owner, path=(*owner.path, method), is_bridge=True)
    if written_in := _JAVA_LAMBDA.match(method) or _KOTLIN_LAMBDA.match(method):
        name = _INITIALIZERS.get(written_in[1], written_in[1].partition("$")[0])
        return replace(owner, path=(*owner.path, name), in_lambda=True)
    if method.startswith(("lambda-", "lambda_")) or (
        owner.in_anonymous_class and method in _LAMBDA_BODIES
    ):
        return replace(owner, in_lambda=True, in_anonymous_class=False)
    # Kotlin adds the module to an internal name, and a hash to one that takes a value class.
    name = re.split(r"(?<=.)[$-]", method)[0]
    return replace(owner, path=(*owner.path, name), parameters=_parameters(found))


def _parameters(found: re.Match[str]) -> tuple[str, ...] | None:
    listed = found["parameters"]
    if listed is None:
        return None
    if found["returns"]:
        types = [_type_of(descriptor) for descriptor in _DESCRIPTOR.findall(listed)]
    else:
        types = [name.strip() for name in listed.split(",") if name.strip()]
    return tuple(re.split(r"[./$]", name)[-1] for name in types)


def _type_of(descriptor: str) -> str:
    element = descriptor.lstrip("[")
    return _PRIMITIVES.get(element, element[1:-1]) + "[]" * (len(descriptor) - len(element))


def _native(function: str) -> FrameName:
    name = function.replace("(anonymous namespace)::", "").replace("operator()", "operator")
    # Rust: `<app::Cache as core::Drop>::drop` and `app::<impl app::Cache>::get`.
    name = re.sub(r"^(?:.*<impl (?:.* for )?|<)&?([\w:]+).*?>(?=::[\w{])", r"\1", name)
    name = re.sub(r"\[abi:\w+\]", "", name)
    for brackets in (r"<[^<>]*>", r"\([^()]*\)(?: const)?"):
        while (shorter := re.sub(brackets, "", name)) != name:
            name = shorter
    name = name.replace("operator ", "operator_").rstrip(" &").rpartition(" ")[2]
    parts = [part for part in name.split("::") if part] or [function]
    closure = next((at for at, part in enumerate(parts) if at and _CLOSURE.fullmatch(part)), None)
    return FrameName(False, path=tuple(parts[:closure]), in_lambda=closure is not None)
