"""Turns the bytes of a user's source, document or pasted text into text. Nothing else does."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Decoded:
    text: str = field(repr=False)  # without a BOM; line ends are as they were
    encoding: str  # the codec of Python's that gives `text`
    # Neither UTF-8 nor declared by a BOM, so characters beyond ASCII may have been misread.
    is_guessed: bool


def decode(content: bytes) -> Decoded | None:
    """None for bytes that are text in no encoding."""
    from charset_normalizer import from_bytes

    # What a file says of its own encoding often outlives a conversion to UTF-8.
    match = from_bytes(content, preemptive_behaviour=False).best()
    if match is None:
        return None
    is_certain = match.bom or match.encoding in ("ascii", "utf_8")
    encoding = {"ascii": "utf_8", "utf_8": "utf_8_sig" if match.bom else "utf_8"}
    return Decoded(str(match), encoding.get(match.encoding, match.encoding), not is_certain)


def encoding_of(head: bytes) -> str | None:
    """For a file too large to hold, from its first bytes. They may end inside a character."""
    ends = range(len(head) - len(head) % 4, 0, -4)
    decoded = decode(head[: next((end for end in ends if head[end - 1] < 0x80), len(head))])
    return decoded.encoding if decoded else None
