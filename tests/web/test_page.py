import shutil

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")
expect.set_options(timeout=60_000)
MAKE_DROP = """files => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of files) transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
}"""


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_page()
        browser.close()


def submit(page, form, writer, paths):
    files = page.evaluate_handle(
        MAKE_DROP, [[path.name, list(path.read_bytes())] for path in paths]
    )
    page.dispatch_event(f"#{form} .drop", "drop", {"dataTransfer": files})
    page.fill(f"#{form} [name=writer]", writer)
    page.click(f"#{form} button")


def test_a_clerk_enrols_checks_and_removes_a_writer(page, serve, signed, tmp_path):
    url, name, requests, errors = serve("secret"), "<img src=x onerror=alert(1)>'\"", [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(url)
    page.fill("#unlock input", "secret")
    page.click("#unlock button")
    expect(page.locator("#writers tr")).to_have_count(6)
    message = page.locator("#message")

    submit(page, "enroll", name, signed(7)[:5])
    expect(message).to_have_text(f"Added 5 reference(s) for {name}.")
    submit(page, "check", name, signed(6)[:1])
    expect(message).to_contain_text("reject")
    submit(page, "check", "", signed(7)[6:7])
    expect(message).to_contain_text(f"{name}: accept")
    overlay = page.frame_locator("#evidence").locator("figure", has_text="Aligned").locator("img")
    expect(overlay).to_have_js_property("naturalWidth", 700)
    overlay.screenshot(path=tmp_path / "overlay.png")
    assert Image.open(tmp_path / "overlay.png").convert("L").getextrema()[0] < 128

    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("#writers tr", has_text=name).locator("button").click()
    expect(page.locator("#writers tr")).to_have_count(6)
    assert not errors and all(request.startswith((url, "data:")) for request in requests)
