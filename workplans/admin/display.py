"""Showing stored text as text, with nothing hidden in it."""

from collections.abc import Callable
from typing import Any

import orjson
from django.core.exceptions import FieldDoesNotExist
from django.db import models
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from workplans.markdown.hidden import reveal
from workplans.text import shortened

CELL_CHARACTERS = 120


def shown(model: type[models.Model], name: Any, length: int | None = None) -> Any:
    """What to list in place of the field `name`. Django's own display is kept where there is no free text."""
    try:
        field = model._meta.get_field(name)
    except FieldDoesNotExist:
        return name
    render: Callable[[Any], str]
    if isinstance(field, models.ForeignKey):
        render = link
    elif isinstance(field, models.JSONField):
        render = lambda value: text(orjson.dumps(value).decode() if value else "", length, code=True)  # noqa: E731
    elif isinstance(field, models.TextField | models.CharField) and not field.choices:
        render = lambda value: text(value, length, code=name in _CODE)  # noqa: E731
    else:
        return name

    def column(row: models.Model) -> str:
        value = getattr(row, name)
        return "-" if value is None else render(value)

    column.__name__ = name
    column.short_description = field.verbose_name  # type: ignore[attr-defined]
    return column


_CODE = {"path", "root", "command", "verification", "detail", "digest", "hash", "previous_hash"}


def text(value: str, length: int | None = None, *, code: bool = False) -> str:
    if not value:
        return "-"
    revealed = reveal(shortened(value, length) if length else value)
    if code:
        return format_html('<code class="stored" dir="ltr">{}</code>', revealed)
    return format_html('<span class="stored" dir="auto">{}</span>', revealed)


def link(row: models.Model, label: str | None = None) -> SafeString:
    return format_html('<a href="{}"><bdi>{}</bdi></a>', page_of(row), reveal(label or str(row)))


def page_of(row: models.Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def list_of(model: type[models.Model]) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
