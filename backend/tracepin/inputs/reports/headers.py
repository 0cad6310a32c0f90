"""The lines around a stack's frames: whose it is, why it was taken, and which locks it has."""

import re

from tracepin.inputs.profile import Frame
from tracepin.inputs.reports.frames import JAVA_MODULE
from tracepin.inputs.reports.report import Dump, Lock, Process, Thread

# Each spelling of a state, in lower case and without spaces, and what ART calls it.
_STATES = {
    "monitor": "Blocked",
    "waitingformonitorentry": "Blocked",
    "wait": "Waiting",
    "inobjectwait": "Waiting",
    "waitingoncondition": "Waiting",
    "timedwait": "TimedWaiting",
    "running": "Runnable",
    **{
        each.lower(): each
        for each in (
            "Blocked",
            "Waiting",
            "TimedWaiting",
            "Sleeping",
            "Runnable",
            "Native",
            "Suspended",
        )
    },
}
_ID = r"\d{1,9}\b"
_STATE = (
    r"(?i:timed[ _]?wait(?:ing)?|waiting for monitor entry|waiting on condition|waiting\w*|wait"
    r"|blocked|monitor|sleeping|runnable|running|native|suspended|vmwait|unknown)\b"
)
_HEADERS = [
    re.compile(each)
    for each in (
        # "main" prio=5 tid=1 Blocked, with any of its fields, and perhaps without the first quote
        r'^(?:[^"]*?[ :\]]")?"?(?P<name>.*)":?(?P<fields>(?: +(?:daemon|#\d+|\[\d+\]|\w+=\S+'
        rf"|\(not attached\)))++|(?= +{_STATE}$))(?: +\(?(?P<state>{_STATE}))?",
        # main (timed waiting):tid=1 systid=8413
        r"^(?:.*: )?(?P<name>.*) \((?P<state>[a-zA-Z_ ]+)\):? ?(?P<fields>tid=\d+(?: systid=\d+)?)",
        # main (state = BLOCKED), as ANR-WatchDog names each thread
        r"^(?:.*: )?(?P<name>.*) \(state ?= ?(?P<state>\w+)\)",
        # Thread[main,5,main]
        rf"^(?:\w+:? )?Thread\[(?:#\d+,)?(?P<name>[^,]*),\d+,[^\]]*\]\W*(?P<state>{_STATE})?\W*$",
        # Thread 2 - main - (BLOCKED), Thread: main, and main (blocked)
        rf"^Thread(?: #?\d+ ?[-:]|:) \"?(?P<name>[^\"]{{1,60}}?)\"?(?:\W+(?P<state>{_STATE}))?\W*$",
        rf"^\"?(?P<name>[^\s\"]{{1,60}})\"? \((?P<state>{_STATE})\):?$",
    )
]
# In a line of no known form that stands right above a stack.
_ANY_NAME = re.compile(r'"(?P<quoted>[^"]{1,80})"|(?i:name|thread) ?[=:] ?(?P<plain>[\w#.:-]++)')
_ANY_STATE = re.compile(
    rf"(?:(?i:state) ?[=:] ?|\b(?=[A-Z_]{{4}}))(?P<state>{_STATE})"
    r'(?:.* owned by "(?P<holder>.*)")?'
)
_TITLE = re.compile(
    r"(?!.*(?i:stack|trace|log|thread:?$|anr|crash|error))([A-Za-z][\w#:./-]{2,60}?):?"
)
_FIELD = re.compile(rf"\b(tid|sys[Tt]id)=({_ID})")
_DETAIL = re.compile(
    rf"\| sysTid=(?P<tid>{_ID})|\| state=(?P<kernel>\w)|java\.lang\.Thread\.State: (?P<state>\w+)"
    r"|waiting for (?P<holder>.+?)(?:@\d+)? to release lock on"
)
_LOCK = re.compile(
    r"(?:^|[-|–] )(?P<verb>locked|waiting to lock|waiting on|sleeping on|parking to wait for) +"
    r"(?:<(?:@addr=)?(?P<address>\w*)>|an unknown object|(?=\(an? |held by))"
    r"(?: ?\((?:an? )?(?P<class>[^)]*)\))?"
    rf"(?: ?held by (?:thread |tid=|threadid=)(?P<holder>{_ID})(?: \((?P<holder_name>[^)]*)\))?)?"
)
# Play Console says it in a sentence, in the reader's language.
_LOCK_IN_WORDS = re.compile(
    rf"(?P<address>0x[0-9a-f]{{6,16}}) \((?P<class>[\w.$<>\[\]]++)\)"
    rf"(?:\D{{1,80}}(?P<holder>{_ID}))?"
)
_WAIT_KINDS = {"waiting to lock": "lock", "waiting on": "wait", "sleeping on": "sleep"}

_CAUSE = re.compile(r"Caused by:? ")
_THROWN = re.compile(
    r"(?:^|[:\]] |^Caused by |^Exception )(?P<class>(?:[\w$]++\.)*+[\w$]*"
    r"(?:Exception|Error|Throwable|Violation|NotResponding)[\w$]*+|ANR)(?::|$)"
)
# In the class or the message of what a watchdog throws, with the frozen thread's stack.
_FROZEN = re.compile(
    r"ANR|Anr|(?i:\banr\b|not.?respond|unresponsive|watchdog|deadlock|\b(?:app.?)?hang|freez|frozen"
    r"|(?:main|ui).?thread.{0,30}(?:block|stall|stuck)|block\w* (?:the )?(?:main|ui))"
)
_VIOLATION = re.compile(
    r"StrictMode policy violation(?:; ~duration=(?P<ms>\d{1,9}) ?ms)?:? *(?P<class>[\w.$]*)"
)
_METHOD = r"(?:\S+ )?(?P<{}>[^\s(]++)\([^()]*+\)"
_CONTENTION = re.compile(
    r"Long monitor contention (?:event )?with owner (?:method=|(?P<thread>.*?) \(\d+\)(?: at )?)"
    rf"(?:{_METHOD.format('owner')}(?:\(| from )(?P<file>[^()]*?):(?P<line>-?\d{{1,9}})\)?)?"
    rf"(?: waiters=\d+)?(?: in {_METHOD.format('waiter')})?"
    r" for (?P<time>\d{1,9}(?:\.\d+)?)(?P<unit>m?s)"
)


def read_header(text: str) -> Thread | None:
    found = next(filter(None, (each.match(text) for each in _HEADERS)), None)
    if not found:
        return None
    fields = found.groupdict().get("fields") or ""
    if fields and not re.search(r"[Tt]id=|prio=|attached", fields):
        return None
    ids = {key.lower(): int(value) for key, value in _FIELD.findall(fields)}
    name = re.sub(r"@\d+$", "", found["name"])  # the debugger's id of the object
    thread = Thread(name, _state(found["state"]), ids.get("tid"), ids.get("systid"))
    add_detail(thread, text[found.end() :].strip())
    return thread


def read_title(text: str, *, may_be_name: bool) -> Thread:
    """What the line above a stack tells of its thread, though it is no header that we know."""
    name, state = _ANY_NAME.search(text), _ANY_STATE.search(text)
    if name and state:
        thread = Thread(name["quoted"] or name["plain"], _state(state["state"]))
        if state["holder"]:
            thread.wait_kind, thread.holder_name = "lock", state["holder"]
        return thread
    title = _TITLE.fullmatch(text) if may_be_name else None
    return Thread(title[1] if title else None)


def add_detail(thread: Thread, text: str) -> bool:
    """Whether the line says more about the thread, or about its last frame."""
    if found := _LOCK.search(text):
        lock = Lock(found["address"] or None, found["class"], max(0, len(thread.frames) - 1))
        if found["verb"] == "locked":
            thread.locked.append(lock)
        elif found["verb"] in _WAIT_KINDS:
            thread.wait_kind, thread.waits_for = _WAIT_KINDS[found["verb"]], lock
            thread.holder_art_tid = int(found["holder"]) if found["holder"] else None
            thread.holder_name = re.sub(r"^tid=\d+$", "", found["holder_name"] or "") or None
    elif (
        thread.state == "Blocked"
        and not thread.wait_kind
        and (found := _LOCK_IN_WORDS.search(text))
    ):
        thread.wait_kind, thread.waits_for = "lock", Lock(found["address"], found["class"], 0)
        thread.holder_art_tid = int(found["holder"]) if found["holder"] else None
    elif found := _DETAIL.match(text):
        thread.system_tid = int(found["tid"]) if found["tid"] else thread.system_tid
        thread.kernel_state = found["kernel"] or thread.kernel_state
        thread.state = thread.state or _state(found["state"])
        if found["holder"]:
            thread.wait_kind, thread.holder_name = "lock", found["holder"]
    return bool(found) or text.startswith(("|", "kernel: ", "blocks ", "(no managed stack"))


def is_cause(text: str) -> bool:
    return bool(_CAUSE.match(text))


def read_occasion(text: str) -> Dump | None:
    """The dump that a line begins, if it says why the stack that follows was taken."""
    if found := _VIOLATION.search(text):
        subject = found["class"] or None
        return Dump("violation", subject, is_bare=False, durations_ms=[float(found["ms"] or 0)])
    if not (found := _THROWN.search(text)):
        return None
    if "Violation" in found["class"] or "NetworkOnMainThread" in found["class"]:
        return Dump("violation", found["class"], is_bare=False, durations_ms=[0])
    if "Cannot access database on the main thread" in text:
        return Dump("violation", "Room", is_bare=False, durations_ms=[0])
    if _FROZEN.search(text, found.start()):
        return Dump("dump", text[found.end() :].strip() or None, is_bare=False)
    return Dump("exception", found["class"], is_bare=False, durations_ms=[0])


def read_contention(text: str) -> Dump | None:
    if "Long monitor" not in text or not (found := _CONTENTION.search(text)):
        return None
    name = found["thread"] or "unnamed"
    waiter = Thread(state="Blocked", wait_kind="lock", holder_name=name)
    owner = Thread(name, is_main=name == "main")
    if found["waiter"]:
        waiter.frames = [Frame(found["waiter"], JAVA_MODULE)]
    if found["owner"]:
        line = max(0, int(found["line"])) or None
        owner.frames = [Frame(found["owner"], JAVA_MODULE, file=found["file"] or None, line=line)]
    waited_ms = float(found["time"]) * (1000 if found["unit"] == "s" else 1)
    process = Process(threads=[waiter, owner])
    return Dump("contention", is_bare=False, durations_ms=[waited_ms], processes=[process])


def _state(spelling: str | None) -> str | None:
    """ART has rarer states too, such as WaitingForGcToComplete. Some tools space their words."""
    words = re.split(r"[ _]", spelling or "")
    joined = "".join(word[:1].upper() + word[1:] for word in words)
    return None if joined.lower() in ("", "unknown") else _STATES.get(joined.lower(), joined)
