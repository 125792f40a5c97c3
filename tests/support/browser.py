"""The machine's own Chromium, kept off the network."""

import os
import shutil
from contextlib import contextmanager

import pytest

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def open_page(width=1500, height=900):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium(), args=FLAGS) as browser:
        yield browser.new_page(viewport={"width": width, "height": height})


@pytest.fixture
def page():
    if not chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the browser tests need Chromium on the PATH")
    with open_page() as opened:
        yield opened
