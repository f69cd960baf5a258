"""How every face writes money, tokens, time and verdicts."""

MISSING = "—"
GLYPHS = {"pass": "✓", "fail": "✗", "indeterminate": "⊘"}
PAIR_SIGNS = {"same": "=", "changed": "≈", "different": "≠"}
COLOURS = {"pass": "green", "fail": "red", "indeterminate": "yellow"}


def dollars(usd: float | None, lower_bound: bool = False) -> str:
    if usd is None:
        return MISSING
    if lower_bound:
        return f"≥${usd:,.2f}"
    return "<$0.01" if 0 < usd < 0.005 else f"{'-' if usd < 0 else ''}${abs(usd):,.2f}"


def tokens(count: int | None, lower_bound: bool = False) -> str:
    if not count:
        return MISSING
    if lower_bound:
        return f"≥{tokens(count)}"
    return str(count) if count < 1000 else f"{count / 1000:.0f}K" if count < 999_500 else f"{count / 1e6:.1f}M"


def duration(seconds: float | None) -> str:
    if not seconds:
        return MISSING
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def percent(share: float | None) -> str:
    """Never 100% or 0% unless it is exactly that."""
    if share is None:
        return MISSING
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(count: int) -> str:
    unit = min(max(count.bit_length() - 1, 0) // 10, 4)
    return f"{count / 1024**unit:.{1 if unit else 0}f} {('B', 'KiB', 'MiB', 'GiB', 'TiB')[unit]}"
