import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidepool.connect import jsontext

KEYS = st.text('a/*",]\\é', max_size=4)
VALUES = st.recursive(
    st.none() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


def parse(text):
    return jsontext.parse(text, comments=True, trailing_commas=True)


@given(st.dictionaries(KEYS, VALUES, max_size=4), VALUES, st.sampled_from([None, 2, "\t"]))
def test_removing_what_was_appended_gives_the_same_text(data, value, indent):
    text = json.dumps(data, indent=indent)
    longer = jsontext.append(text, (), "new", value)
    assert json.loads(longer) == {**data, "new": value}
    assert jsontext.remove(longer, ("new",)) == text


@given(st.lists(VALUES, min_size=1, max_size=4), st.data())
def test_any_item_can_be_removed_from_among_comments(items, data):
    gaps = st.sampled_from(["", " ", "\n", " // a, ]\n", "/* , */"])
    spaced = (data.draw(gaps) + json.dumps(item) + data.draw(gaps) for item in items)
    text = '{"list": [' + ",".join(spaced) + data.draw(st.sampled_from(["", ","])) + data.draw(gaps) + "]}"
    place = data.draw(st.integers(0, len(items) - 1))
    shorter = jsontext.remove(text, ("list", place))
    assert parse(shorter) == {"list": items[:place] + items[place + 1 :]}
    assert shorter.count("// a") == text.count("// a")
    assert parse(jsontext.append(text, ("list",), None, 7)) == {"list": [*items, 7]}


@pytest.mark.parametrize(
    "text",
    ['{\n  "a": 1 // why\n}\n', '{\r\n\t"a": "http://x", /* b */\r\n}', "// top\n{\n  // nothing yet\n}\n"],
)
def test_comments_stay_where_they_were(text):
    assert jsontext.remove(jsontext.append(text, (), "new", {"b": [1]}), ("new",)) == text
