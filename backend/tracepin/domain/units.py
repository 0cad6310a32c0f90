"""Numbers as people read them."""


def ms(value: float) -> str:
    decimals = 0 if abs(value) >= 100 or not value else 1 if abs(value) >= 1 else 2
    return f"{value:,.{decimals}f} ms"


def size(size_bytes: float) -> str:
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if abs(size_bytes) >= scale:
            return f"{size_bytes / scale:,.1f} {unit}"
    return f"{size_bytes:,.0f} bytes"


def amount(value: float, unit: str | None) -> str:
    """`unit` is a column's type or a figure's unit."""
    match unit:
        case "ms":
            return ms(value)
        case "bytes":
            return size(value)
        case "percent":
            return f"{value:.{0 if abs(value) >= 10 else 1}f}%"
    return f"{value:,.0f}" if value == int(value) else f"{value:,.2f}"


def signed(change: float, unit: str | None) -> str:
    return f"{'-' if change < 0 else '+'}{amount(abs(change), unit)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
