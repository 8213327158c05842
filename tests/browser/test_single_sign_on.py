"""Single sign-on against a real provider, which demands PKCE and gives groups only at its userinfo endpoint."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.tabs import press, sign_in
from tests.support.callers import PASSWORD
from tests.support.nginx import behind_nginx
from tests.support.provider import Provider
from tests.support.server import Server


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    return Provider(tmp_path_factory.mktemp("provider"))


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    groups = "devs=reviewer:web"
    with Server(
        tmp_path_factory.mktemp("sso"), workers=1, TIDEPOOL_OIDC_GROUPS=groups, **provider.variables
    ) as running:
        running.person("root", admin=True)
        provider.start(running.url)
        yield running
        provider.stop()


@pytest.fixture
def page(new_context, server):
    return new_context(base_url=server.url).new_page()


def leave(page, path="/"):
    page.goto(path)
    page.get_by_role("link", name="Continue with localhost").click()


def allow(page, subject):
    page.get_by_label("Account", exact=True).fill(subject)
    press(page, "Allow")


def expect_heading(page, text):
    expect(page.get_by_role("heading", level=1)).to_have_text(text)


def test_a_newcomer_gains_a_role_with_a_group_and_loses_it_again(page, provider, server):
    provider.account("nia")
    leave(page, "/history/")
    allow(page, "nia")
    expect_heading(page, "You have no role yet")

    provider.account("nia", groups=["devs"])
    page.get_by_role("link", name="Check again").click()
    expect_heading(page, "Inbox")
    page.goto("/account/")
    expect(page.get_by_text("Reviewer in web")).to_be_visible()
    expect(page.locator("[type=password]")).to_have_count(0)

    provider.account("nia")
    leave(page, "/login/")
    expect_heading(page, "You have no role yet")

    assert server.run("user", "disable", "nia").returncode == 0
    leave(page)
    expect(page.get_by_role("alert")).to_contain_text("nia is disabled")


def test_a_refusal_then_two_tabs_back_and_a_replay(page, provider, new_context):
    provider.account("tom", groups=["devs"])
    leave(page, "/history/")
    press(page, "Deny")
    expect(page.get_by_role("alert")).to_contain_text("It says: “Not today”")
    page.get_by_role("link", name="Try again").click()
    page.get_by_role("link", name="Continue with localhost").click()
    expect(page).to_have_title("Provider")

    second = page.context.new_page()
    leave(second, "/agents/")
    expect(second).to_have_title("Provider")
    with page.expect_request(re.compile(r"/sso/callback/\?code=")) as callback:
        allow(page, "tom")
    expect_heading(page, "History")
    allow(second, "tom")
    expect_heading(second, "Agents")

    page.go_back()
    page.go_forward()
    expect_heading(page, "History")
    page.goto(callback.value.url)
    expect(page.get_by_text("You are still signed in as tom")).to_be_visible()
    stranger = new_context().new_page()
    stranger.goto(callback.value.url)
    expect(stranger.get_by_role("link", name="Sign in again")).to_be_visible()


def test_a_name_and_an_address_take_over_nothing_but_a_password_links(page, provider, server, new_context):
    server.person("ana")
    provider.account("impostor", preferred_username="Ana", email="ana@example.com", email_verified=False)
    other = new_context(base_url=server.url).new_page()
    leave(other, "/login/?next=https://elsewhere.example/")
    allow(other, "impostor")
    expect(other.get_by_text("Another account is named Ana, so you are Ana-2")).to_be_visible()
    expect_heading(other, "You have no role yet")

    provider.account("a.lima")
    page.goto("/account/")
    sign_in(page, "ana")
    page.get_by_label("Your Tidepool password").fill(PASSWORD)
    press(page, "Link account")
    allow(page, "a.lima")
    expect(page.get_by_text("Your account is linked")).to_be_visible()
    page.get_by_label("Menu for ana").click()
    press(page, "Sign out")
    expect_heading(page, "Sign in")
    leave(page, "/account/")
    expect_heading(page, "ana")
    assert server.run("audit", "verify").returncode == 0


def test_with_no_passwords_behind_a_proxy(tmp_path, new_context):
    provider = Provider(tmp_path)
    with behind_nginx(tmp_path, TIDEPOOL_PASSWORD_SIGN_IN="off", **provider.variables) as proxy:
        page, guest = (new_context(base_url=proxy.url, ignore_https_errors=True).new_page() for _ in range(2))
        provider.start(proxy.url)
        try:
            provider.account("olga")
            page.goto(re.search(r"https://\S+/setup/\S+", proxy.server.log.read_text())[0])
            press(page, f"Continue with {provider.host}")
            allow(page, "olga")
            expect_heading(page, "Inbox")

            proxy.server.person("ben")
            page.goto("/admin/auth/user/")
            page.get_by_label("Select ben").check()
            page.locator("[name=action]").select_option("invite")
            page.locator("button[name=index]").click()
            guest.goto(page.locator("code.token").inner_text())
            press(guest, "Continue as ben")
            allow(guest, "b.okoro")
            expect(guest.get_by_label("Menu for ben")).to_be_visible()

            page.goto("/admin/auth/user/")
            page.get_by_label("Select ben").check()
            page.locator("[name=action]").select_option("unlink")
            page.locator("button[name=index]").click()
            expect(page.get_by_text("Unlinked ben.")).to_be_visible()
        finally:
            provider.stop()
        guest.goto("/admin/")
        expect_heading(guest, "Sign in")
        expect(guest.locator("[type=password]")).to_have_count(0)
        leave(guest)
        expect(guest.get_by_role("alert")).to_contain_text(f"Tidepool can’t reach {provider.host}")
