"""No text makes `outlines` raise, or gives lines that the text does not have."""

import random

import pytest

from tests.syntax.test_parser import SAMPLES
from tracepin.syntax.parser import LANGUAGES, outlines

PIECES = [
    *"{}()[]<>\"'`\\$@#:;,.=\n\r\t\0\ufeff\ud800é漢",
    *('"""', "${", "/*", "*/", "//", "->", "=>", "::", "\\u12", "0x", "1e999", " by ", " if "),
    *("class ", "fun ", "object ", "enum ", "new ", "return ", "for ", "#define ", "impl "),
]


def mutated(chance, text):
    for _ in range(chance.randint(1, 6)):
        at = chance.randint(0, len(text))
        end = at + chance.choice([0, 0, 1, 5])
        text = text[:at] + chance.choice([*PIECES, "", text[at // 2 : at]]) + text[end:]
    return text


def check(language, seed):
    chance, sample = random.Random(seed), SAMPLES.get(language, SAMPLES["cpp"])
    texts = [mutated(chance, sample) for _ in range(30)]
    texts += ["".join(chance.choices(PIECES, k=chance.randint(0, 30))) for _ in range(10)]
    found = outlines([(text, language) for text in texts], keep=False)
    for text, outline in zip(texts, found, strict=True):
        for each in outline.declarations if outline else ():
            assert 1 <= each.start_line <= each.end_line <= text.count("\n") + 2, text
    return [text for text, outline in zip(texts, found, strict=True) if outline is None]


@pytest.mark.parametrize("language", sorted(LANGUAGES))
def test_broken_text_still_has_an_outline(language):
    assert check(language, seed=1) == []
