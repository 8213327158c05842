"""The yeses that a protected path asks for, as one reader sees them."""

from collections.abc import Iterator
from dataclasses import dataclass

from workplans.protection.quorum import Quorum


@dataclass(frozen=True)
class SignOff:
    quorum: Quorum
    reader: str

    @property
    def is_wanted(self) -> bool:
        return self.quorum.wants(self.reader)

    @property
    def outcome(self) -> str:
        """What the reader's Approve would do. Empty if it would settle the matter, as it usually does."""
        if not self.is_wanted:
            return "You said yes" if self.reader in self.quorum.said_yes else "Needs others"
        return "" if self.quorum.with_yes(self.reader).is_met else "Waits for others"

    def remarks(self) -> Iterator[str]:
        quorum = self.quorum
        for name in quorum.said_yes:
            if name not in quorum.reviewers:
                yield f"{name} said yes, but is no longer a reviewer here, so that does not count."
            elif not any(rule.accepts(name) for rule in quorum.reached):
                yield f"{name} said yes, but is not among those named, so that does not count."
        if quorum.is_met:
            yield "The rules have changed, and these yeses are now enough. Press Approve to confirm that."
        elif quorum.said_yes and not quorum.modification:
            yield "An edit or a new revision needs every yes again."
