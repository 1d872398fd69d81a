"""The fleet's page in Chromium."""

import time

import pytest
from playwright.sync_api import expect
from support.console import console_on, event, jpeg, raise_alarm, retain, retained
from support.mosquitto import free_port

MARKUP = "<img src=x onerror=alert(1)>"


def card(page, name):
    return page.locator(".card", has=page.get_by_role("heading", name=name, exact=True))


def test_trouble_is_not_buried_under_quiet_cameras(publisher, console, visit):
    retain(publisher, retained("a-well") | retained("b-blind", fault="covered"))
    retain(publisher, retained("c-gone", online=False) | retained("z-burning", open_alarms=["old"]))
    page = visit(console.url)
    names = page.locator(".card h2")
    expect(names).to_have_text([f"{node} / yard" for node in ("z-burning", "b-blind", "c-gone", "a-well")])
    expect(page.locator(".card .badge")).to_have_text(["Smoke", "Fault", "Offline", "Watching"])
    expect(card(page, "b-blind / yard")).to_contain_text("covered")

    link = card(page, "a-well / yard").get_by_role("link", name="Set up")
    link.focus()
    retain(publisher, retained("a-well", open_alarms=["new"]))
    raise_alarm(publisher, "new", "a-well")
    expect(names.first).to_have_text("a-well / yard")
    expect(link).to_be_focused()
    expect(page).to_have_title("(1) Fleet · Plumewatch")
    expect(card(page, "a-well / yard").locator("img")).to_have_js_property("naturalWidth", 64)

    page.get_by_role("searchbox").fill("BLIND")
    expect(names).to_have_text(["b-blind / yard"])
    publisher.publish("plumewatch/b-blind/availability", b"", retain=True)
    expect(names).to_have_count(0)
    assert not publisher.messages, "looking at the fleet must cost nodes no data"


def test_no_camera_is_called_well_without_live_news(broker, publisher, tmp_path, visit):
    retain(publisher, retained("barn") | retained("mute", heard_ago=3600))
    with console_on(broker.url, tmp_path, port=free_port()) as console:
        page = visit(console.url)
        badge, banner = card(page, "barn / yard").locator(".badge"), page.get_by_role("alert")
        expect(badge).to_have_text("Watching")
        expect(card(page, "mute / yard").locator(".badge")).to_have_text("Silent")

        broker.stop()
        expect(banner).to_contain_text("No connection to the broker")
        expect(badge).to_have_text("Unknown")
        broker.start()  # It has forgotten the node, which may have died meanwhile.
        expect(page.locator(".link")).to_have_text("Live")
        expect(badge).to_have_text("Unknown")
        retain(broker.listen("nothing"), retained("barn"))
        expect(badge).to_have_text("Watching")

        console.stop()
        expect(banner).to_contain_text("The console has stopped")
        expect(badge).to_have_text("Unknown")
        console.start()
        expect(badge).to_have_text("Watching")
        expect(banner).to_be_empty()


def test_text_from_a_node_stays_text_and_junk_harms_nothing(publisher, console, visit):
    page = visit(console.url)
    retain(publisher, retained("constructor", ["toString"], model=MARKUP, fault=MARKUP))
    junk = [b"\xff\x00", b"[" * 50_000, b"null", b'{"score": NaN}', b"x" * 300_000, jpeg("alarm")[:-40]]
    leaves = ["status", "availability", "update/status"]
    leaves += [f"toString/{leaf}" for leaf in ("state", "event", "evidence", "snapshot", "smoke")]
    for leaf in leaves:
        for payload in junk:
            publisher.publish(f"plumewatch/constructor/{leaf}", payload)
    publisher.publish(f"plumewatch/{MARKUP}/availability", "online")
    odd = {"model": MARKUP, "time": "never", "box": [9, 9, -9, -9], "bearing": -1e300, "latitude": 999}
    publisher.publish("plumewatch/constructor/toString/event", event("odd", "another", **odd))

    expect(page.locator("footer")).to_contain_text(f"{len(junk) * len(leaves) + 1} malformed messages")
    expect(page.locator(".card")).to_have_count(1)
    expect(page.locator(".card")).to_contain_text(f"Model {MARKUP}")
    expect(page.locator(".card")).to_contain_text(f"Cannot see: {MARKUP}")
    page.get_by_role("link", name="Smoke alarm").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Smoke alarm at constructor / toString")
    expect(page.locator("main")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0


def fill_fleet(publisher, nodes=200):
    for number in range(nodes):
        retain(publisher, retained(f"node-{number}", ["north", "south"]))
        publisher.publish(
            f"plumewatch/node-{number}/north/snapshot", jpeg("request", (480, 640)), retain=True
        )


def test_the_brokers_queue_limit_hides_none_of_200_nodes(broker, publisher, tmp_path, visit):
    fill_fleet(publisher)
    with console_on(broker.url, tmp_path) as console:
        page = visit(console.url)
        expect(page.get_by_text("400 watching")).to_be_visible()
        expect(page.locator(".card img")).to_have_count(200)
        raise_alarm(publisher, "a", "node-177", "south")
        expect(page.locator(".card h2").first).to_have_text("node-177 / south")


@pytest.mark.heavy
def test_print_the_cost_of_200_nodes(broker, publisher, tmp_path, visit):
    """Run with -s. Asserts only that the page follows."""
    fill_fleet(publisher)
    with console_on(broker.url, tmp_path) as console:
        page = visit(console.url)
        expect(page.get_by_text("400 watching")).to_be_visible()
        meter = page.context.new_cdp_session(page)
        meter.send("Performance.enable", {"timeDomain": "threadTicks"})

        def measure(what, action, times=1, afresh=False):
            def reading():
                metrics = {
                    each["name"]: each["value"] for each in meter.send("Performance.getMetrics")["metrics"]
                }
                with open(f"/proc/{console.process.pid}/schedstat") as file:  # noqa: PTH123
                    return metrics["TaskDuration"], int(file.read().split()[0]) / 1e9, time.monotonic()

            before = reading()
            if afresh:  # Chromium counts from zero for each document.
                before = (0, *before[1:])
            for number in range(times):
                action(number)
            browser, server, wall = (1000 * (b - a) / times for a, b in zip(before, reading(), strict=True))
            print(f"{what}: page CPU {browser:.0f} ms, console CPU {server:.0f} ms, wall {wall:.0f} ms")

        def shows(text, selector):
            page.evaluate(
                """([text, selector]) => new Promise((done) => {
                    const look = () => document.querySelector(selector)?.textContent.includes(text) && done();
                    const changes = {subtree: true, childList: true, characterData: true};
                    new MutationObserver(look).observe(document, changes);
                    look();
                })""",
                [text, selector],
            )

        def alarm(number):
            name = f"node-{199 - number}"
            publisher.publish(f"plumewatch/{name}/south/event", event(f"a{number}", name))
            shows(str(number + 1), ".count")

        measure("an alarm shown", alarm, 20)
        measure("the page opened", lambda _: (page.reload(), shows("380 watching", ".heading")), afresh=True)
