"""A form as a browser would send it back."""

from html.parser import HTMLParser


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._select = [], None

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        if tag == "form":
            self.forms.append({})
        elif tag == "select":
            self._select = found.get("name")
        elif tag == "option" and "selected" in found:
            self._add(self._select, found["value"])
        elif tag == "input" and found.get("type") in ("checkbox", "radio"):
            if "checked" in found:
                self._add(found["name"], found.get("value", "on"))
        elif tag == "input" and "name" in found and found.get("type") != "submit":
            self._add(found["name"], found.get("value", ""))

    def _add(self, name, value):
        self.forms[-1].setdefault(name, []).append(value)


def form_in(page, field):
    """The values of the first form that sends this field."""
    parser = _Forms()
    parser.feed(page.text)
    return next(form for form in parser.forms if field in form)
