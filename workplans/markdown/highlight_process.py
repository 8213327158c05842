"""The program that runs Pygments for `highlight`: [[language, code], ...] in, one line for each out."""

import faulthandler
import json
import sys
from itertools import groupby

from pygments.lexers import get_lexer_by_name
from pygments.token import STANDARD_TYPES, Error, Name, Punctuation, Text, _TokenType, is_token_subtype

_UNCOLOURED = (Text, Punctuation, Error, Name.Other)


def main() -> None:
    # Ends this process even if the server dies while a lexer is stuck.
    faulthandler.dump_traceback_later(10, exit=True)
    for language, code in json.load(sys.stdin):
        tokens = get_lexer_by_name(language, stripnl=False).get_tokens(code)
        runs = groupby(tokens, key=lambda token: _css_class(token[0]))
        print(json.dumps([(name, sum(len(text) for _, text in run)) for name, run in runs]), flush=True)


def _css_class(kind: _TokenType) -> str:
    if kind is Name or any(is_token_subtype(kind, plain) for plain in _UNCOLOURED):
        return ""
    return next(STANDARD_TYPES[parent] for parent in reversed(kind.split()) if parent in STANDARD_TYPES)


if __name__ == "__main__":
    main()
