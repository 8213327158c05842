"""What is known about the shell's variables at one point of a script."""

from workplans.shell.values import ANY, NAME, NUMBER, either

LONGEST_VALUE = 4096
DEFINED = "defined"
GIVEN = dict.fromkeys(["HOME", "PWD", "OLDPWD", "TMPDIR", "USER", "VIRTUAL_ENV"], NAME)
GIVEN |= dict.fromkeys(["?", "#", "$", "!", "RANDOM", "SECONDS", "LINENO", "UID"], NUMBER)


class Variables:
    def __init__(self, *, inherits: bool = False, arguments: str = ANY) -> None:
        self.values = GIVEN | {"@": arguments}
        self.history: list[tuple[str, str]] = []
        # A function or a child shell may start with any variable set by its caller.
        self.unset = ANY if inherits else ""

    def get(self, name: str) -> str:
        if name.isdigit() or name == "*":
            name = "@"
        return self.values.get(name, ANY)

    def ever(self, name: str) -> list[str]:
        """Every value it has had: `name=value` replaces only the first element of an array."""
        return [self.get(name), *(earlier for assigned, earlier in self.history if assigned == name)]

    def set(self, name: str, value: str) -> None:
        self.history.append((name, self.values.get(name, self.unset)))
        # The shell itself sets `_` after every command.
        self.values[name] = value if len(value) <= LONGEST_VALUE and name != "_" else ANY

    def define(self, function: str) -> None:
        """Kept among the variables, so that a definition that may not have run is blurred like them."""
        self.set(f"{function}()", DEFINED)

    def is_function(self, name: str) -> bool:
        return self.values.get(f"{name}()") == DEFINED

    def mark(self) -> int:
        return len(self.history)

    def blur(self, mark: int) -> None:
        """The assignments since `mark` may or may not have happened."""
        for name, earlier in self.history[mark:]:
            self.values[name] = either(self.values[name], earlier)

    def forget(self) -> None:
        """A function was called, which may have assigned anything."""
        self.unset = ANY
        for name in self.values.keys() - GIVEN.keys():
            if not name.endswith("()"):
                self.set(name, ANY)
