"""The page at /, in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.helpers import assert_valid, sentences_in

OFFLINE = "--disable-background-networking --disable-component-update --disable-quic".split()
MARKUP = "</text></svg><script>window.ran=1</script> <img src=x onerror='window.ran=1'> &amp;"


@pytest.fixture
def page(url):
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        assert not os.environ.get("ARCBEAM_TEST_BROWSER"), "Chromium is not installed"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        page, requests, errors = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        yield page
        assert not errors and all(own.removeprefix("blob:").startswith(url) for own in requests)


def parse(page, text):
    page.get_by_label("Text").fill(text)
    page.get_by_role("button", name="Parse").click()
    expect(page.get_by_role("status")).not_to_have_text("Parsing…")


def test_the_keyboard_alone_parses_opens_the_details_and_downloads(page, en):
    text = "She watched the man on the hill with a telescope."
    page.get_by_label("Text").focus()
    page.keyboard.type(text)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("heading", level=2)).to_have_text(text)
    for _ in range(3):
        page.keyboard.press("Tab")
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    conllu = download.value.path().read_text("utf-8")
    assert_valid(conllu)
    best = en.parse(text, kbest=4, confidence=True)[0]
    assert list(sentences_in(conllu)[0]) == list(best)

    unsure = [word for word in best if word.confidence < 0.8]
    dashed = page.get_by_role("group", name="Tree").locator("[stroke-dasharray]")
    assert dashed.count() == len(unsure) > 0
    expect(page.get_by_text("Unsure:")).to_contain_text(unsure[0].form)
    for name in ("3 next-best readings", "Table"):
        page.get_by_text(name, exact=True).press("Enter")
    expect(page.get_by_role("group", name="Reading 4")).to_be_visible()
    expect(page.get_by_role("row")).to_have_count(len(best) + 1)

    page.get_by_role("button", name="A plain sentence").press("Enter")
    expect(page.get_by_role("heading", level=2)).to_contain_text("lighthouse")
    with page.expect_request(lambda request: '"en_fast"' in request.post_data):
        page.get_by_label("Model").select_option("en_fast")


def test_odd_input_stays_text_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    long = "She bought " + "old books , " * 32 + "and pens"
    for text in (MARKUP, long, "灯台守は新しい無線機を信用していなかった。", "x" * 300):
        parse(page, text)
        page.locator("summary").last.click()
        headings = "".join(page.get_by_role("heading", level=2).all_text_contents())
        assert headings.replace(" ", "") == text.replace(" ", "")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("#results :is(script, img)").count() == 0
        assert page.evaluate("window.ran") is None
    parse(page, long)
    tree = page.get_by_role("group", name="Tree")
    assert page.locator("tbody tr").count() == 100 and tree.evaluate("e => e.scrollWidth") > 3000

    for text, message in {
        " ": "no text yet",
        "a " * 1500: "1,000 words",
        "b" * 50_001: "50,000",
    }.items():
        parse(page, text)
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_role("link")).to_have_count(0)
    parse(page, "It rained.\n\n" * 60)
    expect(page.get_by_role("status")).to_contain_text("60 sentences. The first 50 are drawn")
    page.route("**/draw", lambda route: route.abort())
    parse(page, "Hello")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
