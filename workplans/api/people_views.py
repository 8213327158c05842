"""The endpoints for people: plans, decisions, agents and the record."""

from collections.abc import Sequence
from typing import Annotated, Literal

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from tidepool.protocol import statuses
from workplans.accounts import access
from workplans.api import objects
from workplans.api.objects import AgentObject, DeviationObject, EventObject, PlanDetail
from workplans.api.paging import Page, PageQuery, page
from workplans.api.views import Done, Endpoint, documented, json_response
from workplans.models import Agent, Event, Plan, Question
from workplans.plans import answers, comments, decisions, edits, joining, modifications, questions, search
from workplans.plans.arguments import (
    CommentDraft,
    CommentText,
    DecisionArguments,
    EditArguments,
    HandOverArguments,
    ModificationDecisionArguments,
)
from workplans.support.arguments import one_of
from workplans.todos import owners, store

PlanStatus = Literal[statuses.ALL]  # type: ignore[valid-type]


class PlanQuery(PageQuery):
    status: Annotated[PlanStatus, one_of()] | None = Field(None, description="Only plans in this status.")
    agent: str = Field("", description="An agent's name.")
    q: str = Field("", description="Words or quoted phrases in the plan, its files, notes or comments.")
    file: str = Field("", description="A path, or part of one, that the plan named, covers or touched.")


class EventQuery(PageQuery):
    plan: str = Field("", description="A plan's id.")
    agent: str = Field("", description="An agent's name.")


class PlanListView(Endpoint):
    @documented(
        "list_plans",
        "The plans of a person's projects, or an agent's own.",
        tag="plans",
        answer=Page[PlanDetail],
        parameters=PlanQuery.parameters(),
    )
    def get(self, request: Request) -> HttpResponse:
        query = PlanQuery.of(request)
        plans = access.plans_for(self.actor).select_related("agent", "project", "decision")
        found = search.find(plans, text=query.q, file=query.file, agent=query.agent, status=query.status or "")
        return json_response(page(found, query, request.path, objects.plan_details))


class PlanView(Endpoint):
    @documented("get_plan", "One plan, with its steps, files and deviations.", tag="plans", answer=PlanDetail)
    def get(self, request: Request, plan_id: str) -> HttpResponse:
        return json_response(objects.plan_details([access.get_plan(self.actor, plan_id)])[0])


class DecisionView(Endpoint):
    @documented("decide_plan", "A reviewer's decision.", tag="plans", takes=DecisionArguments, answer=PlanDetail)
    def post(self, request: Request, plan_id: str) -> HttpResponse:
        plan = decisions.decide(self.person, plan_id, DecisionArguments.read(self.body))
        return json_response(objects.plan_details([plan])[0])


class HandOverView(Endpoint):
    @documented(
        "hand_over_plan",
        "A reviewer gives an open plan to another agent of its project.",
        tag="plans",
        takes=HandOverArguments,
        answer=PlanDetail,
    )
    def post(self, request: Request, plan_id: str) -> HttpResponse:
        plan = joining.hand_over(self.person, plan_id, HandOverArguments.read(self.body))
        return json_response(objects.plan_details([plan])[0])


class CommentView(Endpoint):
    @documented(
        "add_comment",
        "A reviewer's comment on a step, a passage, a changed line or the whole plan.",
        tag="plans",
        takes=CommentDraft,
        answer=answers.CommentObject,
    )
    def post(self, request: Request, plan_id: str) -> HttpResponse:
        comment = comments.add(self.person, plan_id, CommentDraft.read(self.body))
        return json_response(answers.comment_object(comment))


class OneCommentView(Endpoint):
    @documented(
        "edit_comment",
        "Its author changes a comment that has not been delivered.",
        tag="plans",
        takes=CommentText,
        answer=answers.CommentObject,
    )
    def patch(self, request: Request, plan_id: str, comment_id: str) -> HttpResponse:
        comment = comments.edit(self.person, plan_id, int(comment_id), CommentText.read(self.body))
        return json_response(answers.comment_object(comment))

    @documented("delete_comment", "Its author deletes a comment that has not been delivered.", tag="plans", answer=Done)
    def delete(self, request: Request, plan_id: str, comment_id: str) -> HttpResponse:
        comments.delete(self.person, plan_id, int(comment_id))
        return json_response({"ok": True})


class RevisionsView(Endpoint):
    @documented(
        "edit_plan",
        "A reviewer's own revision of a plan that awaits approval.",
        tag="plans",
        takes=EditArguments,
        answer=PlanDetail,
    )
    def post(self, request: Request, plan_id: str) -> HttpResponse:
        plan = edits.revise(self.person, plan_id, EditArguments.read(self.body))
        return json_response(objects.plan_details([plan])[0])


class QuestionListView(Endpoint):
    @documented(
        "list_questions",
        "The questions that wait for an answer, with or without a plan.",
        tag="plans",
        answer=Page[objects.QuestionDetail],
        parameters=PageQuery.parameters(),
    )
    def get(self, request: Request) -> HttpResponse:
        waiting = Question.objects.visible_to(self.person.user).open().select_related("agent", "plan").order_by("-pk")
        query = PageQuery.of(request)
        return json_response(page(waiting, query, request.path, lambda found: [*map(objects.question_detail, found)]))


class AnswerView(Endpoint):
    @documented(
        "answer_question",
        "A reviewer's answer, which wakes the agent.",
        tag="plans",
        takes=CommentText,
        answer=objects.QuestionDetail,
    )
    def post(self, request: Request, question_id: str) -> HttpResponse:
        question = questions.answer(self.person, int(question_id), CommentText.read(self.body))
        return json_response(objects.question_detail(question))


class DismissView(Endpoint):
    @documented(
        "dismiss_question",
        "Closes a question that needs no answer. An agent that asked with `plan_ask` is told so.",
        tag="plans",
        answer=objects.QuestionDetail,
    )
    def post(self, request: Request, question_id: str) -> HttpResponse:
        return json_response(objects.question_detail(questions.dismiss(self.person, int(question_id))))


class ModificationDecisionView(Endpoint):
    @documented(
        "decide_modification",
        "A reviewer's decision on a pending modification.",
        tag="plans",
        takes=ModificationDecisionArguments,
        answer=DeviationObject,
    )
    def post(self, request: Request, deviation_id: str) -> HttpResponse:
        decided = modifications.decide(self.person, int(deviation_id), ModificationDecisionArguments.read(self.body))
        return json_response(objects.deviation_object(decided))


class AgentListView(Endpoint):
    @documented(
        "list_agents",
        "Agents and their todos.",
        tag="agents",
        answer=Page[AgentObject],
        parameters=PageQuery.parameters(),
    )
    def get(self, request: Request) -> HttpResponse:
        agents = Agent.objects.visible_to(self.person.user).select_related("project").order_by("-pk")
        return json_response(page(agents, PageQuery.of(request), request.path, _with_todos))


class EventListView(Endpoint):
    @documented(
        "list_events",
        "The audit log.",
        tag="record",
        answer=Page[EventObject],
        parameters=EventQuery.parameters(),
    )
    def get(self, request: Request) -> HttpResponse:
        events = Event.objects.visible_to(self.person.user).select_related("agent", "plan").order_by("-pk")
        query = EventQuery.of(request)
        # Each is looked up first: given a join, PostgreSQL walks all the events and not the index.
        if query.plan:
            events = events.filter(plan__in=list(Plan.objects.filter(key=query.plan)))
        if query.agent:
            # Within one chain this is the same order, and it has an index.
            events = events.filter(agent__in=list(Agent.objects.filter(name=query.agent))).order_by("-sequence")
        return json_response(page(events, query, request.path, lambda events: [*map(objects.event_object, events)]))


def _with_todos(agents: Sequence[Agent]) -> list[AgentObject]:
    lists = owners.whole_lists(store.load_many(agents))
    return [objects.agent_object(agent, lists[agent.pk]) for agent in agents]
