"""What a person does in a browser."""

from playwright.sync_api import expect

from tests.support.callers import PASSWORD

OTHER_HOST = "tidepool.test"  # this machine under a name that browsers don't count as secure

_SELECT = """(root, [words, occurrence]) => {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode, at = node.data.indexOf(words);
    if (at >= 0 && occurrence-- === 0) return getSelection().setBaseAndExtent(node, at, node, at + words.length);
  }
  throw new Error(`no ${words}`);
}"""


def signed_in(context, server, name):
    cookies = (pair.split("=", 1) for pair in server.sign_in(name).split("; "))
    context.add_cookies([{"name": key, "value": value, "url": server.url} for key, value in cookies])
    return context


def sign_in(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def visit(page, path):
    """Returns once the page is live."""
    page.goto(path)
    expect(page.locator("body")).to_have_attribute("data-connection", "live")


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def select(locator, words, occurrence=0):
    locator.evaluate(_SELECT, [words, occurrence])


def expect_status(page, status):
    expect(page.locator(f"#plan.plan-{status}")).to_be_visible()
