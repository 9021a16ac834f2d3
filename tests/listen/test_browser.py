import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cr.listen.design import Design
from cr.listen.store import Store

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

RECORD_STARTS = """
const start = AudioBufferSourceNode.prototype.start;
window.starts = [];
AudioBufferSourceNode.prototype.start = function (when, offset) {
  starts.push({ when, offset, duration: this.buffer.duration });
  window.audio = this.context;
  start.call(this, when, offset);
};
"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, server):
    """Opens the start page. Afterwards, no script may have failed and nothing may have been asked of another host."""
    problems = []

    def start(**options):
        page = browser.new_page(**options)
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith((server.url, "file:", "data:")) or problems.append(r.url))
        page.add_init_script(RECORD_STARTS)
        page.goto(server.url)
        return page

    yield start
    for context in browser.contexts:
        context.close()
    assert not problems


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def ready(page, number):
    expect(page.locator(f"#trial[data-page='{number}'] button:enabled").first).to_be_visible()


def test_both_tasks_from_start_to_report_with_a_reload_and_a_restart(open_page, server, folder, cr, wait_until):
    design, store, page = Design.load(folder), Store(folder), open_page()
    page.get_by_label("Your name").fill("script")
    page.get_by_role("button", name="Start").click()
    for number, trial in enumerate(design.pages(1)):
        ready(page, number)
        expect(page.locator("#send")).to_be_disabled()
        if trial.task == "intelligibility":
            expect(page.locator(".grammar li").first).to_have_text("bin lay place set")
            typed = " ".join(design.sentences[trial.sentence].words[3 * (trial.versions == [1]) :]).upper()
            press(page, "Enter")
            page.keyboard.insert_text(typed)
            if number == 3:
                wait_until(lambda: store.items(1)[3].answer)
                page.goto(server.url)
                page.get_by_role("link", name="Continue as listener 1 (script)").click()
                ready(page, number)
                expect(page.locator("#typed")).to_have_value(typed)
        else:
            for slot, version in enumerate(trial.versions):
                expect(page.locator("#send")).to_be_disabled()
                press(page, "ArrowDown", "End", *["Shift+ArrowLeft"] * version)
                if (number, slot) == (10, 1):
                    ratings = [100 - 10 * v for v in trial.versions[:2]]
                    wait_until(lambda r=ratings: [item.answer for item in store.items(1) if item.page == 10][:2] == r)
                    page.reload()
                    ready(page, number)
                    expect(page.locator(".rating")).to_have_text([*map(str, ratings), "–", "–"])
                    press(page, "2")
                if (number, slot) == (11, 1):
                    server.kill()
        press(page, "Enter")
    expect(page.locator("#trouble")).to_be_visible()
    server.start()
    expect(page.get_by_role("heading")).to_have_text("Thank you")

    assert cr("report", folder).exit_code == 0
    page.goto((folder / "report/index.html").as_uri())
    assert [row.split() for row in page.locator("#means tr").all_inner_texts()[1:]] == [
        ["Clean", "100.0", "100.0", "100.0"],
        ["Amr/input", "50.0", "100.0", "90.0"],
        ["Amr/concat", "100.0", "100.0", "80.0"],
        ["Anchor", "100.0", "100.0", "70.0"],
    ]
    assert page.evaluate("document.images[0].naturalWidth") > 0


def test_mushra_by_touch_keeps_its_place_and_fits_a_phone(open_page, server, folder, wait_until):
    store = Store(folder)
    listener = store.join("", Design.load(folder).pages)
    for number in range(9):
        store.save(listener.number, number, [("?", 1)], send=True)
    page = open_page(viewport={"width": 360, "height": 640}, has_touch=True)
    page.goto(f"{server.url}/l/{listener.token}/")
    expect(page.locator("#position")).to_contain_text("Practice")
    page.get_by_role("button", name="Clean reference").tap()
    wait_until(lambda: page.evaluate("audio.currentTime > starts[0].when + 0.2"))
    for number in range(1, 5):
        slider = page.get_by_label(f"Quality of version {number}")
        expect(slider).to_be_disabled()
        page.get_by_label(f"Play version {number}").tap()
        expect(page.locator("#send")).to_be_disabled()
        slider.tap()
    expect(page.locator("#send")).to_be_enabled()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_role("button", name="Stop").tap()
    page.get_by_role("button", name="Damaged reference").tap()
    first, *switches, afresh = page.evaluate("starts")
    assert len(switches) == 4 and first["offset"] == afresh["offset"] == 0
    for switch in switches:
        assert switch["offset"] == pytest.approx((switch["when"] - first["when"]) % first["duration"])
        assert switch["when"] > first["when"] + 0.2
