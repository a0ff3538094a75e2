import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from agents import eventually

MARKUP = "<img src=x onerror=document.title='owned'>"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", *(["no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument("--" + flag)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                               {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": True})
        yield driver


def shows(browser, part, text, within=10):
    eventually(lambda: text in browser.execute_script("return document.getElementById(arguments[0]).innerText", part),
               within)


def test_names_stay_text_and_the_page_fits_a_phone(fleet, browser):
    first = fleet.add("--label", f"rack={MARKUP}", name=MARKUP).start()
    fleet.start(1)
    first.ask("watch", "add", MARKUP, "r2(rack, watts ~ load) < 0.9", "--rows", 9, "--by", "rack", "--for", "0s")
    first.ask("send", "rack", "-", stdin="load,watts\n1,9\n2,1\n3,8\n4,3\n")
    first.ask("watch", "refit", MARKUP)
    first.ask("send", MARKUP, "-", stdin="value\n1\n2\n700\n")
    browser.get(f"http://{first.http}/")
    for part, text in [("watches", "firing"), ("watches", "R² when fitted"), ("watches", MARKUP), ("stream", MARKUP),
                       ("quantiles", "700"), ("members", f"rack={MARKUP}"), ("map", "2 of 2"), ("traffic", "liveness"),
                       ("lifetimes", "not enough data"), ("events", MARKUP)]:
        shows(browser, part, text)
    assert browser.title == f"1 firing · hearsay · {MARKUP}"
    assert browser.execute_script("""return [
        document.images.length, document.querySelectorAll('canvas').length, document.documentElement.scrollWidth,
        performance.getEntriesByType('resource').every(file => file.name.startsWith(location.origin))]
    """) == [0, 2, 360, True]
    assert browser.get_log("browser") == []


def test_empty_cut_off_and_dead_agents_say_so(fleet, browser):
    first, second = fleet.start(2)
    browser.get(f"http://{first.http}/")
    shows(browser, "watches", "There are no watches")
    shows(browser, "quantiles", "No node has had data")
    second.end(15)
    shows(browser, "banner", "Only 1 of 2 nodes")
    first.end()
    shows(browser, "banner", "does not answer. What follows is from")


def test_the_page_asks_for_a_token(fleet, browser):
    token = fleet.secret("read")
    agent = fleet.add("--read-token-file", token, "--join", "127.0.0.1:9").start()
    browser.get(f"http://{agent.http}/")
    field = browser.find_element("id", "token")
    eventually(field.is_displayed, 5)
    field.send_keys("wrong\n")
    shows(browser, "banner", "does not take that token")
    field.clear()
    field.send_keys(token.read_text())
    shows(browser, "banner", "has not joined")
