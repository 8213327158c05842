"""For every model, the fields that `verify` compares with the record, and why it leaves out the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Field, Model

from tidepool.protocol import policies
from workplans import models

_SIGN_OF_LIFE = "A sign of life, which changes with calls that are no events."
_DERIVED = "Only speeds up a lookup."


@dataclass(frozen=True)
class Table:
    model: type[Model]
    name: str
    """Of a row, in a finding. It is filled in with the row's fields."""
    key: str
    """The fields that find a row. The ledger can also search by the first few."""
    rest: str
    """The other fields that are compared. Those of a related row are written as in a QuerySet."""
    exempt: Mapping[str, str] = field(default_factory=dict)
    gist: str = ""
    """The fields that a finding shows of a row that was added or removed."""

    @cached_property
    def key_fields(self) -> list[str]:
        return self.key.split()

    @cached_property
    def compared(self) -> list[str]:
        return [*self.key_fields, *self.rest.split()]

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """An id has none: where an event doesn't give it, it isn't known."""
        own = {name: None if "__" in name else self.field_of(name).get_default() for name in self.compared}
        return {name: value for name, value in own.items() if name != "id"}

    def field_of(self, name: str) -> "Field[Any, Any]":
        found: Any = self.model._meta.get_field(name.partition("__")[0])
        for part in name.split("__")[1:]:
            found = found.related_model._meta.get_field(part)
        return found  # type: ignore[no-any-return]


_TABLES = [
    Table(models.Project, "project {name}", "name", "id created_at approval_minutes"),
    Table(
        User,
        "person {username}",
        "username",
        "is_active is_superuser is_staff date_joined",
        {
            "password": "Django hashes it again at a sign-in, when its way of hashing has changed.",
            "last_login": _SIGN_OF_LIFE,
            **dict.fromkeys(["first_name", "last_name", "email", "groups", "user_permissions"], "Not used."),
        },
        gist="is_superuser",
    ),
    Table(
        models.Membership,
        "the role of {user__username} in {project__name}",
        "user__username project__name",
        "role group role_without_group",
        gist="role",
    ),
    Table(
        models.Identity,
        "the sign-on account of {user__username}",
        "user__username",
        "issuer subject admin_group linked_at",
        gist="issuer subject",
    ),
    Table(
        models.PersonalToken,
        "token {id} of {user__username}",
        "id",
        "user__username label digest hint created_at revoked_at",
        gist="label",
    ),
    Table(models.AllowedPattern, "the allowed pattern `{pattern}` of {project__name}", "project__name pattern", "kind"),
    Table(
        models.ProtectedPath,
        "the protected path `{pattern}` of {project__name}",
        "project__name pattern",
        "approvers people",
        gist="approvers people",
    ),
    Table(
        models.Destination,
        "alert destination {id}",
        "id",
        "project__name service label created_at",
        {
            "url": "It is a secret, which even a fingerprint in the record would let a reader guess.",
            "last_attempt": "It belongs to the outbox.",
        },
        gist="service label",
    ),
    Table(
        models.Agent,
        "agent {name}",
        "id",
        f"name project_id token_digest created_at revoked_at {' '.join(policies.HELP)}",
        {
            **dict.fromkeys(["last_seen_at", "window_start", "window_calls"], _SIGN_OF_LIFE),
            "todos_stamp": _DERIVED,
        },
    ),
    Table(
        models.Session,
        "session `{key}`",
        "agent_id key",
        "state continues_id client branch machine root plan_id inherited possible_plans changed_files",
        dict.fromkeys(["created_at", "seen_at", "todos_seen_at"], _SIGN_OF_LIFE),
        gist="plan_id",
    ),
    Table(
        models.TodoItem,
        "todo `{key}`",
        "agent_id key session subagent",
        "position content status priority dropped created_at updated_at",
        {"written_at": _SIGN_OF_LIFE},
        gist="content session",
    ),
    Table(
        models.Plan,
        "plan {key}",
        "id",
        "key agent_id project_id goal scope prompt status in_force revision submitted_revision from_markdown checks"
        " struck_files steps_done steps_total decision__plan_id decision__kind decision__at outcome gated breached"
        " checkout_watched root machine client branch review moment files_state open_calls"
        " created_at waiting_since approved_at ended_at",
        {"active_at": _SIGN_OF_LIFE, "search_is_stale": _DERIVED},
        gist="goal status",
    ),
    Table(
        models.PlanRevision,
        "revision {number}",
        "plan_id number",
        "digest author created_at",
        {"text": "It is checked against its hash, as each event that names it is read."},
    ),
    Table(
        models.PlanStep,
        "step {number}",
        "plan_id number",
        "position description files depends_on verification status verification_result evidence completed_at moment"
        " settled",
        gist="description",
    ),
    Table(models.PlanFile, "the planned file {path}", "plan_id path", "kind real_path"),
    Table(
        models.Decision,
        "the decision to {kind} revision {revision}",
        "plan_id kind",
        "id revision digest moment by approvers via note user_said at collected_at",
        gist="by note",
    ),
    Table(
        models.Approval,
        "a yes to revision {revision}",
        "plan_id id",
        "revision modification_id comment_id by via at",
        gist="by",
    ),
    Table(
        models.Comment,
        "comment {id}",
        "plan_id id",
        "revision kind step_number step_text heading source_line quote occurrence path line side version text by at"
        " collected_at",
        gist="by text",
    ),
    Table(models.Reply, "a reply to comment {comment_id}", "comment_id", "comment__plan_id text by at", gist="text"),
    Table(
        models.Deviation,
        "a deviation ({kind})",
        "plan_id kind path_key",
        "id status step_number description files created_at verification reason before decided_by decided_at note"
        " approvers user_said collected_at",
        gist="description",
    ),
    Table(
        models.Question,
        "question {id}",
        "id",
        "agent_id project_id session__agent_id session__key plan_id kind dialog answerable text options multiple"
        " asked_at closed_at answer answered_by collected_at",
        gist="text",
    ),
    Table(
        models.CommandRun,
        "a run of a check",
        "plan_id",
        "id command folder root succeeded files_state at",
        gist="command succeeded",
    ),
    Table(
        models.TriedRun,
        "tried run {id}",
        "id",
        "session__key plan_id command is_outlined folder root succeeded at",
        gist="command succeeded",
    ),
    Table(
        models.Checkout,
        "a checkout",
        "plan_id",
        "id source machine root repository subfolder missing settled base overflowed file_count patch_bytes",
        gist="source root",
    ),
    Table(
        models.FileChange,
        "the change to {path}",
        "plan_id path",
        "id checkout_id path_key status old_path lines_added lines_removed before after old_mode mode version since"
        " until withheld patch_bytes patch",
    ),
]
TABLES = {table.model: table for table in _TABLES}

EXEMPT_MODELS: dict[type[Model], str] = {
    models.Event: "It is the record, which its hashes protect.",
    models.Alert: "The outbox. Its messages repeat what the record says, and sending one changes nothing.",
    models.CallText: "It may hold a secret, so it is kept out of the record, and expires.",
    models.SeenRevision: "A person's own bookmark, which moves when they read.",
}
