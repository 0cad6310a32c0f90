"""Whether lambdas implement an interface. They name no supertype, so they are no subtypes."""

import re

from tracepin.linking.program import JVM, Place, Program

_MAX_FILES = 12


def takes_lambdas(program: Program, owner: Place) -> bool:
    """It is meant for them, or the source seems to give one where it is expected."""
    declaration = owner.declaration
    if owner.file.outline.language != "java":
        return "fun" in declaration.modifiers
    is_single = sum(not each.has_body for each in declaration.members) == 1
    if "interface" not in declaration.modifiers or not is_single:
        return False
    return (
        any(each.name == "FunctionalInterface" for each in declaration.annotations)
        or declaration.name.endswith(("Listener", "Callback", "Observer"))
        or program.remember(("lambdas", declaration), lambda: _is_given(program, declaration.name))
    )


def _is_given(program: Program, interface: str) -> bool:
    """By text alone: a lambda follows the name of a variable or a function that has the type."""
    word = rf"\b{re.escape(interface)}\b"
    users = program.sift(program.search([interface], JVM), [interface], word)
    if len(users) > _MAX_FILES:
        return True
    text = b"\n".join(program.contents(users)).decode(errors="replace")
    typed = (
        rf"{word}[>\[\].]*(?:<.*?>)?\s+(\w+)",
        rf"(\w+)\s*: [\w.<]*{word}",
        rf"(\w+)\([^()]*{word}",
    )
    slots = {name for each in typed for name in re.findall(each, text)} - {"implements", "extends"}
    slot = rf"\b(?:{'|'.join(sorted(slots | {re.escape(interface)}))})\b"
    texts = sorted(slots | {interface})
    paths = program.search(texts, JVM)
    java = program.sift(paths, texts, rf"{slot}[^;}}]*(?:->|::)", ["java"])
    kotlin = rf"(?<![:,] )(?<!class )(?<!fun ){slot}(?:\(.*\))? ?\{{|{slot}.*::(?!class)"
    return bool(java or program.sift(paths, texts, kotlin, ["kotlin"]))
