import pytest
from playwright.async_api import expect

from quorum_engine.contracts.session import MAIN, Said
from quorum_engine.operations.report import report_of
from quorum_tui.web.page import render_file
from tests.support.dashboard import serving
from tests.support.sample_batch import sample_batch
from tests.support.stored_batch import finished_batch, state_of

pytestmark = [pytest.mark.needs("chromium"), pytest.mark.asyncio(loop_scope="module")]
expect.set_options(timeout=60_000)

FITS = (
    "() => [document.documentElement, document.querySelector('#run-body')].every(e => e.scrollWidth <= e.clientWidth)"
)


@pytest.fixture
def show(page, tmp_path):
    async def opened(client, evidence_runs=500, fragment=""):
        path = tmp_path / "report.html"
        path.write_bytes(await render_file(report_of(state_of(client)), client, evidence_runs))
        await page.goto(path.as_uri() + fragment)

    return opened


async def test_the_file_loads_nothing_and_drills_down(page, show):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    await show(sample_batch())
    await expect(page.locator(".arms tbody th").last).to_have_text("pi rehearsed")
    await expect(page.locator(".comparison")).to_contain_text("between codex and claude")
    await expect(page.locator("#plot .point text")).to_have_text(["claude", "codex"])
    await expect(page.locator(".cause b")).to_have_text(["a check caught it", "judge caught it", "provider trouble"])
    await page.locator("#matrix").get_by_role("link", name="failed").first.click()
    for part, text in {
        "checks": "test_expiry",
        "criteria": "Runs the tests",
        "changes": "# expired",
        "conversation": "TTL",
    }.items():
        await expect(page.locator(f"#run-{part}")).to_contain_text(text)
    await page.go_back()
    await expect(page.locator("dialog")).to_be_hidden()
    assert len(requests) == 1


async def test_the_keyboard_reaches_every_run(page, show):
    await show(sample_batch())
    await page.focus("#filter")
    for key in ("Tab", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowDown", "Enter"):
        await page.keyboard.press(key)
    await expect(page.locator("#run-name")).to_contain_text("cache × codex #1")
    await page.keyboard.press("ArrowRight")
    await expect(page.locator("#run-name")).to_contain_text("cache × codex #2")
    await page.keyboard.press("Escape")
    await expect(page.locator(".matrix a.fail").last).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(page.locator("dialog")).to_be_visible()


async def test_filters(page, show):
    await show(sample_batch())
    rows = page.locator(".matrix tbody tr:visible")
    await page.fill("#filter", "PYTHON")
    await expect(rows).to_have_count(2)
    await page.check("#only")
    await expect(rows).to_contain_text(["cache"])
    await expect(rows).to_have_count(1)


async def test_long_evidence_is_clipped_and_failures_keep_theirs_first(page, show):
    client = sample_batch()
    failed, passed = client.runs["cache", "codex", 0], client.runs["invoice", "claude", 0]
    client.log(failed, *(Said(MAIN, 1, f"{'x' * 9000} end {number}") for number in range(300)))
    await show(client, 1, f"#run={failed}")
    await expect(page.locator("#run-conversation .item").last).to_contain_text("end 299")
    await expect(page.locator("#run-conversation .gap")).to_have_count(1)
    assert len(await page.inner_text("#run-conversation")) < 250_000
    await page.click("#close")
    await page.click(f"a[href='#run={passed}']")
    await expect(page.locator("dialog")).to_contain_text("leaves out this run's evidence")


async def test_dark_and_print(page, show):
    await show(sample_batch())
    colours = []
    for media, scheme in (("screen", "light"), ("screen", "dark"), ("print", "dark")):
        await page.emulate_media(media=media, color_scheme=scheme)
        colours.append(await page.evaluate("() => getComputedStyle(document.body).color"))
    assert colours[0] == colours[2] != colours[1]
    await page.set_viewport_size({"width": 700, "height": 1000})
    assert await page.evaluate(FITS)


async def assert_inert(page):
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.locator(".matrix a").first.click()
    for part in ("checks", "criteria", "changes", "conversation"):
        await expect(page.locator(f"#run-{part}")).to_contain_text("</script><!--<img src=x onerror=alert(1)>")
    assert await page.locator("img, [onerror], a:not([href^='#'])").count() == 0
    assert await page.locator("script").count() == 2
    assert "\x1b" not in await page.inner_text("body")
    assert await page.evaluate(FITS)


async def test_hostile_text_is_inert_in_the_file(page, show, hostile):
    await show(hostile)
    await assert_inert(page)


async def test_hostile_text_is_inert_when_it_arrives_live(page, hostile):
    hostile.journal, later = hostile.journal[:2], hostile.journal[2:]
    async with serving(hostile) as url:
        await page.goto(str(url))
        hostile.emit(*later)
        await expect(page.locator(".matrix a.fail")).to_have_count(4)
        await assert_inert(page)


async def test_the_dashboard_updates_around_the_reader(page):
    client = sample_batch()
    running = client.runs["cache", "codex", 2]
    async with serving(client) as url:
        await page.goto(str(url))
        await page.click("#cause-fail-judge-caught-it summary")
        await page.fill("#filter", "cache")
        await page.click(".matrix a.running")
        await page.locator("#run-conversation summary").first.click()
        place = await page.evaluate("() => scrollY")
        client.log(running, Said(MAIN, 1, "Still here."))
        await expect(page.locator("#run-conversation")).to_contain_text("Still here.")
        client.finish(running, "fail", "The fix was never tested.", triage="judge caught it")
        await expect(page.locator(".outcome b")).to_have_text("failed")
        await expect(page.locator("#cause-fail-judge-caught-it .count")).to_have_text("2 runs")
        await expect(page.locator("#run-conversation details[open] summary")).to_be_focused()
        assert await page.get_attribute("#cause-fail-judge-caught-it", "open") is None
        assert await page.locator(".matrix tbody tr:visible").count() == 1
        assert place > 0 and abs(await page.evaluate("() => scrollY") - place) < 100
    await expect(page.locator("#link")).to_contain_text("disconnected")


async def test_a_wide_matrix_scrolls_inside_the_page(page, show):
    await page.set_viewport_size({"width": 360, "height": 700})
    await show(finished_batch(["a", "b"], {f"arm-{n}": (0.5, n) for n in range(12)}, 4), 0)
    assert await page.locator(".matrix a").count() == 96
    assert await page.evaluate(FITS)
