"""From a false alarm to a node that no longer raises it, with every part real."""

import re

from playwright.sync_api import expect
from support.console import console_on, retain, retained
from support.mosquitto import wait_until
from support.scripted import SceneWorld, let_frames_pass, running, settings_for

from plumewatch_export.demo.billboard import Billboard, tuned_brightness
from plumewatch_export.releases.signing import PUBLIC_KEY, SECRET_KEY, generate_keys

SIZE = (640, 480)
DARK, LIT = Billboard(float("inf"), SIZE), Billboard(0, SIZE)
HURRY, DAWDLE = 0.002, 0.3
EVENTS = "plumewatch/barn/yard/event"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def alarms_at_the_billboard(world, heard):
    """Show it for half a minute, then wait for any alarm to end."""

    def count(phase):
        return sum(event["event"] == phase for event in heard.json(EVENTS))

    before = count("started")
    world.pause, world.scene = HURRY, LIT
    let_frames_pass(world, 60)
    world.scene = DARK
    let_frames_pass(world, 20)
    wait_until(lambda: count("ended") == count("started"), "the alarm's end")
    world.pause = DAWDLE
    return count("started") > before


def mark_false_and_learn(page, console):
    for alarm in wait_until(lambda: console.api("alarms?show=new")["alarms"]):
        page.get_by_role("link", name="Fleet").click()
        page.locator(f'.card-alarms a[href="#/alarms/{alarm["number"]}"]').click()
        expect(page.locator(".scrubber")).to_be_visible()
        expect(page.locator("main")).not_to_contain_text("have not arrived")
        press(page, "A false alarm")
    page.get_by_role("link", name="Teach this camera").click()
    page.get_by_role("button", name="Learn").click()
    expect(page.get_by_role("button", name="Sign and send")).to_be_enabled()


def test_a_false_alarm_is_taught_away_and_the_node_still_passes_its_drill(broker, tmp_path, visit):
    generate_keys(tmp_path)
    tuned_brightness()
    trust = [str(tmp_path / PUBLIC_KEY)]
    settings = settings_for(broker.url, tmp_path / "node", [{"sensitivity": 0.35}], trust=trust)
    heard = broker.listen(EVENTS, "plumewatch/barn/model/+/offer")
    world = SceneWorld(pause=HURRY)
    world.scene = DARK
    console = console_on(broker.url, tmp_path, "--key", tmp_path / SECRET_KEY)
    with console, running(settings, world, real_detector=True):
        page, told = visit(console.wait_until_subscribed(broker).url), []
        page.on("requestfinished", lambda request: "/api/cameras" in request.url and told.append(request))
        lessons = 0
        while alarms_at_the_billboard(world, heard):  # One alarm's few frames are not always enough.
            lessons += 1
            assert lessons <= 3, "teaching does not help"
            mark_false_and_learn(page, console)
            expect(page.locator(".pair img")).to_have_count(2)
            press(page, "Sign and send")
            expect(page.get_by_text(f"it runs adaptation {lessons}")).to_be_visible()
            expect(page.locator(".steps .done")).to_contain_text(["Running, on probation"])
        assert lessons
        heard.wait("plumewatch/barn/model/+/offer", b"")
        secret = (tmp_path / SECRET_KEY).read_text().splitlines()[1]
        assert secret not in page.content() + "".join(request.response().text() for request in told)

        world.pause = HURRY
        console.api("cameras/barn/yard/command", {"command": "drill", "kind": "fire"})
        heard.wait_json(EVENTS, lambda event: event["drill"] and event["event"] == "ended")
        world.pause = DAWDLE

        console.api("alarms/1/verdict", {"verdict": "real"})
        expect(page.get_by_text("The marks have changed")).to_be_visible()
        assert console.request("/api/cameras/barn/yard/send", {})[0] == 400
        press(page, "Undo the last teaching")
        expect(page.locator(".in-force")).not_to_contain_text(f"adaptation {lessons}")
        assert alarms_at_the_billboard(world, heard)


def test_painted_blocks_are_kept_and_reach_adapt_as_the_right_marks(broker, console, tmp_path, visit):
    world = SceneWorld(pause=0.05)
    with running(settings_for(broker.url, tmp_path / "node"), world, real_detector=True):
        page = visit(f"{console.url}#/cameras/barn/yard/teach", viewport={"width": 1280, "height": 1200})
        expect(page.get_by_text("the console has no signing key")).to_be_visible()
        expect(page.get_by_role("button", name="Learn from these")).to_be_disabled()
        wait_until(lambda: world.t > 5)
        press(page, "Fetch recent frames")
        expect(page.get_by_text(re.compile(r"^(\d+) of \1 frames here"))).to_be_visible()
        expect(page.locator(".painter img")).to_have_js_property("naturalWidth", 320)

    press(page, "Missed smoke")
    frame = page.locator(".painter").bounding_box()
    page.mouse.move(frame["x"] + 3, frame["y"] + 3)
    page.mouse.down()
    page.mouse.move(frame["x"] + frame["width"] * 3.5 / 32, frame["y"] + 3)
    page.mouse.up()
    for key in ("ArrowDown", "Space", "Shift+ArrowLeft"):
        page.keyboard.press(key)

    def paint():
        return console.api("cameras/barn/yard/teaching")["lessons"][0]["frames"][-1]["paint"] or []

    wait_until(lambda: [row[:5] for row in paint()[:3]] == ["ssss.", "..ss.", "....."], "the paint")
    page.reload()
    press(page, "Learn from these")
    expect(page.locator(".callout.bad")).to_contain_text(
        re.compile("real smoke.* only training can teach it")
    )


def test_a_node_with_another_key_or_model_is_explained_before_any_work(broker, publisher, tmp_path):
    generate_keys(tmp_path)
    slots = {"base": {"running": {"digest": "0" * 64, "version": "elsewhere"}}}
    status = {"keys": ["0123abcd"], "slots": slots}
    retain(publisher, retained("barn") | {"plumewatch/barn/update/status": status})
    with console_on(broker.url, tmp_path, "--key", tmp_path / SECRET_KEY) as console:
        wait_until(lambda: b"elsewhere" in console.request("/api/cameras/barn/yard/learn", {})[1])
        obstacle = console.api("cameras/barn/yard/teaching")["obstacle"]
        assert "does not trust" in obstacle
