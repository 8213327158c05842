"""How much work one plan may take. Past it, the plan is shown as plain text."""

from time import thread_time

from markdown_it.token import Token

MAX_LINES = 150_000
MAX_DEPTH = 40  # A quote is one level and a list two.
MAX_TOKENS = 250_000
MAX_STEPS = 1_000_000  # Attempts of the parser's rules, and tokens made.
MAX_STEPS_IN_PARAGRAPH = 20_000
MAX_HTML = 12_000_000
# The counts above give the same result on every machine. This limit on the thread's CPU time is a fallback.
MAX_SECONDS = 4


class OverBudget(Exception):
    pass


class Budget:
    def __init__(self) -> None:
        self.steps = 0
        self.limit = MAX_STEPS
        self._next_clock_check = 0
        self._deadline = thread_time() + MAX_SECONDS

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > self.limit:
            raise OverBudget
        if self.steps >= self._next_clock_check:
            if thread_time() > self._deadline:
                raise OverBudget
            self._next_clock_check = self.steps + 64


class MeteredTokens(list[Token]):
    """A token list that charges the budget for each token, since one call of a rule can make a whole table."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget

    def append(self, token: Token) -> None:
        if len(self) >= MAX_TOKENS:
            raise OverBudget
        self._budget.spend()
        super().append(token)
