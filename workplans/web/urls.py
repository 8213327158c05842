from django.contrib.auth.views import LogoutView
from django.urls import path, re_path
from django.views.generic import TemplateView

from workplans.web import account, agents, history, inbox, live, questions, sign_in
from workplans.web.changes import views as changes
from workplans.web.edit import views as editor
from workplans.web.plan import views

urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("inbox/plans/", inbox.plans, name="inbox-plans"),
    path("inbox/todos/", inbox.todos, name="inbox-todos"),
    path("inbox/count/", inbox.count, name="inbox-count"),
    re_path(r"^inbox/notification/(?P<plan_id>[0-9]{1,18})/$", inbox.notification, name="notification"),
    path("inbox/notification/questions/", inbox.question_notifications, name="question-notifications"),
    # At the root, because a service worker's scope is the folder that it is served from.
    path("service-worker.js", TemplateView.as_view(template_name="service-worker.js", content_type="text/javascript")),
    re_path(r"^questions/(?P<question_id>[0-9]{1,18})/answer/$", questions.answer, name="question-answer"),
    re_path(r"^questions/(?P<question_id>[0-9]{1,18})/dismiss/$", questions.dismiss, name="question-dismiss"),
    path("plans/<slug:key>/", views.plan, name="plan"),
    path("plans/<slug:key>/decision/", views.decide, name="plan-decision"),
    path("plans/<slug:key>/comments/", views.comment, name="plan-comments"),
    re_path(r"^plans/(?P<key>[-\w]+)/comment-(?P<comment_id>[0-9]{1,18})/$", views.amend_comment, name="plan-comment"),
    path("plans/<slug:key>/edit/", editor.edit, name="plan-edit"),
    path("plans/<slug:key>/seen/", views.see, name="plan-seen"),
    path("plans/<slug:key>/hand-over/", views.hand_over, name="plan-hand-over"),
    path("plans/<slug:key>/allow/", views.allow, name="plan-allow"),
    path("plans/<slug:key>/todos/", agents.todos_of_plan, name="plan-todos"),
    path("plans/<slug:key>/report.md", views.download_report, name="plan-report"),
    path("plans/<slug:key>/changes/", changes.changes, name="plan-changes"),
    path("plans/<slug:key>/changes/lines/", changes.lines, name="changes-lines"),
    path("plans/<slug:key>/changes/comments/", changes.comment, name="changes-comments"),
    path("plans/<slug:key>/changes/decision/", changes.decide, name="changes-decision"),
    path("agents/", agents.index, name="agents"),
    path("add-agent/", agents.add, name="add-agent"),
    path("agents/<slug:name>/", agents.detail, name="agent"),
    path("agents/<slug:name>/todos/", agents.add_todo, name="agent-todos"),
    path("agents/<slug:name>/allow/", agents.allow, name="agent-allow"),
    path("history/", history.history, name="history"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="password"),
    path("account/tokens/", account.create_token, name="tokens"),
    re_path(r"^account/revoke-(?P<token_id>[0-9]{1,18})/$", account.revoke_token, name="revoke-token"),
    path("login/", sign_in.SignInView.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/<str:code>/", sign_in.set_up, name="setup"),
    path("live/", live.stream, name="live"),
]
