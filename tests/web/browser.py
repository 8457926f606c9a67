"""Headless Chromium, which must be on PATH with its chromedriver."""

import os
import shutil

SCREENS = {"desktop": (1400, 850), "phone": (390, 844), "landscape": (844, 390)}
LAPTOPS = {"laptop": (1280, 720), "small laptop": (1024, 700)}
FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync"
)


def chromium(profile):
    from selenium import webdriver

    program, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and chromedriver, "install chromium and chromedriver"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    as_root = ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in [*FLAGS.split(), *as_root, f"user-data-dir={profile}"]:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(chromedriver))


class Page:
    """What a person does with the page."""

    def __init__(self, driver, downloads):
        self.driver, self.script = driver, driver.execute_script
        saving = {"behavior": "allow", "downloadPath": str(downloads)}
        driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
        self.resize("desktop")
        self.allow_motion(False)

    def allow_motion(self, allowed):
        wish = {"name": "prefers-reduced-motion", "value": "no-preference" if allowed else "reduce"}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [wish]})

    def resize(self, screen):
        width, height = (SCREENS | LAPTOPS)[screen]
        size = {"width": width, "height": height, "deviceScaleFactor": 1}
        mobile = {"mobile": screen in ("phone", "landscape")}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size | mobile)

    def visit(self, address, showing="Move "):
        self.driver.get(address)
        self.wait_for("#counter", showing)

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

    def tap(self, x, y):
        for step in ("mousePressed", "mouseReleased"):
            event = {"type": step, "x": x, "y": y, "button": "left", "clickCount": 1}
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)

    def tap_spot(self, name):
        code = "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()"
        box = self.script(code, f'[data-spot="{name}"]')
        self.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def spots(self, state="open"):
        code = "return [...document.querySelectorAll(arguments[0])].map((one) => one.dataset.spot)"
        return set(self.script(code, f"[data-spot].{state}"))

    def press(self, *keys):
        from selenium.webdriver import ActionChains, Keys

        typed = (getattr(Keys, key) if len(key) > 1 else key for key in keys)
        ActionChains(self.driver).send_keys(*typed).perform()

    def choose(self, selector, value):
        from selenium.webdriver.support.select import Select

        Select(self.find(selector)).select_by_visible_text(value)

    def until(self, condition, seconds=60):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, seconds, 0.03).until(lambda _: condition())

    def wait_for(self, selector, words):
        self.until(lambda: words in self.text(selector))
