import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hooks.test_main import JSON
from tidepool.protocol import quick_json


def outcome(loads, text):
    try:
        return repr(loads(text))
    except ValueError as error:
        return repr(error)


@given(JSON)
def test_it_writes_and_reads_what_json_does(value):
    assert (text := quick_json.dumps(value)) == json.dumps(value)
    assert outcome(quick_json.loads, f" {text}\r\n".encode()) == outcome(json.loads, text)


@given(st.text('{}[]":,\\ \n\x0c1.-eu\ufeff', max_size=8) | st.binary(max_size=8))
def test_it_refuses_what_json_does(text):
    assert outcome(quick_json.loads, text) == outcome(json.loads, text)


@pytest.mark.parametrize("text", ['{"a" 1}', '"\\x"'])
def test_also_before_json_is_imported(text):
    code = f"from tidepool.protocol import quick_json; quick_json.loads({text!r})"
    assert (
        "JSONDecodeError" in subprocess.run([sys.executable, "-S", "-c", code], capture_output=True, text=True).stderr
    )


def test_it_needs_no_json_for_good_input():
    code = "from tidepool.protocol.quick_json import *; dumps(loads('{\"a\": [1.5]}')); import sys; print(*sys.modules)"
    ran = subprocess.run([sys.executable, "-S", "-c", code], capture_output=True, text=True, check=True)
    assert "json" not in ran.stdout.split()


def test_it_works_in_a_python_whose_c_code_has_changed(monkeypatch):
    monkeypatch.setattr(quick_json, "_json", object())
    assert quick_json.loads(quick_json.dumps({"a": [1]})) == {"a": [1]}
