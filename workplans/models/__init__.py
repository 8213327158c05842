from workplans.models.accounts import Agent, AllowedPattern, Identity, Membership, PersonalToken, Project
from workplans.models.alerts import Alert, Destination
from workplans.models.events import CallText, Event
from workplans.models.observed import Checkout, CommandRun, FileChange, TriedRun
from workplans.models.plans import Plan, PlanFile, PlanRevision, PlanStep
from workplans.models.protection import Approval, ProtectedPath
from workplans.models.questions import Question
from workplans.models.review import Comment, Decision, Deviation, Reply, SeenRevision
from workplans.models.sessions import Session
from workplans.models.todos import TodoItem

__all__ = [
    "Agent",
    "Alert",
    "AllowedPattern",
    "Approval",
    "CallText",
    "Checkout",
    "CommandRun",
    "Comment",
    "Decision",
    "Destination",
    "Deviation",
    "Event",
    "FileChange",
    "Identity",
    "Membership",
    "PersonalToken",
    "Plan",
    "PlanFile",
    "PlanRevision",
    "PlanStep",
    "Project",
    "ProtectedPath",
    "Question",
    "Reply",
    "SeenRevision",
    "Session",
    "TodoItem",
    "TriedRun",
]
