"""`plumewatch demo --console`."""

import sys

from playwright.sync_api import expect
from support.console import Console


def test_the_demo_shows_labelled_alarms_that_cross_and_stops_cleanly(tmp_path, visit):
    with Console(tmp_path, [sys.executable, "-m", "plumewatch", "demo", "--console"]) as demo:
        page = visit(demo.url)
        expect(page.get_by_text("Synthetic demo")).to_be_visible()
        expect(page.get_by_text("5 cameras on 5 nodes")).to_be_visible()
        expect(page.locator(".card", has_text="depot").get_by_role("link", name="Fire alarm")).to_be_visible()
        page.locator(".card", has_text="ridge").get_by_role("link", name="Smoke alarm").first.click()
        expect(page.get_by_role("link", name="tower / west")).to_be_visible()
    assert demo.process.returncode == 0
