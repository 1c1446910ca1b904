"""Results as Markdown tables, like those in docs/internals."""

import statistics


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*titles: object) -> str:
    return f"{row(*titles)}\n{'|---' * len(titles)}|"


def spread(values: list[float], digits: int) -> str:
    """The median, and the range in brackets."""
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"
