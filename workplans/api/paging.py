"""Lists come newest first, a page at a time. `next` goes by id, so new rows never shift a page."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, Self, TypeVar
from urllib.parse import urlencode

from django.conf import settings
from django.db.models import Model, QuerySet
from drf_spectacular.utils import OpenApiParameter
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from tidepool.protocol import limits
from workplans.api import schemas
from workplans.support.arguments import Arguments
from workplans.support.text import storable

ItemT = TypeVar("ItemT")
ModelT = TypeVar("ModelT", bound=Model)


class Page(TypedDict, Generic[ItemT]):
    results: list[ItemT]
    next: str | None


class Query(Arguments):
    @classmethod
    def of(cls, request: Request) -> Self:
        given = request.query_params.dict().items()
        return cls.read({name: storable(value) for name, value in given if isinstance(value, str) and value})

    @classmethod
    def parameters(cls) -> list[OpenApiParameter]:
        fields = schemas.input_schema(cls)["properties"]
        return [OpenApiParameter(name, field, description=field["description"]) for name, field in fields.items()]


class PageQuery(Query):
    limit: Annotated[int, Field(ge=1, le=limits.PAGE_ITEMS)] = Field(50, description="How many to list.")
    before: Annotated[int, Field(ge=0, lt=2**63)] | None = Field(None, description="Set by `next`.")


def page(
    rows: QuerySet[ModelT], query: PageQuery, path: str, shown: Callable[[Sequence[ModelT]], list[Any]]
) -> Page[Any]:
    found = list((rows if query.before is None else rows.filter(pk__lt=query.before))[: query.limit + 1])
    listed, link = found[: query.limit], None
    if len(found) > query.limit:
        parameters = {**query.model_dump(exclude_defaults=True), "before": listed[-1].pk}
        link = f"{settings.TIDEPOOL_URL}{path}?{urlencode(parameters)}"
    return {"results": shown(listed), "next": link}
