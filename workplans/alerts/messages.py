"""What an alert says."""

import re

from tidepool.protocol.hidden import visible
from tidepool.protocol.secrets import mask_eagerly
from workplans.models import Agent, Alert
from workplans.support.text import shortened

_READ_CHARACTERS = 2000
_SHOWN_CHARACTERS = 200

# Chat services escape in different ways, and several read markup in what Apprise takes for plain text.
# A character that only looks the same is text in all of them.
LOOK_ALIKES = dict(zip("@<>[]*`~|\\&#_:$", "＠‹›⟦⟧∗ˋ∼∣⧵＆＃＿∶＄", strict=True))
_MARKUP = re.compile(
    r"""[@<>\[\]*`~|\\]
    | &(?=\#?\w+;)                  # an entity could spell any of those
    | \#(?=[^\W\d])                 # a channel, but not an issue's number
    | (?<![^\W_])_ | _(?![^\W_])    # emphasis, but not snake_case
    | :(?=//)                       # the plan's link is to be the only one
    | \$(?=\$)""",
    re.VERBOSE,
)


def title(kind: Alert.Kind, agent: Agent) -> str:
    return f"{kind.label}: {inert(agent.name)}"


def body(label: str, subject: str, agent: Agent, url: str, place: list[str], approvers: str = "") -> str:
    terminal = f"Terminal: {inert(', '.join(place))}\n" if place else ""
    needs = f"Protected: needs the approval of {inert(approvers)}\n" if approvers else ""
    sender = f"Agent: {inert(agent.name)}, in {inert(agent.project.name)}\n"
    return f"{label}: {inert(subject)}\n{sender}{terminal}{needs}{url}"


def inert(text: str) -> str:
    """One short line with no secret, mention or markup in it."""
    line = " ".join(mask_eagerly(text[:_READ_CHARACTERS]).split())
    return _MARKUP.sub(lambda found: LOOK_ALIKES[found[0]], shortened(visible(line), _SHOWN_CHARACTERS))
