"""The limit on how often one key may call."""

from collections import OrderedDict
from time import monotonic

MAX_REMEMBERED = 10_000


class Throttle:
    """A token bucket for each caller, in this process's memory, so that a refusal costs no query."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second, self._burst = per_second, burst
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def admits(self, caller: str) -> bool:
        now = monotonic()
        tokens, counted_at = self._buckets.pop(caller, (self._burst, now))
        tokens = min(self._burst, tokens + (now - counted_at) * self._per_second)
        admitted = tokens >= 1
        self._buckets[caller] = (tokens - 1 if admitted else tokens, now)
        if len(self._buckets) > MAX_REMEMBERED:
            self._buckets.popitem(last=False)
        return admitted
