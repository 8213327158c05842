"""Every address, as each kind of caller. A new one fails here until it has a row."""

import json
import re
import runpy

import pytest
from django.contrib import admin
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve, reverse

from tests.sso.conftest import provider, variables  # noqa: F401
from tests.support.callers import PASSWORD, PLAN
from tests.support.cast import new_agent
from tests.support.states import everything_stored
from tests.support.visitors import Visitor
from tidepool import urls
from workplans.accounts import people
from workplans.api.tools import TOOLS
from workplans.events.actors import SystemActor
from workplans.models import Plan
from workplans.sso import invitations

PRIVATE = "kelp-forest"  # in the goal, the todo and the agent's name: only the project may see it
ROLES = ("nobody", "foreign agent", "agent", "outsider", "viewer", "reviewer")

# The status for each of ROLES. An agent's token opens no page.
OPEN = (200, 200, 200, 200, 200, 200)
PAGE = (302, 302, 302, 200, 200, 200)
PROJECT_PAGE = (302, 302, 302, 404, 200, 200)
REVIEWER_FORM = (302, 302, 302, 404, 403, 302)
ADMIN_PAGE = (302, 302, 302, 403, 403, 403)
SIGNED_IN_API = (401, 200, 200, 200, 200, 200)
AGENT_API = (401, 200, 200, 403, 403, 403)
PERSON_API = (401, 403, 403, 200, 200, 200)
REVIEWER_API = (401, 403, 403, 404, 403, 200)

WRITE = {"tool": "write_file", "input": {"path": "a.py"}}
COMMENT = {f"comment_{name}": "" for name in ("step_id", "quote", "occurrence", "revision")} | {"comment_text": "Hm."}
NEW_PASSWORD = {"old_password": PASSWORD, "new_password1": "another one!", "new_password2": "another one!"}
RUNNING = {"plan_id": "{running}", "session": "other"}
TOOL_CALLS = {
    "plan_enter": ({"goal": "Another", "session": "new"}, 200, 200),
    "plan_exit": ({"plan": PLAN, "plan_id": "{plan}"}, 404, 200),
    "plan_status": ({"plan_id": "{plan}"}, 404, 200),
    "plan_approve": ({"plan_id": "{plan}"}, 404, 403),
    "plan_reject": ({"plan_id": "{plan}"}, 404, 403),
    "plan_step_complete": ({**RUNNING, "step_id": 1, "verification_result": "ok"}, 404, 200),
    "plan_modify": ({**RUNNING, "step_id": 1, "reason": "R", "new_description": "D"}, 404, 200),
    "plan_complete": ({**RUNNING, "summary": "Done."}, 404, 200),
    "plan_ask": ({"question": "Which?", "plan_id": "{plan}"}, 404, 200),
    "plan_reply": ({"comment_id": 0, "text": "Yes.", "plan_id": "{plan}"}, 404, 400),
    "todo_read": ({}, 200, 200),
    "todo_write": ({"todos": []}, 200, 200),
}

# The path, what is posted (None for a GET), and the statuses.
ROWS = [
    ("/healthz", None, OPEN),
    ("/login/", None, OPEN),
    ("/login/", {"username": "mallory", "password": "a guess"}, OPEN),
    ("PUT /login/", {}, OPEN),
    ("/logout/", {}, (302,) * 6),
    ("/setup/0123/", None, (404,) * 6),
    ("/setup/0123/", {"username": "mallory", "password": PASSWORD}, (404,) * 6),
    ("/live/", None, (401, 401, 401, 204, 204, 204)),
    *((path, None, PAGE) for path in ("/", "/inbox/plans/", "/inbox/todos/", "/inbox/count/", "/agents/", "/account/")),
    *((f"/history/{query}", None, PAGE) for query in ("", "?q=bucket", "?file=limits.py", "?person=ana")),
    ("/inbox/notification/{plan_pk}/", None, (302, 302, 302, 204, 204, 200)),
    ("/inbox/notification/questions/", None, PAGE),
    ("/service-worker.js", None, OPEN),
    ("/questions/{question}/answer/", {"answer": "That one."}, REVIEWER_FORM),
    ("/questions/{question}/dismiss/", {}, REVIEWER_FORM),
    ("/api/v1/questions/{question}/dismiss", {}, REVIEWER_API),
    ("/plans/{plan}/", None, PROJECT_PAGE),
    ("/plans/{running}/report.md", None, PROJECT_PAGE),
    ("/plans/{plan}/decision/", {"decision": "approve", "revision": 1}, REVIEWER_FORM),
    ("/plans/{running}/decision/", {"decision": "approve:{deviation}"}, REVIEWER_FORM),
    ("/plans/{outsiders}/decision/", {"decision": "approve:{deviation}"}, (302, 302, 302, 404, 404, 404)),
    ("/plans/{plan}/comments/", COMMENT, REVIEWER_FORM),
    ("/plans/{plan}/comment-{comment}/", {"comment_text": "Or not."}, REVIEWER_FORM),
    ("/plans/{plan}/comment-{comment}/", {"action": "delete"}, REVIEWER_FORM),
    ("/plans/{plan}/edit/", None, (302, 302, 302, 404, 403, 200)),
    ("/plans/{plan}/edit/", {"save": "", "strike": 3}, REVIEWER_FORM),
    ("/plans/{plan}/seen/", {"see": 1}, (302, 302, 302, 404, 302, 302)),
    ("/plans/{running}/changes/", None, PROJECT_PAGE),
    ("/plans/{running}/changes/lines/", None, PROJECT_PAGE),
    ("/plans/{running}/changes/comments/", {}, (302, 302, 302, 404, 403, 400)),
    ("/plans/{running}/changes/decision/", {"decision": "accept", "digest": "0"}, (302, 302, 302, 404, 403, 409)),
    ("/plans/{plan}/hand-over/", {"agent": "{agent}"}, REVIEWER_FORM),
    ("/api/v1/plans/{plan}/hand-over", {"agent": "{agent}"}, REVIEWER_API),
    ("/plans/{plan}/allow/", {"pattern": "lookup"}, (302, 302, 302, 404, 403, 403)),
    ("/agents/{agent}/", None, PROJECT_PAGE),
    ("/plans/{plan}/todos/", None, PROJECT_PAGE),
    ("/agents/{agent}/todos/", {"content": "More"}, REVIEWER_FORM),
    ("/agents/{agent}/allow/", {"pattern": "lookup"}, (302, 302, 302, 404, 403, 403)),
    ("/add-agent/", None, ADMIN_PAGE),
    ("/add-agent/", {"name": "new"}, ADMIN_PAGE),
    ("/account/password/", NEW_PASSWORD, (302,) * 6),
    ("/account/tokens/", {"label": "Mine"}, PAGE),
    ("/account/revoke-{reviewers_token}/", {}, (302, 302, 302, 404, 404, 302)),
    ("/api/schema/", None, OPEN),
    ("/api/docs/", None, OPEN),
    ("/api/v1/tools", None, SIGNED_IN_API),
    ("/api/v1/tools/no_such_tool", {}, (401, 404, 404, 403, 403, 403)),
    *((f"/api/v1/tools/{name}", body, (401, *agents, 403, 403, 403)) for name, (body, *agents) in TOOL_CALLS.items()),
    ("/api/v1/gate", WRITE, AGENT_API),
    ("/api/v1/hook", {}, (401, 400, 400, 403, 403, 403)),
    ("/api/v1/plans", None, SIGNED_IN_API),
    ("/api/v1/plans?q=bucket", None, SIGNED_IN_API),
    ("/api/v1/plans/{plan}", None, (401, 404, 200, 404, 200, 200)),
    ("/api/v1/plans/{plan}/decision", {"decision": "approve", "revision": 1}, REVIEWER_API),
    ("/api/v1/plans/{running}/changes", None, (401, 404, 200, 404, 200, 200)),
    ("/api/v1/plans/{running}/changes", {"diff": ""}, (401, 404, 200, 403, 403, 403)),
    ("/api/v1/plans/{running}/report", None, (401, 404, 200, 404, 200, 200)),
    ("/api/v1/plans/{plan}/comments", {"text": "Hm."}, REVIEWER_API),
    ("/api/v1/deviations/{deviation}/decision", {"decision": "approve"}, REVIEWER_API),
    ("/api/v1/plans/{plan}/revisions", {"revision": 1, "markdown": "1. Less"}, REVIEWER_API),
    ("PATCH /api/v1/plans/{plan}/comments/{comment}", {"text": "Hm."}, REVIEWER_API),
    ("DELETE /api/v1/plans/{plan}/comments/{comment}", {}, REVIEWER_API),
    ("/api/v1/questions", None, PERSON_API),
    ("/api/v1/questions/{question}/answer", {"text": "That one."}, REVIEWER_API),
    ("/api/v1/check", {"paths": ["api/limits.py"]}, SIGNED_IN_API),
    ("/api/v1/check", {"paths": ["api/limits.py"], "project": "default"}, (401, 404, 200, 404, 200, 200)),
    ("/api/v1/delivered", {"receipt": []}, AGENT_API),
    ("/api/v1/agents", None, PERSON_API),
    ("/api/v1/events", None, PERSON_API),
    ("/api/v1/no-such-thing", None, (404,) * 6),
]
# These exist only with single sign-on. An invitation's link is open to whoever has it.
SSO_ROWS = [
    ("/sso/start/", None, (302,) * 6),
    ("/sso/callback/?code=made-up&state=made-up", None, (400,) * 6),
    ("/sso/link/", {"password": PASSWORD}, PAGE),
    ("/sso/link/", {"password": "a guess"}, (302, 302, 302, 400, 400, 400)),
    ("/sso/setup/0123/", {}, (404,) * 6),
    *(("/sso/invitation/{invited}/{invitation}/", body, OPEN) for body in (None, {})),
    *(("/sso/invitation/{reviewer}/{invitation}/", body, (404,) * 6) for body in (None, {})),
]


@pytest.fixture
def world(reviewer, viewer, outsider):
    agent, foreign = new_agent(PRIVATE), new_agent("foreign", project="elsewhere")
    running = agent.submit(goal=f"{PRIVATE} running", session="other")
    reviewer.decide(running, "approve").ok()
    modified = agent.call("plan_modify", step_id=3, reason=PRIVATE, new_description=PRIVATE, session="other").ok()
    agent.call("todo_write", todos=[{"content": PRIVATE, "status": "pending"}]).ok()
    plan = agent.submit(goal=PRIVATE)
    names = {
        "agent": agent.name,
        "plan": plan,
        "plan_pk": Plan.objects.get(key=plan).pk,
        "running": running,
        "question": agent.call("plan_ask", question=PRIVATE, session="asking")["questions"][0]["id"],
        "comment": reviewer.post(f"plans/{plan}/comments", {"text": PRIVATE})["id"],
        "outsiders": foreign.submit(),
        "deviation": modified["plan"]["modifications"][0]["id"],
        "reviewer": reviewer.user.pk,
        "reviewers_token": reviewer.user.tokens.get().pk,
    }
    return names, dict(zip(ROLES, (None, foreign, agent, outsider, viewer, reviewer), strict=True))


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = URLResolver._join_route(prefix, str(pattern.pattern))
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def filled(text, names):
    return re.sub(r"\{(\w+)\}", lambda found: str(names.get(found[1], 1)), text)


def client_of(caller, path):
    client = Client()
    if caller and (path.startswith("/api/v1/") or not hasattr(caller, "user")):
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {caller.token}"
    elif caller:
        client.force_login(caller.user)
    return client


def visit(caller, path, body):
    """The response, and whether anything stored changed. The change is undone."""
    method, _, path = path.rpartition(" ")
    client, is_api = client_of(caller, path), path.startswith("/api/v1/")
    with transaction.atomic():
        before = everything_stored()
        if body is None:
            response = client.get(path)
        else:
            send = getattr(client, method.lower() or "post")
            response = send(path, body, "application/json") if is_api else send(path, body)
        changed = everything_stored() != before
        transaction.set_rollback(True)
    return response, changed


def route_of(path):
    return resolve(filled(path.split()[-1], {}).partition("?")[0]).route


@pytest.mark.usefixtures("provider")
def test_every_address_has_a_row():
    with_sso = runpy.run_path(urls.__file__)["urlpatterns"]
    walked = {route_of(path) for path, _, _ in ROWS + SSO_ROWS}
    assert {route for route in routes(with_sso) if not route.startswith("admin/")} == walked
    assert TOOL_CALLS.keys() == TOOLS.keys()


@pytest.mark.usefixtures("provider")
def test_every_method_has_a_row(world):
    """Any other is refused, even to the callers whom that address is for."""
    names, callers = world
    untried = {}
    for path, body, statuses in ROWS + SSO_ROWS:
        method, _, path = path.rpartition(" ")
        caller = callers["agent" if statuses[2] == 200 else "reviewer"]
        _, _, methods = untried.setdefault(route_of(path), (path, caller, {"GET", "POST", "PUT", "PATCH", "DELETE"}))
        methods.discard(method or ("GET" if body is None else "POST"))
    answered = []
    for path, caller, methods in untried.values():
        client = client_of(caller, path)
        statuses = {method: client.generic(method, filled(path, names)).status_code for method in sorted(methods)}
        answered += [(method, path, status) for method, status in statuses.items() if status not in (404, 405)]
    assert answered == []


@pytest.mark.parametrize(("path", "body", "statuses"), ROWS, ids=[row[0] for row in ROWS])
def test_each_caller_gets_only_what_is_theirs(path, body, statuses, world):
    check_row(path, body, statuses, *world)


@pytest.mark.parametrize(("path", "body", "statuses"), SSO_ROWS, ids=[row[0] for row in SSO_ROWS])
def test_so_it_is_with_single_sign_on(path, body, statuses, world, provider):  # noqa: F811
    names, callers = world
    invited = people.add_person(SystemActor("cli"), "invited", None)
    link = invitations.invite(SystemActor("cli"), invited)
    names |= {"invited": invited.pk, "invitation": link.split("/")[-2]}
    check_row(path, body, statuses, names, callers, provider.issuer)


def check_row(path, body, statuses, names, callers, issuer="/login/"):
    path, body = filled(path, names), json.loads(filled(json.dumps(body), names))
    seen = {role: visit(caller, path, body) for role, caller in callers.items()}
    assert {role: response.status_code for role, (response, _) in seen.items()} == dict(
        zip(ROLES, statuses, strict=True)
    )
    for role, (response, changed) in seen.items():
        turned_away = response.status_code >= 400 or response.get("Location", "").startswith("/login/?")
        # An agent's attempt to decide its own plan is refused, and on the record.
        assert not (turned_away and changed) or (role == "agent" and response.status_code == 403), role
        if role in ("nobody", "foreign agent", "outsider") and PRIVATE not in path:
            assert PRIVATE not in response.text, role
        if role in ("nobody", "foreign agent", "agent") and response.status_code == 302:
            assert response["Location"].startswith(("/login/", issuer)), role


def test_only_an_admin_gets_into_any_address_of_admin(world):
    _, callers = world
    callers["viewer"].user.is_staff = True
    callers["viewer"].user.save()
    paths = {
        "/" + re.sub(r"\(\?P<app_label>.*\)", "workplans", route).replace("(?P<url>.*)", "x").rstrip("$")
        for route in routes(get_resolver().url_patterns)
        if route.startswith("admin/")
    }
    paths = {re.sub(r"<[^>]+>", "1", path) for path in paths} - {reverse("admin:login")}
    assert len(paths) > 5 * len(admin.site._registry)
    before = everything_stored()
    for role, caller in callers.items():
        client = Client(headers={"Authorization": f"Bearer {caller.token}"} if caller else {})
        if hasattr(caller, "user"):
            client.force_login(caller.user)
        for path in paths:
            for response in (client.get(path), client.post(path)):
                assert response.status_code == 302, (role, path)
                assert response.url.startswith("/admin/login/") or path == reverse("admin:logout"), (role, path)
    assert everything_stored() == before


def test_mcp_is_for_agents_only(server, live_agent, live_reviewer):
    """The router serves it, so it is the one address that Django doesn't know."""
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "todo_read"}})
    statuses = [
        Visitor(server.url).open("POST", path, call, {"Authorization": f"Bearer {token}"}).status
        for path in ("/mcp", "/mcp/")
        for token in ("", live_reviewer.token, live_agent.token)
    ]
    assert statuses == [401, 403, 200] * 2
