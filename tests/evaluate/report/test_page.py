"""The page in Chromium, after it has been moved away from its experiment."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.browser
OVERFLOWING = (
    "[document.documentElement, ...document.querySelectorAll('.scroll')].map(e => e.scrollWidth > e.clientWidth)"
)


@pytest.fixture(scope="module")
def opened(make_experiment, tmp_path_factory):
    root, problems = tmp_path_factory.mktemp("experiment"), []
    result = make_experiment(root)("--examples", "1")
    assert result.exit_code == 0, result.output
    moved = shutil.move(root / "exp/report/index.html", tmp_path_factory.mktemp("mail") / "moved.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda r: r.url.startswith((moved.as_uri(), "data:")) or problems.append(r.url))
        yield page, moved.as_uri()
    assert not problems


@pytest.fixture
def page(opened):
    page, url = opened
    page.set_viewport_size({"width": 1265, "height": 800})  # 1280, less a scroll bar
    page.goto(url)
    return page


def listed(page):
    return page.locator(".utterances li > div:first-child > b").all_inner_texts()


def test_the_summary_marks_the_best_and_the_losses(page):
    rows = page.locator("#summary table").first.locator("tr")
    assert "best" in rows.filter(has_text="DeepFilterNet3").locator("td").first.get_attribute("class")
    assert rows.filter(has_text="clean").locator(".best").count() == 0
    worse = rows.filter(has_text="a|b").locator("td").all_inner_texts()
    assert [cell[0] for cell in worse] == ["2"] + ["▼"] * (len(worse) - 1)
    assert sum("10 groups" in cell for cell in worse) == 1
    assert "64 ms short" in page.inner_text("#alignment")
    assert {"twin", "rev_noise"} <= set(page.locator("#key dt").all_inner_texts())


def test_every_utterance_is_listed_with_the_most_hurt_first(page):
    page.select_option("[name=system]", "twin")
    assert page.inner_text(".tally") == "WER % against the input: 2 worse, 1 unchanged, 27 better."
    first = listed(page)
    assert first[:3] == ["u07", "u08", "u09"]
    silent, muddled = (page.locator(".utterances li").nth(i).locator(".words") for i in (0, 1))
    assert [text.strip() for text in silent.all_inner_texts()[2:]] == ["heard nothing", "please call stella now"]
    assert muddled.nth(2).locator("mark").all_inner_texts() == ["fall", "then"]
    assert muddled.nth(1).locator("del").all_inner_texts() == ["stella"]
    page.click("[name=next]")
    assert len({*first, *listed(page)}) == 30 and page.is_disabled("[name=next]")
    page.select_option("[name=order]", "helped")
    assert not {"u07", "u08", "u09"} & set(listed(page))
    page.select_option("[name=metric]", "pesq")
    changes = [float(text.split()[-1]) for text in page.locator(".change").all_inner_texts()]
    assert changes == sorted(changes, reverse=True) and changes[0] > 1
    page.fill("[name=find]", "<B>go")
    assert listed(page) == ["../<i>$(x)"] and page.locator(".words").first.inner_text() == "<b>go</b>"


def test_the_worst_plays_and_one_player_stops_another(page):
    page.select_option("[name=system]", "twin")
    page.locator(".utterances a").first.click()
    example = page.locator("article:target")
    assert example.locator("h4").inner_text() == "u07 “please call Stella now” at -6 dB SNR"
    assert example.locator(".clips b").all_inner_texts() == ["input", "twin", "clean"]
    assert "twin: heard nothing" in example.inner_text()
    play = """async () => {
        const players = [...document.querySelectorAll("audio")];
        for (const player of players) { player.loop = true; await player.play(); }
        return players.map((player) => [player.duration, player.paused]);
    }"""
    *earlier, last = page.evaluate(play)
    assert earlier == [[0.25, True]] * 7 and last == [0.25, False]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_nothing_is_cut_off_on_a_laptop_and_names_stay_in_view_on_a_phone(page):
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    assert not any(page.evaluate(OVERFLOWING))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate(OVERFLOWING)[:2] == [False, True]
    page.evaluate("document.querySelectorAll('.scroll').forEach(table => table.scrollLeft = 5000)")
    lefts = page.locator(".name, .group th > *").evaluate_all("all => all.map(e => e.getBoundingClientRect().left)")
    assert min(lefts) >= 0 and max(lefts) < 30
    sizes = page.locator(".path img").evaluate_all("all => all.map(image => image.width / image.naturalWidth)")
    assert len(sizes) == 4 and min(sizes) > 0.6  # its type is then 11 px or more
