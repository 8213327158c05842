"""One simple command, and the builtins that set variables or evaluate them."""

import re
from itertools import pairwise

from workplans.shell.options import Options, split_options
from workplans.shell.refusal import Refusal, quote, unresolved
from workplans.shell.syntax.expansions import IDENTIFIER
from workplans.shell.syntax.redirects import BLANKS, Redirects, Streams
from workplans.shell.values import ANY, MANY, could_be_any_words, could_be_option, either, kind_of, one_of

# Most arguments need no expanding, and a run of them is read at once.
PLAIN_WORDS = re.compile(r"(?:[-\w./:=,+@%^~]++(?:[ \t]+|(?=[\n;|)])|\Z))++")
END = re.compile(r"(?=[\n;|()#]|&(?!>)|\Z)")
ASSIGNMENT = re.compile(rf"({IDENTIFIER})(\+?)=")
SPACE = re.compile(r"(?:[ \t\n]|\\\n|#[^\n]*)*+")
CONDITION_SYNTAX = re.compile(r"(?:[ \t\n()|&]|[<>](?!\()|\\\n)*+(?!#)")
CONDITION_END = re.compile(r"\]\](?![^ \t\n;&|<>)])")
NUMERIC_TESTS = {"-eq", "-ne", "-lt", "-le", "-gt", "-ge"}
READ = Options.of(allow="-r -s -t= -d= -a= -n=", in_order=True)
MAPFILE = Options.of(allow="-t -d= -n= -s=", in_order=True)


class Commands(Redirects):
    def simple_command(self, stdin: str) -> str:
        """Reads a command to where bash ends it. Returns what is known of its output."""
        streams = Streams(stdin)
        mark = self.variables.mark()
        settings: dict[str, str] = {}
        while self.take(BLANKS):
            if found := self.take(ASSIGNMENT):
                settings[found[1]] = self.assignment(found[1], appends=bool(found[2]))
            elif not self.redirect(streams):
                break
        if not END.match(self.text, self.at):
            self.blur(mark)  # They hold for this command alone.
        words = self.arguments(streams)
        # Word splitting depends on IFS, so it may change for `read` alone.
        if words[:1] == ["read"] and settings.pop("IFS", ""):
            streams.stdin = ANY
        for name, value in settings.items():
            self.listener.assignment(name, value, exported=bool(words))
        output = self.run(words, streams.stdin) if words else ""
        if streams.redirected:
            self.blur(mark)
        return ANY if streams.mixed else output

    def arguments(self, streams: Streams | None = None) -> list[str]:
        """Reads words, and with `streams` the redirects among them, to the end of the command."""
        words: list[str] = []
        while True:
            if plain := self.take(PLAIN_WORDS):
                run = plain[0].split()
                self.listener.spend(len(run))
                words += run
            if END.match(self.text, self.at):
                return words
            start = self.at
            if not (streams and self.redirect(streams)):
                words += self.words()
                if self.text.startswith(("}<", "}>"), self.at - 1) and self.text[start] == "{":
                    raise self.unclear()  # `{name}>file` assigns a variable.
            self.take(BLANKS)
            if self.at == start:
                raise self.unclear()

    def assignment(self, name: str, *, appends: bool) -> str:
        if self.skip("("):
            items = [self.variables.get(name)] if appends else []
            while self.take(SPACE) and not self.skip(")"):
                start = self.at
                items += map(one_of, self.words())
                # `[index]=value` evaluates its index.
                if self.at == start or self.text[start] == "[":
                    raise self.unclear()
            if self.value():
                raise self.unclear()
            value = kind_of(*items)
        else:
            value = self.value()
            if appends:
                value = self.variables.get(name) + value
        self.variables.set(name, value)
        return value

    def run(self, words: list[str], stdin: str) -> str:
        program = words[0]
        if self.variables.is_function(program):
            self.listener.spend(len(self.variables.values))
            self.variables.forget()
        elif program in ("read", "mapfile", "readarray"):
            self.read(words, stdin)
        elif program in ("export", "local"):
            self.declare(words)
        elif program in ("[", "test"):
            self.test(words)
        else:
            return self.listener.command(words, stdin)
        return ANY

    def read(self, words: list[str], stdin: str) -> None:
        program = words[0]
        options, names = split_options(program, words[1:], READ if program == "read" else MAPFILE)
        names += [value for option, value in options if option == "-a"]
        whole = all(option not in ("-d", "-n") or not value for option, value in options)
        for name in names or ["REPLY", "MAPFILE"]:
            earlier = self.variables.values.get(name, self.variables.unset)
            self.assign(variable_name(name), either(earlier, kind_of(one_of(stdin)) if whole else ANY))

    def declare(self, words: list[str]) -> None:
        mark = self.variables.mark()
        for word in words[1:]:
            name, equals, value = word.partition("=")
            if word == "-p" and len(words) == 2:
                return
            if value.startswith("("):
                raise self.unclear()  # The text of an array is expanded once more.
            value = value.replace(ANY + MANY, ANY) if equals else self.variables.get(name)
            self.listener.assignment(variable_name(name), value, exported=words[0] == "export")
            self.variables.set(name, value)
        if words[0] == "local":
            self.blur(mark)  # It fails outside a function.

    def test(self, words: list[str]) -> None:
        """`-v 'a[$(…)]'` runs a command."""
        for before, word in pairwise(words):
            could_be_v = before == "-v" or (ANY in before and could_be_option(before))
            if could_be_any_words(word):
                self.listener.doubt(Refusal(f"An unquoted value in {quote(*words)} could be anything: quote it."))
            elif could_be_v and ("[" in word or ANY in word):
                self.listener.doubt(unresolved(word, words[0]))

    def condition(self) -> None:
        """Reads the rest of `[[ … ]]`."""
        words = []
        while self.expect(CONDITION_SYNTAX) and not self.take(CONDITION_END):
            start = self.at
            words.append(self.value())
            if self.at == start:
                raise self.unclear()
        for before, word in pairwise(words):
            if word in NUMERIC_TESTS:
                self.evaluate(before)
            if before in NUMERIC_TESTS:
                self.evaluate(word)
            if before == "-v":
                variable_name(word)


def variable_name(word: str) -> str:
    if not re.fullmatch(IDENTIFIER, word):
        raise Refusal(f"{quote(word)} is not a plain variable name.")
    return word
