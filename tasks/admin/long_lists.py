"""Lists that stay quick with millions of rows."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef, QuerySet

from tasks.admin.base import PoolScopedAdmin

MAX_LISTED = 10_000
MAX_SORTED = 50_000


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
    list_select_related = ()  # a join would lead the database away from that index, so prefetch instead

    def within(self, rows: QuerySet[Any], pool_ids: Collection[int]) -> QuerySet[Any]:
        """Given a join, SQLite collects all of the pools' rows and sorts them, which only suits quiet pools."""
        if not super().within(self.model.objects.all(), pool_ids)[MAX_SORTED:].exists():
            return super().within(rows, pool_ids)
        # Given a test on each row, it walks the list in order and stops at the end of the page.
        parent, to_pool = self.pool_path.split("__")
        parents = getattr(self.model, parent).get_queryset()
        return rows.filter(Exists(parents.filter(pk=OuterRef(parent), **{f"{to_pool}__in": pool_ids})))
