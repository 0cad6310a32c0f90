"""Takes secrets out of a file's text. Lines keep their numbers, and code still parses.

A secret is known by its shape or by the name that it is given. Only the value is replaced.
"""

import re
from collections.abc import Iterator

MARK = "[REDACTED]"
# The release that last changed the rules. An index that was built before it is not used.
CHANGED_IN = "0.1.0"
_Span = tuple[int, int]

# Lower-case cues that spare most files the pattern: the pattern, whose group is the secret.
_SHAPES = [
    (cues.split(), re.compile(pattern))
    for cues, pattern in {
        "aiza": r"(AIza[\w-]{30,})",
        "gocspx- ya29.": r"\b((?:GOCSPX-|ya29\.)[\w.-]{20,})",
        ":apa91": r"(?<![\w-])([\w-]+:APA91[\w-]{50,})",
        "akia asia ltai": r"\b(A[KS]IA[A-Z0-9]{16}|LTAI[A-Za-z0-9]{12,})\b",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_": r"\b((?:gh[pousr]|github_pat)_\w{20,})",
        "glpat- xox": r"\b((?:glpat|xox[a-z])-[\w-]{10,})",
        "k_live_ k_test_": r"\b([sr]k_(?:live|test)_\w{10,})",
        "sk-": r"(?<![\w-])(sk-(?=[\w-]{0,60}[\dA-Z])[\w-]{20,})",
        "npm_ hf_": r"\b((?:npm|hf)_[A-Za-z0-9]{30,})",
        "sg.": r"\b(SG\.[\w-]{16,}\.[\w-]{30,})",
        "eyj": r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]+)?)",
        "hooks.slack /webhooks/": r"(?:slack\.com/services|/api/webhooks)/([\w/-]{20,})",
        "bearer": r"\b[Bb]earer +((?=[\w.~+/-]{0,60}\d)[\w.~+/-]{8,}=*|[\w.~+/-]{24,}=*)",
        "basic": r"[\"' ]Basic +((?=[A-Za-z+/]{0,60}[\d=])[A-Za-z0-9+/]{10,}=*)",
        "@": r"://(?:[^\s/:@\"']{0,200}:|(?=\w{20}))(?![$%{])([^\s/\"'\\]{1,200})@",
        "credentials.basic( passwordauthentication(": (
            r"(?:Credentials\.basic|PasswordAuthentication)\([^,()\n]{1,80},\s*\"([^\"$\\\n]+)\""
        ),
        "secretkeyspec(": r"SecretKeySpec\(\s*\"([^\"$\\\n]+)\"",
        '".tochararray': r"\.(?:load|init|getKey)\([^\n\"]{1,120}\"([^\"$\\\n]+)\"\.toCharArray",
        "key= token= secret= password= pwd= sig= signature=": (
            r"[?&;](?i:[a-z_-]{0,20}(?:key|token|secret|password|pwd|sig|signature))="
            r"(?!%[sd\d]\b)([\w.~%+/-]{6,}=*)"
        ),
    }.items()
]

_KEY_BLOCK = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(.{0,16000}?(?=(-----END))|.{0,16000})",
    re.DOTALL,
)
_BASE64 = re.compile(r"\\.|\.\w+\(|([A-Za-z0-9][A-Za-z0-9+/=]*)")
_KEY_LINE = re.compile(r"(?=[A-Za-z+/]{0,80}\d)[A-Za-z0-9+/]{20}|[A-Za-z0-9+/]{60}")

# The last word of a name that may hold a secret, in lower-cased text.
_NAME_END = re.compile(
    r"(password|passwd|passphrase|pass|pwd|secret|token|credentials?|key|authorization|salt|dsn)"
    r"(?:_?(?:value|string|base64|hex|prod|dev|debug|release|live|test|v?\d+))?\b"
)
_NAME_START = re.compile(r"[\w.-]*\Z")
_PASSWORD_NAME = re.compile(r"password|passwd|passphrase|pwd|secret|(?:store|key|db|_)pass$")
_KEY_NAME = re.compile(
    r"token|credential|authorization"
    r"|(?:api|app|access|private|client|auth|sign|signing|encryption|aes|hmac|license|master|sdk)[_.-]?key"
)
# Names of things that say where a secret is kept, or that label it.
_LABEL_NAME = re.compile(r"trace|section|label|span|hint|title|^(?:get|has|is|on|remove)[a-z]")
_SLOT_NAME = re.compile(r"key|pref|extra|arg|param|header|column|field|action|type|tag")

_LITERAL = r'''(?:"""(?s:.{0,8000}?)"""|"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`\n]*+`)'''
_LITERALS = re.compile(_LITERAL)
_VALUE = rf"(?:@|r|L|u8)?(?P<literals>{_LITERAL}(?:\s*+\+?\s*+{_LITERAL})*)"
_FALLBACK = r"[^\n]{0,200}?(?:\?:|\?\?|\|\|)"
# Runs of blanks are possessive: neighbours that could share one would take cubic time.
_AFTER_NAME = re.compile(
    r"(?:\[\d*\])?(?:[ \t]*+:[ \t]*+[\w.?<>&' ]{1,40}?)?(?:\s++get\(\))?"
    rf"(?:[ \t]*+(?:[!=]?==?|:|\(|\.(?:set|equals)\(|by lazy \{{)\s*+|[ \t]++"
    rf"|[ \t=(]{_FALLBACK}\s*+)"
    rf"(?:\w{{1,30}}\()??{_VALUE}"
)
_AFTER_QUOTED_NAME = re.compile(rf"""["']\s*+(?:[,:]|\]\s*=|to\b|=>|\){_FALLBACK})\s*+{_VALUE}""")
# A value that is no literal of its own: in XML, or in JSON within a string.
_EMBEDDED = re.compile(
    r"""["'][^<>\n]{0,80}>\s*+(?:<!\[CDATA\[)?([^<>]{1,4000}?)\s{0,200}+(?:\]\]>)?</"""
    r"""|["']\s+(?:android:)?value\s*=\s*["']([^"'\n]+)"""
    r"|>([^<>\n]{1,4000})</"
    r'|\\"\s*:\s*\\"([^"\\\n]+)\\"'
)
_VALUE_THEN_NAME = re.compile(r'android:value="([^"\n]+)"\s+android:name="([\w.]+)"')
_BUILD_FIELD = re.compile(
    rf"""(?:buildConfigField|resValue)[\s(]+["'][Ss]tring["']\s*,\s*["']\w+["']\s*,\s*{_VALUE}"""
)
# A literal's quotes, those of a literal within it, and its content.
_QUOTES = re.compile(r'''(?s)("""|["'`])(\\"|["']|)(.*)\2\1''')
# Punctuation, a template, a reference to a resource, or a value that a shape has dealt with.
_NO_VALUE = re.compile(
    r"\W*|\d|\$\w+|\$\{.*|.*\$\{[^}]*|[@?][\w:]+/[\w.]+|%\w|\\\w+|true|false|null"
    r"|(?:Bearer|Basic) .*|https?://[^?]*"
)
_DOTTED_NAME = re.compile(r"[A-Za-z]\w*(?:[.#][A-Za-z]\w*)+")


def redact(text: str) -> tuple[str, frozenset[int]]:
    """The text without its secrets, and the numbers of the lines that changed."""
    # Unlike `str.lower`, this keeps every character's position.
    lower = text.encode("ascii", "replace").lower().decode()
    spans = sorted([*_shaped(text, lower), *_private_keys(text), *_named(text, lower)])
    pieces: list[str] = []
    changed: set[int] = set()
    done, line = 0, 1
    for start, end in spans:
        if end <= done:
            continue
        start = max(start, done)
        line += text.count("\n", done, start)
        breaks = text.count("\n", start, end)
        pieces += [text[done:start], "\n".join([MARK] * (breaks + 1))]
        changed.update(range(line, line + breaks + 1))
        done, line = end, line + breaks
    return "".join([*pieces, text[done:]]), frozenset(changed)


def _shaped(text: str, lower: str) -> Iterator[_Span]:
    for cues, pattern in _SHAPES:
        if any(cue in lower for cue in cues):
            yield from (found.span(1) for found in pattern.finditer(text))


def _private_keys(text: str) -> Iterator[_Span]:
    """Run by run, since the block is often many literals joined by code."""
    for block in _KEY_BLOCK.finditer(text):
        if _KEY_LINE.search(block[1]):
            for run in _BASE64.finditer(text, *block.span(1)):
                if run[1] and (block[2] or _KEY_LINE.search(run[1])):
                    yield run.span(1)


def _named(text: str, lower: str) -> Iterator[_Span]:
    for word in _NAME_END.finditer(lower):
        end = word.end()
        embedded = _EMBEDDED.match(text, end)
        value = _AFTER_QUOTED_NAME.match(text, end)
        if not value and not embedded:
            value = _AFTER_NAME.match(text, end)
            # In `"token=" + token + "&"`, what looks like a literal is the code between two.
            if not value or _is_in_a_string(text, end):
                continue
        name = _NAME_START.search(lower, max(word.start() - 60, 0), word.end(1))
        assert name
        # The last word of a sentence in quotes names nothing.
        if lower[name.start() - 1] == " " and lower[end] in "\"'>" and _is_in_a_string(text, end):
            continue
        spans = list(_contents(value)) if value else []
        if embedded and not value:
            spans = [embedded.span(embedded.lastindex or 0)]
        if _is_secret(name[0], "".join(text[a:b] for a, b in spans), is_prose=not value):
            yield from spans
    for field in _BUILD_FIELD.finditer(text) if "buildconfigf" in lower or "resv" in lower else ():
        yield from ((a, b) for a, b in _contents(field) if _looks_random(text[a:b]))
    for pair in _VALUE_THEN_NAME.finditer(text):
        if _NAME_END.search(pair[2].lower()) and _is_secret(pair[2].lower(), pair[1]):
            yield pair.span(1)


def _contents(value: re.Match[str]) -> Iterator[_Span]:
    for literal in _LITERALS.finditer(value.string, *value.span("literals")):
        inner = _QUOTES.fullmatch(value.string, *literal.span())
        if inner and inner[3]:
            yield inner.span(3)


def _is_in_a_string(text: str, position: int) -> bool:
    before = text[max(position - 500, 0) : position].rpartition("\n")[2]
    return bool(re.search(r"\"|(?<!\w)'", _LITERALS.sub("", before)))


def _is_secret(name: str, value: str, *, is_prose: bool = False) -> bool:
    """`is_prose`: the value may be text for the screen, as a string resource is."""
    if _NO_VALUE.fullmatch(value):
        return False
    if _looks_random(value):
        return True
    name = name.rpartition(".")[2] or name
    if _LABEL_NAME.search(name) or (is_prose and (" " in value or not value.isascii())):
        return False
    # `KEY_TOKEN = "auth_token"` names a slot. `keyPassword "password"` is a poor password.
    word = _NAME_END.findall(name)[-1:] or [name]
    repeats_name = word[0] in value.lower() and not re.search(r"\d", value)
    if word[0] in value.lower() and (_DOTTED_NAME.fullmatch(value) or value.lower() == name):
        return False
    if _PASSWORD_NAME.search(name):
        is_slot = is_prose or (_SLOT_NAME.search(name) and name != "keypassword")
        return not (repeats_name and is_slot)
    is_slot = repeats_name and len(value) < 40 and "secret" not in value.lower()
    return bool(_KEY_NAME.search(name)) and len(value) >= 6 and " " not in value and not is_slot


def _looks_random(value: str) -> bool:
    """Long, with letters and digits mixed as no word or version number has them."""
    is_one_run = re.fullmatch(r"[\w+/=-]{16,}", value, re.ASCII)
    return bool(is_one_run) and len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value)) >= 3
