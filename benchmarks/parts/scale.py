"""The same requests on a history of 100 plans, and on one of 100,000 plans and 1,000,000 events."""

from benchmarks import probes
from benchmarks.report import ms
from benchmarks.run import Run
from benchmarks.server import Server, queries
from benchmarks.timing import Probe, medians
from benchmarks.wire import Http

Key = tuple[str, str]  # the target that a request counts towards, if any, and its name

_NEWEST = "ticket099"
_BY_AGENT_AND_WORD = "History search by agent and word"
_MOST_RATIO = {_BY_AGENT_AND_WORD: 1.5}
_WHO_ALLOWED = "/admin/workplans/planfile/allowed/?q="


def measure(run: Run) -> None:
    with run.server(plans=100) as small, run.server(plans=run.size(100_000, 3000)) as large:
        requests = {size: _requests(server) for size, server in enumerate((small, large))}
        both = {(key, size): probe for size in requests for key, (_, probe) in requests[size].items()}
        times = medians(both, run.size(30, 6), burst=3, warm_up=8, seconds=2)
        # The lesser of two, because once a minute a call also notes that the agent was heard from.
        counts = {(key, size): min(queries(*requests[size][key]) for _ in range(2)) for key, size in both}
        memory = [f"{server.megabytes():.0f} MB" for server in (small, large)]
    sizes = ["{plans:,} plans, {events:,} events".format_map(server.accounts) for server in (small, large)]
    ratios = {key: times[key, 1] / times[key, 0] for key in requests[0]}
    for target in dict.fromkeys(target for target, _ in ratios if target):
        alike = [key for key in ratios if key[0] == target]
        worst = max(alike, key=ratios.__getitem__)
        work = f"{target} at {large.accounts['plans']:,} plans" + (f" (worst of {len(alike)})" if alike[1:] else "")
        run.report.ratio(work, times[worst, 1], "at 100 plans", times[worst, 0], _MOST_RATIO.get(target, 2))
    at_small, at_large = ([counts[key, size] for key in ratios if key[0]] for size in (0, 1))
    run.report.condition(
        "Queries of those requests",
        str(sum(at_large)),
        f"at 100 plans: {sum(at_small)}",
        "the same",
        at_small == at_large,
    )
    rows = [
        [key[1], ms(times[key, 0]), ms(times[key, 1]), f"{ratio:.2f}x", f"{counts[key, 0]} → {counts[key, 1]}"]
        for key, ratio in ratios.items()
    ]
    run.report.table("A long history", ["Request", *sizes, "Ratio", "Queries"], [*rows, ["Memory", *memory, "", ""]])


def _requests(server: Server) -> dict[Key, tuple[Http, Probe]]:
    person, admin, api, agent = server.signed_in(), server.signed_in("admin"), server.reviewer(), server.agent(-1)
    [waiting] = api.api(f"plans?q={_NEWEST}")["results"]
    ended = api.api("plans?q=ticket001&limit=1")["results"][0]
    pages = {
        ("Inbox", "Inbox"): (person, "/", _NEWEST),
        ("Plan page", "Plan page, waiting"): (person, f"/plans/{waiting['id']}/", _NEWEST),
        ("Plan page", "Plan page, completed"): (person, f"/plans/{ended['id']}/", "ticket001"),
        ("History search", "History"): (person, "/history/", _NEWEST),
        ("History search", "History, words in every plan"): (person, "/history/?q=before+saved", _NEWEST),
        ("History search", "History, a word in one plan"): (person, f"/history/?q={_NEWEST}", waiting["id"]),
        ("History search", "History, a word in none"): (person, "/history/?q=xylophone", "xylophone"),
        ("History search", "History, by file"): (person, f"/history/?file={waiting['files'][0]}", _NEWEST),
        ("History search", "History, by status"): (person, "/history/?status=awaiting_approval", _NEWEST),
        ("History search", "History, by person"): (person, "/history/?person=reviewer", "ticket098"),
        ("History search", "History, by a person who decided none"): (person, "/history/?person=admin", "admin"),
        (_BY_AGENT_AND_WORD, "History, by agent and word"): (person, "/history/?agent=author-9&q=saved", _NEWEST),
        (_BY_AGENT_AND_WORD, "History, by a word and an agent with no plans"): (
            person,
            "/history/?agent=agent-0&q=saved",
            "No plan matches",
        ),
        ("History search", "History, before a date"): (person, "/history/?until=2020-01-01", "2020-01-01"),
        ("History search", "History, two letters in no plan"): (person, "/history/?q=zq", "zq"),
        ("Admin lists", "Admin, plans by status"): (admin, "/admin/workplans/plan/?status__exact=completed", "ticket0"),
        ("Admin lists", "Admin, events searched"): (
            admin,
            f"/admin/workplans/event/?q={waiting['id']}",
            "plan.submitted",
        ),
        ("Admin lists", "Admin, plans"): (admin, "/admin/workplans/plan/", waiting["id"]),
        ("Admin lists", "Admin, plans searched"): (admin, f"/admin/workplans/plan/?q={_NEWEST}", waiting["id"]),
        ("Admin lists", "Admin, events"): (admin, "/admin/workplans/event/", "plan.submitted"),
        ("Admin lists", "Admin, steps"): (admin, "/admin/workplans/planstep/", "(part 5)"),
        ("Admin lists", "Admin, files"): (admin, "/admin/workplans/planfile/", waiting["files"][0]),
        ("File audit", "Who allowed a file"): (admin, _WHO_ALLOWED + waiting["files"][0], waiting["id"]),
        ("File audit", "Who allowed a file, by absolute path"): (
            admin,
            f"{_WHO_ALLOWED}/srv/app/{waiting['files'][0]}",
            waiting["id"],
        ),
        ("File audit", "Who allowed a file of many plans"): (admin, f"{_WHO_ALLOWED}src/", waiting["id"]),
        ("", "Agents page"): (person, "/agents/", "author-9"),
        ("", "One agent's page"): (person, "/agents/author-9/", _NEWEST),
        ("", "API, plans"): (api, "/api/v1/plans", _NEWEST),
        ("", "API, one agent's events"): (api, "/api/v1/events?agent=author-9", _NEWEST),
    }
    return {
        **{key: (http, probes.page(http, path, showing)) for key, (http, path, showing) in pages.items()},
        ("Gate", "Gate"): (agent, probes.gate(agent)),
    }
