"""Deleting a plan's code and prompt some time after it has ended. Names, counts and the digest stay."""

from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from workplans.delivery import trying
from workplans.events import call_texts, updates
from workplans.events.actors import SystemActor
from workplans.events.log import record
from workplans.models import Comment, FileChange, Plan
from workplans.plans import search
from workplans.sessions import dialogs
from workplans.support import timers
from workplans.support.database import writing

_FIRST_SECONDS = 5
_EVERY_SECONDS = 3600


def delete_old_patches() -> None:
    cutoff = timezone.now() - timedelta(days=settings.TIDEPOOL_PATCH_DAYS)
    _delete_prompts(cutoff)
    with_patches = FileChange.objects.filter(patch_bytes__gt=0)
    with_lines = Comment.objects.exclude(path="").exclude(quote="")
    has_code = Q(pk__in=with_patches.values("plan")) | Q(pk__in=with_lines.values("plan"))
    due = Plan.objects.filter(has_code, ended_at__lt=cutoff)
    for key, agent_id in list(due.values_list("key", "agent")):
        with writing(agent_id):
            if plan := due.filter(key=key).first():  # unless it was sent back, or another worker came first
                with_patches.filter(plan=plan).update(patch="", patch_bytes=0, withheld=FileChange.Withheld.EXPIRED)
                plan.checkouts.update(patch_bytes=0)
                with_lines.filter(plan=plan).update(quote="")
                digest = plan.file_changes.current().digest()
                record(SystemActor("server"), "plan.patches_deleted", plan, digest=digest)


def _delete_prompts(cutoff: datetime) -> None:
    due = Plan.objects.filter(ended_at__lt=cutoff).exclude(prompt="")
    for agent_id in set(due.values_list("agent", flat=True)):
        with writing(agent_id):
            for plan in due.filter(agent=agent_id).only("agent", "project", "revision"):
                updates.update_plan(SystemActor("server"), plan, prompt="")


def running() -> AbstractContextManager[None]:
    return timers.repeating(tidy_up, first=_FIRST_SECONDS, every=_EVERY_SECONDS)


def tidy_up() -> None:
    delete_old_patches()
    call_texts.delete_old()
    trying.outline_old_runs()
    dialogs.close_the_forgotten()
    dialogs.delete_old_permissions()
    search.catch_up()
