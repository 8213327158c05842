"""Which patterns a project's own list accepts, and which it offers. The commands are data: nothing runs them."""

import pytest

from workplans.shell import patterns, why_not_read_only
from workplans.shell.values import Unproven


def accepted(texts):
    def is_accepted(text):
        try:
            return bool(patterns.read(text))
        except Unproven:
            return False

    return list(filter(is_accepted, texts))


@pytest.mark.parametrize(
    "texts",
    [
        ["uv run --with a *", "conda run -n a *", "mise exec node@20 -- *", "nix develop -c *", "deno task *"],
        ["pnpm exec bash *", "pnpm exec bash", "pipenv run python *", "conda run -n a python *", "yarn node *"],
        ["py -c *", "npx tsx *", "Rscript *", "python -m timeit *", "npx.cmd *", "Invoke-Expression *"],
        ["python manage.py shell", "python manage.py *", "bin/rails *", "rails runner *", "git submodule foreach *"],
        ["gh pr *", "aws s3 *", "gcloud run services *", "docker compose -f a.yml *", "docker container *"],
        ["git branch *", "git config *", "curl -s *", "tar *", "gh api repos/a/b *", "Remove-Item *"],
    ],
    ids=["launchers", "launched shells", "interpreters", "prompts", "groups", "writing forms"],
)
def test_a_pattern_opens_no_more_than_it_names(texts):
    assert accepted(texts) == []


def test_ordinary_patterns_are_accepted():
    texts = [
        *("ldd *", "npm run lint *", "pnpm exec tsc *", "conda run -n a flask routes *", "bundle exec rails routes *"),
        *("python manage.py check *", "php artisan route:list *", "python -m flask routes *", "make help", "uv tree"),
        *("gcloud run domain-mappings list *", "redis-cli hscan *", "Get-WinEvent *", "node scripts/routes.js *"),
    ]
    assert accepted(texts) == texts


@pytest.mark.parametrize(
    ("line", "pattern"),
    [
        ("gcloud compute instances get-iam-policy web", "gcloud compute instances get-iam-policy *"),
        ("cargo metadata --format-version 1", "cargo metadata --format-version 1"),
        ("kubectl apply --dry-run=client -f a.yml", "kubectl apply --dry-run=client -f a.yml"),
        ("helm upgrade web . --dry-run", "helm upgrade web . --dry-run"),
        ("python manage.py shell -c 'print(1)'", ""),
        ("python manage.py migrate", ""),
        ("aws s3 cp s3://a/b .", ""),
        ("time -o t.txt ls", ""),
        pytest.param("make -s a " * 1200, "", id="too long"),
    ],
)
def test_what_is_offered(line, pattern):
    refused = why_not_read_only(line)
    assert not refused.writes
    assert (patterns.offered_for(refused.words) if refused.words else "") == pattern


def test_a_dry_run_that_is_turned_off_again_is_known_to_write():
    allowed = [patterns.read("kubectl apply --dry-run=client *")]
    assert why_not_read_only("kubectl apply --dry-run=client -f a", allowed=allowed) is None
    assert why_not_read_only("kubectl apply --dry-run=client --dry-run=none -f a", allowed=allowed).writes
