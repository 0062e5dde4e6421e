"""The page in Chromium. Screenshots go to target/screenshots."""

import json
import os
import shutil

import pytest
from conftest import ROOT, SAMPLES, sample, serving
from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
MARKUP = "<img src=x onerror=window.ran=1><b>bold</b>"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert chromium, "this test needs Chromium on PATH, or in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="module")
def url():
    with serving() as url:
        yield url


@pytest.fixture
def page(browser, url, request):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    faults, addresses = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda asked: addresses.append(asked.url))
    page.goto(url)
    expect(page.locator("#verdict")).to_have_text("legal")
    yield page
    page.screenshot(path=ROOT / f"target/screenshots/{request.node.name}.png", full_page=True)
    page.close()
    assert faults == []
    assert [address for address in addresses if not address.startswith("http://127.0.0.1:")] == []


def drop(page, name, text):
    make = "([name, text]) => { const data = new DataTransfer(); data.items.add(new File([text], name)); return data }"
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(make, [name, text])})


def test_the_first_example_is_drawn_with_its_tiles_and_downloaded(page):
    expect(page.locator("#after")).to_contain_text("4 * c0")
    expect(page.locator("#plot-after .instance")).to_have_count(7 * 6)
    expect(page.locator("#plot-after .arrows path")).to_have_count(7 * 5 + 6 * 5)
    expect(page.locator("#plot-after .tile")).to_have_count(7 * 6)
    expect(page.locator("#plot-before .tile")).to_have_count(0)
    routes = [
        page.get_attribute(f"#plot-{phase} .route path", "d") for phase in ["before", "after"]
    ]
    assert routes[0] != routes[1]
    with page.expect_download() as download:
        page.click("#download")
    result = json.loads(download.value.path().read_text())
    assert result == sample("recurrence").transform(page.input_value("#script")).jscop


def test_a_counterexample_is_drawn_as_one_types(page):
    page.fill("#script", "")
    page.locator("#script").press_sequentially("tile S0.7")
    expect(page.locator("#verdict")).to_contain_text("there is no loop `S0.7`")
    page.fill("#script", "tile S0.0 4 4")
    expect(page.locator("#verdict")).to_contain_text("step 1, `tile S0.0 4 4`: illegal")
    expect(page.locator("#plot-after circle.counterexample")).to_have_count(2)
    for label in page.locator("#plot-after text.counterexample").all_text_contents():
        expect(page.locator("#verdict")).to_contain_text(f"{label} ran at")
    assert page.locator("#plot-after .arrows .broken").count() > 0
    expect(page.locator("#plot-before .arrows .broken")).to_have_count(0)
    expect(page.locator("#download")).to_be_disabled()


def test_a_step_is_picked_from_those_that_apply(page):
    page.select_option("#example", "stencil")
    page.select_option("#loop", "S0.1")
    expect(page.get_by_role("button", name="fuse S0.1 S1.1")).to_have_class("illegal")
    page.get_by_role("button", name="tile S0.1 32").click()
    expect(page.locator("#after")).to_contain_text("32 * c1")


def test_schedulers_are_compared(page):
    page.set_input_files("#file", SAMPLES / "product.jscop")
    expect(page.locator("#before")).to_contain_text("S1(c0, c1, c2)")
    page.click("#compare")
    expect(page.locator("#outcomes td:first-child")).to_contain_text(["tuned", "isl", "identity"])
    page.get_by_role("button", name="Show").first.click()
    expect(page.locator("#after")).to_contain_text("lanes")
    assert page.locator("#plot-after .instance").count() == 2 * 8 * 8


def test_markup_in_a_file_stays_text(page):
    drop(page, "broken.jscop", MARKUP)
    expect(page.locator("#verdict")).to_contain_text("broken.jscop is not a JSCoP file")

    file = sample("recurrence").jscop
    file["statements"][0]["name"] = MARKUP
    drop(page, "name.jscop", json.dumps(file))
    expect(page.locator("#verdict")).to_contain_text(MARKUP)
    expect(page.locator("body img, body b")).to_have_count(0)

    file = sample("recurrence").jscop
    file["name"] = file["arrays"][0]["variable"] = MARKUP
    drop(page, "variable.jscop", json.dumps(file))
    expect(page.locator("#before")).to_contain_text(MARKUP)
    page.fill("#script", "reverse S0.0")
    expect(page.locator("#verdict")).to_contain_text(f"RAW on {MARKUP}[")
    expect(page.locator("body img, body b")).to_have_count(0)
    assert page.evaluate("window.ran") is None


def test_the_reference_has_every_endpoint_and_no_dead_link(page):
    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_role("heading", name="POST /v1/steps")).to_be_visible()
    dead = "[...document.querySelectorAll('a[href^=\"#\"]')].filter(a => !document.getElementById(a.hash.slice(1))).length"
    assert page.evaluate(dead) == 0


def test_the_page_asks_for_the_token(page):
    with serving(POLLY_JSCOP_TOKEN="secret") as url:
        page.goto(url)
        expect(page.locator("#verdict")).to_contain_text("token")
        page.fill("#token", "secret")
        page.press("#token", "Enter")
        expect(page.locator("#verdict")).to_have_text("legal")
