"""Where snapshots are kept on this machine, and deleting them."""

from __future__ import annotations

import os
import time

from tidepool.hooks import memory as memories
from tidepool.hooks.memory import Memory, checksum
from tidepool.protocol import limits


def of_checkout(root: str) -> Memory:
    return Memory("snapshots", root)


def of_plan(plan: str) -> Memory:
    return Memory("plan", plan)


def roots_of(plan: str) -> list[str]:
    memory = of_plan(plan)
    return [root for fact in memory.facts("root-") if (root := memory[fact])]


def all_roots() -> list[str]:
    entries = os.scandir(memories.root()) if os.path.isdir(memories.root()) else ()
    stores = [Memory("snapshots", "", folder=entry.path) for entry in entries if entry.name.startswith("snapshots-")]
    return [root for store in stores if (root := store["root"])]


def plans_in(root: str) -> list[str]:
    store = of_checkout(root)
    return [plan for fact in store.facts("plan-") if (plan := store[fact])]


def add(plan: str, root: str) -> None:
    of_checkout(root)["root"] = root
    of_checkout(root)[f"plan-{checksum(plan)}"] = plan
    of_plan(plan)[f"root-{checksum(root)}"] = root


def forget_plan(plan: str) -> None:
    for root in roots_of(plan):
        if plans_in(root) in ([], [plan]):
            of_checkout(root).forget()
        elif not _take_out(plan, root):
            return
    of_plan(plan).forget()


def forget_checkout(root: str) -> None:
    for plan in plans_in(root):
        forget_plan(plan)
    of_checkout(root).forget()


def _take_out(plan: str, root: str) -> bool:
    """From snapshots that other plans still need. If git fails, a later event tries again."""
    from tidepool.hooks.changes import checkout, git

    try:
        with checkout.opened(root, time.monotonic() + limits.GIT_SECONDS) as opened:
            opened.leave(plan)
            opened.sweep(now=True)
    except git.GitFailed:
        return False
    of_checkout(root).drop(f"plan-{checksum(plan)}")
    return True
