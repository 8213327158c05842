"""Lists that never count their rows, so that a million cost no more than a hundred."""

from typing import Any

from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest

from workplans.support.text import storable

_LAST_PAGE = 1_000_000


class UncountedList(ChangeList):
    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        if any(value != storable(value) for _, values in request.GET.lists() for value in values):
            raise IncorrectLookupParameters
        return super().get_queryset(request, exclude_parameters)

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        """Lists can't be re-sorted, because only this order has an index."""
        return list(self.model_admin.get_ordering(request))

    def get_results(self, request: HttpRequest) -> None:
        if not 1 <= self.page_num <= _LAST_PAGE:
            raise IncorrectLookupParameters
        self.skipped = (self.page_num - 1) * self.list_per_page
        try:
            rows = list(self.queryset[self.skipped : self.skipped + self.list_per_page + 1])
        except OverflowError:
            raise IncorrectLookupParameters from None
        self.result_list = rows[: self.list_per_page]
        # A lower bound. While the two are equal, Django's search box doesn't show it.
        self.result_count = self.full_result_count = self.skipped + len(rows)
        self.previous_url = self._page_url(self.page_num - 1) if self.skipped else None
        self.next_url = self._page_url(self.page_num + 1) if len(rows) > self.list_per_page else None
        self.show_admin_actions = bool(rows)
        self.show_full_result_count = self.can_show_all = self.multi_page = False

    def _page_url(self, number: int) -> str:
        return self.get_query_string({PAGE_VAR: number})
