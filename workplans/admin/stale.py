"""A form that was opened before someone else's change must not undo it.

The form carries a digest of each field and table that it can change, as it showed them.
"""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.forms import BaseForm
from django.http import HttpRequest
from django.utils.crypto import salted_hmac
from django.utils.text import capfirst

from workplans.support.errors import WrongState

FIELD = "shown"


def digests(form: BaseForm, tables: Iterable[tuple[Any, Any]]) -> dict[str, str]:
    """Each part's digest, and its label. A table is an inline and its formset. Nothing is bound."""
    parts = [(field.name, field.label, _value(field)) for field in form]
    for inline, formset in tables:
        rows = sorted(repr([_value(field) for field in row]) for row in formset.initial_forms)
        parts.append((formset.prefix, capfirst(inline.verbose_name_plural), rows))
    return {salted_hmac(name, repr(value), algorithm="sha256").hexdigest(): str(label) for name, label, value in parts}


def keep_from_being_restored(forms: Iterable[BaseForm]) -> None:
    """After Back or a reload, a browser would put the old values into a new page, whose digests are current."""
    for form in forms:
        for field in form.fields.values():
            widget: Any = getattr(field.widget, "widget", field.widget)  # admin wraps those of related rows
            widget.attrs.setdefault("autocomplete", "off")


def _value(field: Any) -> Any:
    value = field.value()
    return sorted(map(str, value)) if isinstance(value, list) else value


def refuse_if_changed(model_admin: admin.ModelAdmin[Any], request: HttpRequest, row: Any) -> None:
    """`row` is freshly read."""
    shown = request.POST.getlist(FIELD)
    if not shown:
        return
    form = model_admin.get_form(request, row, change=True)(instance=row)
    tables = [
        (inline, formset(instance=row, queryset=inline.get_queryset(request)))
        for formset, inline in model_admin.get_formsets_with_inlines(request, row)
    ]
    if changed := [label for digest, label in digests(form, tables).items() if digest not in shown]:
        raise WrongState(
            f"Not saved, because something changed after you opened this form: {', '.join(changed)}. "
            "The form now shows it as it is. If your change is still needed, make it again."
        )
