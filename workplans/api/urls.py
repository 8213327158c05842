from csp.constants import SELF, UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import URLPattern, path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from workplans.api import agent_views, change_views, people_views, tools
from workplans.api.views import Endpoint, NoSuchEndpoint


def endpoint(pattern: str, view: type[Endpoint]) -> URLPattern:
    return re_path(rf"^v1/{pattern}/?$", view.as_view())


PLAN = r"plans/(?P<plan_id>[^/]+)"

urlpatterns = [
    endpoint("gate", agent_views.GateView),
    endpoint("hook", agent_views.HookView),
    *(endpoint(f"tools/{tool.name}", agent_views.view_of(tool)) for tool in tools.TOOLS.values()),
    endpoint(r"tools/(?P<name>[^/]+)", agent_views.ToolView),
    endpoint("tools", agent_views.ToolListView),
    endpoint("plans", people_views.PlanListView),
    endpoint(PLAN, people_views.PlanView),
    endpoint(f"{PLAN}/decision", people_views.DecisionView),
    endpoint(f"{PLAN}/changes", change_views.ChangesView),
    endpoint(f"{PLAN}/report", change_views.ReportView),
    endpoint(f"{PLAN}/hand-over", people_views.HandOverView),
    endpoint(f"{PLAN}/comments", people_views.CommentView),
    endpoint(r"deviations/(?P<deviation_id>[0-9]{1,18})/decision", people_views.ModificationDecisionView),
    endpoint(rf"{PLAN}/comments/(?P<comment_id>[0-9]{{1,18}})", people_views.OneCommentView),
    endpoint(f"{PLAN}/revisions", people_views.RevisionsView),
    endpoint("questions", people_views.QuestionListView),
    endpoint(r"questions/(?P<question_id>[0-9]{1,18})/answer", people_views.AnswerView),
    endpoint(r"questions/(?P<question_id>[0-9]{1,18})/dismiss", people_views.DismissView),
    endpoint("check", change_views.CheckView),
    endpoint("delivered", agent_views.DeliveredView),
    endpoint("agents", people_views.AgentListView),
    endpoint("events", people_views.EventListView),
    re_path(r"^v1/", NoSuchEndpoint.as_view()),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    # Swagger UI sets inline styles. Its script is a separate request, so scripts stay as strict as elsewhere.
    path(
        "docs/",
        csp_update({"style-src": [SELF, UNSAFE_INLINE]})(SpectacularSwaggerSplitView.as_view()),
        name="api-docs",
    ),
]
