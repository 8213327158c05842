"""Showing stored text as text, with nothing hidden in it."""

import re
from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import orjson
from django.contrib import admin
from django.db import models
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from workplans.markdown.direction import direction
from workplans.markdown.escaping import reveal
from workplans.models.events import SALT, Event
from workplans.support.text import shortened

CELL_CHARACTERS = 120
_CODE_FIELDS = {"path", "root", "command", "verification", "detail", "digest", "hash", "previous_hash"}
_SALT = re.compile(rf',"{SALT}":"\w+"(?=}}\Z)')


def shown(model: type[models.Model], name: Any, length: int | None = None) -> Any:
    """A column that shows the field `name` safely. A name that is not a model field is returned unchanged."""
    field = next((field for field in model._meta.fields if field.name == name), None)
    render: Callable[[Any], str]
    match field:
        case models.ForeignKey():
            render = link
        case models.DateTimeField():
            render = moment
        case models.JSONField():
            render = partial(_json, length=length)
        case models.TextField() if length and field is Event._meta.get_field("detail"):
            render = partial(_detail, length=length)
        case models.TextField() | models.CharField() if not field.choices:
            render = partial(text, length=length, code=name in _CODE_FIELDS)
        case _:
            return name

    @admin.display(description=field.verbose_name)
    def column(row: models.Model) -> str:
        value = getattr(row, name)
        return "-" if value is None else render(value)

    column.__name__ = name
    return column


def _json(value: Any, length: int | None) -> str:
    if isinstance(value, list):
        return text("\n".join(map(str, value)), length, code=True)
    return text(orjson.dumps(value).decode() if value else "", length, code=True)


def _detail(stored: str, length: int) -> str:
    """For a list. The event's own page has it exactly as it is hashed. It isn't parsed, since it may be damaged."""
    return text(_SALT.sub("", str(stored)), length, code=True)


def moment(at: datetime) -> str:
    """To the second, where Django's own format stops at the minute."""
    return format_html('<time class="nowrap">{}</time>', f"{at:%Y-%m-%d %H:%M:%S}")


def text(value: str, length: int | None = None, *, code: bool = False) -> str:
    if not value:
        return "-"
    revealed = reveal(shortened(value, length) if length else value)
    if code:
        return format_html('<code class="stored" dir="ltr">{}</code>', revealed)
    return format_html('<span class="stored" dir="{}">{}</span>', direction(value), revealed)


def link(row: models.Model, label: str | None = None) -> SafeString:
    label = label or str(row)
    return format_html('<a href="{}"><bdi dir="{}">{}</bdi></a>', page_of(row), direction(label), reveal(label))


def page_of(row: models.Model) -> str:
    return reverse(f"admin:{row._meta.app_label}_{row._meta.model_name}_change", args=[row.pk])


def list_of(model: type[models.Model]) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
