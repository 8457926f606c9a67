"""Headless Chromium and Firefox, which must be on PATH with chromedriver and geckodriver."""

import os
import shutil
import time

import pytest

SCREENS = {"desktop": (1400, 850), "phone": (390, 844), "landscape": (844, 390)}
LAPTOPS = {"laptop": (1280, 720), "small laptop": (1024, 700), "low laptop": (1366, 650)}
SIZES = SCREENS | LAPTOPS | {"low phone": (390, 664)}
FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync ignore-certificate-errors"
)
PATIENCE = float(os.environ.get("BROWSER_PATIENCE", 60))  # seconds
FORGET = """
localStorage.clear();
const request = indexedDB.deleteDatabase("pyramid-envs games");
request.onsuccess = request.onerror = () => arguments[0]();
"""


def chromium(folder):
    from selenium import webdriver

    program, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and chromedriver, "install chromium and chromedriver"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    as_root = ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in [*FLAGS.split(), *as_root, f"user-data-dir={folder / 'profile'}"]:
        options.add_argument(f"--{flag}")
    browser = webdriver.Chrome(options, webdriver.ChromeService(chromedriver))
    saving = {"behavior": "allow", "downloadPath": str(folder)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
    return browser


def firefox(folder):
    from selenium import webdriver

    program = shutil.which("firefox-esr") or shutil.which("firefox")
    geckodriver = shutil.which("geckodriver")
    assert program and geckodriver, "install Firefox and geckodriver"
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = program, True
    options.add_argument("-headless")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
        "browser.download.alwaysOpenPanel": False,
        "ui.prefersReducedMotion": 1,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(geckodriver))


class Page:
    """What a person does with the page."""

    def __init__(self, driver, downloads):
        self.driver, self.script, self.downloads = driver, driver.execute_script, downloads
        self.is_chromium, self._errors, self._clock = driver.name == "chrome", [], None
        if self.is_chromium:
            self.allow_motion(False)
        else:
            driver.script.add_javascript_error_handler(self._errors.append)
        self.resize("desktop")

    def reset(self):
        """Forget what the page has stored, and give the errors of its scripts."""
        for tab in self.driver.window_handles[1:]:
            self.driver.switch_to.window(tab)
            self.driver.close()
        self.driver.switch_to.window(self.driver.window_handles[0])
        if self.driver.current_url.startswith("http"):
            self.run(FORGET)
        self.driver.get("about:blank")
        self._clock = None
        self.resize("desktop")
        if self.is_chromium:
            self.allow_motion(False)
            return [line for line in self.driver.get_log("browser") if line["source"] != "network"]
        return [self._errors.pop() for _ in list(self._errors)]

    def allow_motion(self, allowed):
        wish = {"name": "prefers-reduced-motion", "value": "no-preference" if allowed else "reduce"}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [wish]})

    def resize(self, screen):
        size = dict(zip(("width", "height"), SIZES.get(screen, screen), strict=True))
        if self.is_chromium:
            device = {"deviceScaleFactor": 1, "mobile": screen in ("phone", "landscape")}
            self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size | device)
            touch = {"enabled": device["mobile"]}
            self.driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", touch)
        else:
            window = self.driver.current_window_handle
            self.driver.browsing_context.set_viewport(context=window, viewport=size)

    def visit(self, address, showing="Move "):
        self.driver.get(address)
        self.wait_for("#counter", showing)

    def reload(self):
        self.driver.refresh()
        self.wait_for("#counter", "Move ")

    def new_tab(self):
        """At the same address. Gives the handles of the old tab and the new."""
        old, address = self.driver.current_window_handle, self.driver.current_url
        self.driver.switch_to.new_window("tab")
        self.resize("desktop")
        self.visit(address)
        return old, self.driver.current_window_handle

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def find_all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector):
        return self.script("return document.querySelector(arguments[0])?.innerText ?? ''", selector)

    def texts(self, selector):
        code = "return [...document.querySelectorAll(arguments[0])].map((one) => one.innerText)"
        return [" ".join(text.split()) for text in self.script(code, selector)]

    def click(self, selector):
        self.find(selector).click()

    def run(self, code, *arguments):
        """A script that may `await`, and that ends by calling its last argument."""
        return self.driver.execute_async_script(f"(async () => {{{code}}})()", *arguments)

    def tap(self, x, y, times=1):
        from selenium.webdriver.common.actions.action_builder import ActionBuilder

        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(round(x), round(y)).click()
        for _ in range(times - 1):
            actions.pointer_action.pause(0.25).click()
        actions.perform()

    def touch(self, x, y, after=5.0):
        """A fingertip, which the browser moves onto a target nearby.

        By the events' own clock it comes `after` seconds later than the last one.
        """
        if not self.is_chromium:
            pytest.skip("only Chromium can be given a finger's size and time")
        self._clock = (self._clock or time.time()) + after
        finger = {"x": x, "y": y, "radiusX": 14, "radiusY": 14}
        self.script("window.lifted = false; onpointerup = () => setTimeout(() => (lifted = true))")
        for kind, points, delay in [("touchStart", [finger], 0), ("touchEnd", [], 0.05)]:
            event = {"type": kind, "touchPoints": points, "timestamp": self._clock + delay}
            self.driver.execute_cdp_cmd("Input.dispatchTouchEvent", event)
        self.until(lambda: self.script("return window.lifted"))
        self.run("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def middle(self, selector):
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def box(self, selector):
        code = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
        return self.script(code, selector)

    def tap_on(self, selector, times=1):
        self.tap(*self.middle(selector), times)

    def tap_spot(self, name):
        self.tap_on(f'[data-spot="{name}"]')

    def can_see(self, selector):
        """Whether its corners are on the screen, with nothing over them."""
        return self.script(
            """const part = document.querySelector(arguments[0]);
            const { left, right, top, bottom, height } = part.getBoundingClientRect();
            const corners = [[left + 6, top + 6], [right - 6, bottom - 6]];
            const isClear = (corner) => part.contains(document.elementFromPoint(...corner));
            return height > 0 && corners.every(isClear);""",
            selector,
        )

    def spots(self, state="open"):
        code = "return [...document.querySelectorAll(arguments[0])].map((one) => one.dataset.spot)"
        return set(self.script(code, f"[data-spot].{state}"))

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        typed = (getattr(Keys, key) if len(key) > 1 else key for key in keys)
        ActionChains(self.driver).send_keys(*typed).perform()

    def choose(self, selector, value):
        """By an option's text, once it is there, or by its place."""
        from selenium.webdriver.support.select import Select

        if isinstance(value, int):
            return Select(self.find(selector)).select_by_index(value)
        self.until(lambda: value in self.options(selector))
        Select(self.find(selector)).select_by_visible_text(value)

    def options(self, selector):
        code = "return [...document.querySelector(arguments[0])?.options ?? []].map((o) => o.text)"
        return self.script(code, selector)

    def until(self, condition, seconds=PATIENCE):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, seconds, 0.03).until(lambda _: condition())

    def wait_for(self, selector, words):
        self.until(lambda: words in self.text(selector))
