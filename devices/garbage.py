"""How the long-running processes collect garbage."""

import gc


def collect_less_often() -> None:
    """Call it once all is loaded. By default each request or screen starts collections, and some walk every module."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)
