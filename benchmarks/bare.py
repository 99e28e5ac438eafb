"""The least that loads a page with Playwright: bare.py URL [BROWSER]."""

import sys

from playwright.sync_api import sync_playwright

with sync_playwright() as driver:
    browser = driver.chromium.launch(executable_path=next(iter(sys.argv[2:]), None))
    browser.new_page().goto(sys.argv[1])
    browser.close()
