"""Firefox and WebKit as the system installs them. Playwright drives only its own builds, so these use WebDriver."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from selenium import webdriver
from selenium.common import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from tests.support.needs import need

_WAIT_SECONDS = 30
_WATCH = """
const note = fault => sessionStorage.faults = `${sessionStorage.faults ?? ""}${fault}\\n`;
addEventListener("error", event => note(event.message));
addEventListener("unhandledrejection", event => note(String(event.reason)));
addEventListener("securitypolicyviolation", event => note(`${event.violatedDirective} ${event.blockedURI}`));
"""


@contextmanager
def firefox(home):
    options = webdriver.FirefoxOptions()
    options.binary_location = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    options.add_argument("-headless")
    program = need(shutil.which(os.environ.get("TIDEPOOL_GECKODRIVER", "geckodriver")), "geckodriver")
    with webdriver.Firefox(options, webdriver.FirefoxService(program, env=_environment(home))) as driver:
        yield driver


@contextmanager
def webkit(home):
    program = need(shutil.which("WebKitWebDriver"), "WebKitWebDriver")
    with _screen() as display:
        service = webdriver.WebKitGTKService(program, env=_environment(home) | {"DISPLAY": display})
        with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
            yield driver


def _environment(home):
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}


@contextmanager
def _screen():
    """WebKitGTK has no headless mode."""
    command = [need(shutil.which("Xvfb"), "Xvfb"), "-displayfd", "1", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as screen:
        try:
            yield f":{screen.stdout.readline().strip()}"
        finally:
            screen.terminate()


class Tab:
    """What a person does. Each action waits until it can be done."""

    def __init__(self, driver):
        self.driver = driver
        driver.set_window_size(1280, 900)

    def until(self, condition, what):
        waiting = WebDriverWait(self.driver, _WAIT_SECONDS, 0.05, ignored_exceptions=[WebDriverException])
        return waiting.until(lambda _: condition(), what)

    def visit(self, url):
        self.driver.get(url)
        self.is_live()

    def is_live(self):
        self.see("body[data-connection=live]")
        self.driver.execute_script(_WATCH)

    def faults(self):
        """Script errors, and whatever the security policy blocked, on any page since it became live."""
        return self.driver.execute_script("return sessionStorage.faults ?? ''").splitlines()

    def see(self, selector, text=""):
        return self.until(lambda: self._shown(selector, text), f"{selector} with {text!r}")

    def click(self, selector, text=""):
        def clicked():
            # A button that has just moved takes no click for a moment.
            if element := self._shown(f"{selector}:not([aria-disabled=true])", text):
                self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
                element.click()
            return element

        self.until(clicked, f"a click on {selector} with {text!r}")

    def type(self, text):
        self.driver.switch_to.active_element.send_keys(text)

    def _shown(self, selector, text):
        found = self.driver.find_elements(By.CSS_SELECTOR, selector)
        return next((one for one in found if one.is_displayed() and text in one.get_property("textContent")), None)
