import pytest
from playwright.sync_api import expect, sync_playwright
from support.console import console_on
from support.mosquitto import PATIENCE, Mosquitto, program

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path / "mosquitto", "log_type subscribe") as broker:
        yield broker


@pytest.fixture
def publisher(broker):
    return broker.listen("plumewatch/+/+/command")


@pytest.fixture
def console(broker, tmp_path):
    with console_on(broker.url, tmp_path) as console:
        yield console.wait_until_subscribed(broker)


# Not for the whole session: Playwright keeps an asyncio loop running in this thread.
@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@pytest.fixture
def visit(browser):
    """Opens an address. The test fails if a script does, or if the page turns to any other server."""
    faults, contexts = [], []

    def open_page(url, **device):
        contexts.append(context := browser.new_context(**device))
        context.set_default_timeout(PATIENCE * 1000)
        page, root = context.new_page(), url.split("/?")[0]
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(f"{root}/") or faults.append(request.url))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
