"""Lists that stay quick with millions of rows."""

from functools import cached_property
from typing import Any

from django.core.paginator import Paginator

from tasks.admin.base import PoolScopedAdmin

MAX_LISTED = 10_000


class CappedPaginator(Paginator):  # type: ignore[type-arg]
    """Counts, and so pages through, only the first rows."""

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[:MAX_LISTED].count())

    @property
    def capped(self) -> bool:
        return self.count == MAX_LISTED


class LongListAdmin(PoolScopedAdmin):
    """Its `ordering` must be one that an index gives; no other is offered."""

    paginator = CappedPaginator
    sortable_by = ()
    list_per_page = 50
