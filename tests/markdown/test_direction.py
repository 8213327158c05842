import pytest
from django.utils.safestring import SafeString

from workplans.markdown.render import render_plan
from workplans.web.filters import direction


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Redis کو کیش کے طور پر استعمال کریں", "rtl"),
        ("API חדש להזמנות", "rtl"),
        ("הוסף rate limiting middleware", "rtl"),
        ("`make test lint docs` src/a.py src/b.py https://example.com/x چلائیں", "rtl"),
        ('"שלום"', "rtl"),
        ('דו"ח חדש על צה"ל in PDF', "rtl"),
        (SafeString('<ins class="a b c d">Redis</ins> کو'), "rtl"),
        ("שלום is cut off in the page header", "ltr"),
        ('Show "ברוכים הבאים לאתר" instead', "ltr"),
        ("Translate the label as שלום", "ltr"),
        ("添加缓存", "ltr"),
        ("١٢٣", "ltr"),
        ("", "ltr"),
    ],
)
def test_the_whole_text_decides(text, expected):
    assert direction(text) == expected


def test_each_block_of_a_plan_has_its_own_direction():
    html = render_plan("Redis کو کیش بنائیں\n\n- Docker\n- API کو تیز کریں\n\nThat is all.").html
    assert '<p dir="rtl">Redis' in html and '<p dir="ltr">That' in html
    assert '<ul dir="rtl"><li dir="ltr">Docker</li>\n<li dir="rtl">API' in html
