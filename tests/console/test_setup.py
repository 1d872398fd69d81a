"""An alarm's page and camera set-up in Chromium, against a real node."""

import pytest
from playwright.sync_api import expect
from support.console import raise_alarm, retain, retained
from support.mosquitto import wait_until
from support.scripted import SceneWorld, World, running, settings_for

PHONE = {"viewport": {"width": 360, "height": 720}, "has_touch": True, "is_mobile": True}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail("Tab never reaches it")


def test_an_alarm_shows_its_evidence_and_where_two_bearings_cross(broker, console, tmp_path, visit):
    lens = {"field_of_view": 90.0, "latitude": 0.0}
    cameras = [
        {
            "name": "west",
            "longitude": 0.0,
            "heading": 45 - 26.565,
            **lens,
        },  # The box is 26.565° to the right.
        {"name": "east", "longitude": 0.1, "heading": 315 - 26.565, **lens},
    ]
    west, east = World(), World()
    with running(settings_for(broker.url, tmp_path / "node", cameras), west, east):
        page = visit(console.url)
        wait_until(lambda: west.t > 10)
        west.burning.add("smoke")
        page.get_by_role("link", name="Smoke alarm").click()
        expect(page.locator("main")).to_contain_text("45.0° NE")
        expect(page.locator("main")).to_contain_text("no other camera's bearing crosses")
        east.burning.add("fire")
        expect(page.locator("main")).to_contain_text("0.05000, 0.05000")
        expect(page.get_by_alt_text("The smoke, boxed")).to_have_js_property("naturalWidth", 64)
        expect(page.locator(".block")).to_have_count(12)
        expect(page.get_by_role("img", name="The score went from 0.50 to 0.90")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("have not arrived")
        expect(page.locator(".scrubber")).to_contain_text("earlier")
        page.get_by_role("slider").press("End")
        expect(page.locator(".scrubber")).to_contain_text("At the alarm")

        tab_to(page, page.get_by_role("button", name="Acknowledge"))
        page.keyboard.press("Enter")
        expect(page.locator(".heading .badge")).to_have_text(["Open", "Acknowledged"])
        press(page, "Real smoke or fire")
        west.burning.clear()
        expect(page.locator(".heading .badge")).to_have_text(["Ended", "Marked real"])

        page.get_by_role("link", name="Alarms").click()
        press(page, "Real")
        expect(page.locator(".rows li")).to_have_count(1)
        with page.expect_download() as download:
            page.get_by_role("link", name="CSV").click()
        assert download.value.path().read_text(encoding="utf-8-sig").count("barn,") == 1


def test_set_up_reaches_the_node_by_pointer_and_by_keyboard(broker, console, tmp_path, visit):
    heard = broker.listen("plumewatch/barn/yard/state")

    def ignored(kind):
        return heard.json("#")[-1]["ignore"].get(kind)

    with running(settings_for(broker.url, tmp_path / "node"), SceneWorld(pause=0.1), real_detector=True):
        page = visit(f"{console.url}#/cameras/barn/yard", viewport={"width": 1280, "height": 1000})
        expect(page.locator(".heading .badge")).to_have_text("Watching")
        press(page, "Take a fresh picture")
        expect(page.locator(".stage img")).to_have_js_property("naturalWidth", 320)
        assert float(page.locator(".focus strong").inner_text()) > 10

        press(page, "Draw an area")
        frame = page.locator(".stage").bounding_box()

        def at(x, y):
            return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

        for corner in ((0.1, 0.1), (0.3, 0.1), (0.3, 0.3), (0.1, 0.1)):
            page.mouse.click(*at(*corner))
        page.mouse.move(*at(0.3, 0.3))
        page.mouse.down()
        page.mouse.move(*at(0.2, 0.4), steps=4)
        page.mouse.up()

        press(page, "Ignore fire")
        page.get_by_role("button", name="Add a square").press("Enter")
        tab_to(page, page.get_by_role("button", name="Corner 1,"))
        for key in ("Shift+ArrowLeft", "ArrowUp", "+", "Tab", "Tab", "Delete"):
            page.keyboard.press(key)
        press(page, "Send areas")
        expect(page.get_by_text("1 for smoke, 1 for fire")).to_be_visible()
        expect(page.locator(".draft")).to_have_count(0)
        assert wait_until(lambda: ignored("fire")) == [[[0.35, 0.39], [0.475, 0.395], [0.6, 0.6], [0.4, 0.6]]]
        assert sum(ignored("smoke")[0], []) == pytest.approx([0.1, 0.1, 0.3, 0.1, 0.2, 0.4], abs=0.005)  # noqa: RUF017
        press(page, "Remove area")
        press(page, "Send areas")
        expect(page.get_by_text("1 for smoke, 0 for fire")).to_be_visible()

        page.get_by_role("slider", name="Sensitivity").press("ArrowRight")
        press(page, "Send sensitivity 0.55")
        expect(page.get_by_text("The node confirms: 0.55")).to_be_visible()
        press(page, "Run a smoke drill")
        expect(page.get_by_text("The last drill passed")).to_be_visible()
        assert console.alarms(1)[0]["drill"]
        expect(page.locator(".heading .badge")).to_have_text("Watching")


def test_what_was_sent_is_not_shown_as_confirmed(publisher, console, visit):
    retain(publisher, retained("barn"))
    page = visit(f"{console.url}#/cameras/barn/yard")
    page.get_by_role("slider", name="Sensitivity").press("End")
    press(page, "Send sensitivity 1.00")
    request = publisher.wait_json("#")["id"]
    expect(page.get_by_text("Waiting for the node")).to_be_visible()
    expect(page.get_by_text("The node confirms: 0.50")).to_be_visible()
    publisher.publish("plumewatch/barn/other/reply", {"id": request, "ok": True})
    publisher.publish("plumewatch/barn/yard/reply", {"id": request, "ok": False, "error": "too keen"})
    expect(page.get_by_text("refused: too keen")).to_be_visible()
    expect(page.get_by_text("The node confirms: 0.50")).to_be_visible()

    retain(publisher, retained("barn", online=False))
    expect(page.get_by_role("button", name="Take a fresh picture")).to_be_disabled()
    assert console.request("/api/cameras/barn/yard/command", {"command": "snapshot"})[0] == 409
    assert len(publisher.messages) == 1


def test_no_page_is_wider_than_a_phone(publisher, console, visit):
    node, camera = "n" * 63, "c" * 63
    retain(publisher, retained(node, [camera], model="m" * 200, open_alarms=["a"]))
    raise_alarm(publisher, "a", node, camera, bearing=10, latitude=1, longitude=1)
    console.api(f"alarms/{console.alarms(1)[0]['number']}/verdict", {"verdict": "false"})
    page = visit(console.url, **PHONE)
    cameras = f"cameras/{node}/{camera}"
    for path in ("", "alarms", "alarms/1", cameras, f"{cameras}/teach"):
        page.goto(f"{console.url}#/{path}")
        expect(page.locator("main img").first).to_have_js_property("naturalWidth", 64)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
