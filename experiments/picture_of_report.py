"""Take the README's picture of a report, on generated scenes. It needs chromedriver."""

import os
import shutil
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import harness

SCREEN = {"width": 960, "height": 860, "deviceScaleFactor": 1, "mobile": False}
GRID = "space=rgb,lab,luv", "distance=euclidean,angle_lifted", "algorithm=sobel,canny"


def screen(browser):
    return Image.open(BytesIO(browser.get_screenshot_as_png())).convert("RGB")


def wait_for(browser, selector):
    WebDriverWait(browser, 30).until(
        lambda _: browser.find_elements("css selector", selector)
    )


options = webdriver.ChromeOptions()
for flag in ("--headless", "--hide-scrollbars", "--disable-background-networking"):
    options.add_argument(flag)
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")
service = webdriver.ChromeService(shutil.which("chromedriver"))

with TemporaryDirectory() as out, webdriver.Chrome(options, service) as browser:
    harness.run(*GRID, out=out, track=False, quiet=True)
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", SCREEN)
    browser.get(Path(out, "report.html").as_uri())
    answer = screen(browser)
    browser.execute_script("document.querySelector('.viewer').scrollIntoView()")
    wait_for(browser, ".viewer.drawn")
    Select(browser.find_element("name", "view")).select_by_visible_text("Errors")
    Select(browser.find_element("name", "second cell")).select_by_index(5)
    browser.find_element("xpath", "//button[.='Differ most']").click()
    wait_for(browser, ".viewer[aria-busy=false] .photo-plot[aria-busy=false]")
    browser.execute_script(
        "document.querySelector('.viewer').scrollIntoView(); scrollBy(0, -16)"
    )
    viewer = screen(browser)

both = Image.new("RGB", (2 * answer.width, answer.height))
both.paste(answer)
both.paste(viewer, (answer.width, 0))
both.save(Path(__file__).parents[1] / "docs/report.webp", quality=85)
