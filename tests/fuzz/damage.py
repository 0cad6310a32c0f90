"""Damages a sample as a bad copy, an editor or a runaway program might."""

PIECES = [
    *(bytes([each]) for each in b"{}()[]<>\"'`\\$@#:;,.=-_09 \n\r\t\0\x7f\x80\xff"),
    *(each.encode() for each in "\ufeff\u2028\x85é漢İ٣²"),
    *b'""" ${ /* */ // -> => :: \\u12 0x 1e999 -1 null nan $ud800$ _0d800'.split(),
    *(b"class ", b"fun ", b"object ", b"enum ", b"new ", b"for ", b" by ", b"#define ", b"impl "),
]


def damaged(data, chance, most_repeats):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        piece = chance.choice([chance.choice(PIECES), chance.randbytes(1), data[at : at + 1]])
        repeats = round(most_repeats ** chance.random())
        removed, added = chance.choice(
            [
                (1, piece),
                (1, piece),
                (0, piece),
                (4, piece * 4),
                (8, piece * 8),
                (0, piece * repeats),
                (0, data[at : at + chance.randint(2, 12)] * repeats),
                (0, data[other : other + 80]),
                (chance.randint(1, 30), b""),
                (len(data) if chance.random() < 0.3 else 1, b""),
            ]
        )
        data[at : at + removed] = added
    return bytes(data)
