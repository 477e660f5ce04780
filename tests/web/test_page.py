import re
import shutil

import pypdfium2
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from sigtorch import Gallery
from tests.cheques import accepted, cheque

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")
expect.set_options(timeout=60_000)
MAKE_DROP = """files => {
    const transfer = new DataTransfer();
    for (const [name, hex] of files) {
        const bytes = Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
        transfer.items.add(new File([bytes], name));
    }
    return transfer;
}"""
OVERFLOWING = """() => {
    const right = (element) => element.getBoundingClientRect().right;
    return [...document.querySelectorAll("body *:not(.strip *)")]
        .filter((one) => right(one) > right(one.parentElement.closest(".panel, body")) + 1)
        .map((one) => one.outerHTML.slice(0, 80));
}"""
SECTIONS = ("Check", "Queue", "Cases", "Writers", "Enrol", "Compare")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield browser
        browser.close()


class Clerk:
    """One browser window. Its locators see only the section that is shown."""

    def __init__(self, page):
        self.page, self.view = page, page.locator("main > section:visible")
        self.outcome, self.entries = self.view.locator(".outcome"), self.view.locator(".entry")
        self.heading, self.alert = self.view.locator("h2"), self.view.get_by_role("alert")

    def go(self, section):
        self.page.locator("nav a", has_text=section).click()
        expect(self.page.locator("nav [aria-current]")).to_contain_text(section)

    def field(self, label):
        return self.view.get_by_label(label, exact=True)

    def press(self, label):
        self.view.get_by_role("button", name=re.compile(f"^{label}( .)?$")).first.click()

    def drop(self, *paths, zone=0):
        files = [[path.name, path.read_bytes().hex()] for path in paths]
        transfer = self.page.evaluate_handle(MAKE_DROP, files)
        self.view.locator(".drop").nth(zone).dispatch_event("drop", {"dataTransfer": transfer})

    def check(self, writer, path):
        self.drop(path)
        self.field("Writer").fill(writer)
        self.press("Check")

    def hold(self, verb):
        """Keep back the next such request, and give what lets it go on."""
        held = []
        self.page.route(f"**/{verb}", lambda route: held.append(route), times=1)

        def release():
            while not held:
                self.page.wait_for_timeout(10)
            held[0].continue_()

        return release

    def has_focus(self):
        return self.page.evaluate(
            "document.activeElement.checkVisibility() && document.activeElement !== document.body"
        )


@pytest.fixture
def visit(browser, serve):
    """Opens the page. In the end, it must have run without a fault or an outside request."""
    context, faults, requests = browser.new_context(), [], []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("request", lambda request: requests.append(request.url))

    def visit(url=None, reviewer=None):
        page = context.new_page()
        page.goto(url or serve())
        if reviewer:
            page.fill("#reviewer", reviewer)
        return Clerk(page)

    yield visit
    context.close()
    assert not faults
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:|data:", url) for url in requests)


def test_a_clerk_unlocks_enrols_checks_and_removes_a_writer(visit, serve, signed, gallery):
    clerk, name = visit(serve("secret")), "<img src=x onerror=alert(1)>'\""
    clerk.page.fill("#unlock input", "wrong")
    clerk.page.keyboard.press("Enter")
    expect(clerk.page.get_by_role("alert")).to_have_text("That is not the token.")
    clerk.page.fill("#unlock input", "secret")
    clerk.page.keyboard.press("Enter")
    expect(clerk.page.locator("#unlock")).to_be_hidden()

    clerk.go("Enrol")
    clerk.drop(*signed(7)[:2])
    clerk.drop(*signed(7)[2:5])
    expect(clerk.view.locator("figure img")).to_have_count(5)
    clerk.field("Store signature 1").last.uncheck()
    clerk.field("Writer").fill(name)
    assert name not in gallery.writers()
    clerk.press("Enrol")
    expect(clerk.view.locator("form .done")).to_have_text(
        f"Added 4 references for {name}, who now has 4."
    )
    assert clerk.has_focus()

    clerk.go("Check")
    clerk.check(name, signed(6)[0])
    expect(clerk.outcome).to_contain_text("Reject")
    expect(clerk.heading).to_have_text(f"00.png, checked against {name}")

    clerk.go("Writers")
    clerk.field("Search").fill("IMG")
    expect(clerk.entries).to_have_count(1)
    clerk.entries.click()
    expect(clerk.view.locator("figcaption").first).to_contain_text("00.png, page 1Added ")
    clerk.page.on("dialog", lambda dialog: dialog.accept())
    clerk.press("Remove")
    expect(clerk.view.locator(".done")).to_contain_text("Removed reference 31")
    expect(clerk.view.locator("figure")).to_have_count(3)
    clerk.press("Erase this writer")
    expect(clerk.view.locator(".done")).to_have_text(f"Removed {name} and 1 case.")
    assert clerk.has_focus() and len(gallery.writers()) == 6


def test_a_verdict_names_and_stays_with_its_own_input(visit, enrolled, signed):
    clerk, genuine = visit(), accepted(enrolled, signed, 0)
    clerk.check("000", genuine)
    expect(clerk.outcome).to_contain_text("Accept")
    assert clerk.has_focus()
    clerk.field("Writer").fill("001")
    expect(clerk.view.locator(".accept")).to_have_count(0)
    clerk.field("Writer").fill("000")
    expect(clerk.outcome).to_contain_text("Accept")
    clerk.drop(signed(1)[0])
    expect(clerk.heading).to_have_text("00.png: not checked yet")
    expect(clerk.outcome).to_have_count(0)

    release = clerk.hold("verify")
    clerk.press("Check")
    clerk.drop(signed(2)[1])
    release()
    expect(clerk.entries.locator(".badge")).to_have_text(["Accept", "Reject"])
    expect(clerk.heading).to_have_text("01.png: not checked yet")

    release = clerk.hold("verify")
    clerk.press("Check")
    clerk.field("Writer").fill("002")
    with clerk.page.expect_response("**/cases/3?"):
        release()
    clerk.entries.nth(1).click()
    expect(clerk.heading).to_have_text("00.png, checked against 000")
    clerk.entries.nth(2).click()
    expect(clerk.heading).to_have_text("01.png: not checked yet")


def test_a_finishing_enrolment_leaves_the_verdict_and_what_was_typed(visit, signed):
    clerk = visit()
    clerk.go("Enrol")
    clerk.drop(signed(7)[0])
    clerk.field("Writer").fill("new")
    release = clerk.hold("enroll")
    clerk.press("Enrol")
    clerk.field("Writer").fill("next")
    clerk.drop(signed(6)[1])
    clerk.go("Check")
    clerk.check("000", signed(1)[0])
    expect(clerk.outcome).to_contain_text("Reject")
    release()
    expect(clerk.page.locator("[data-view=enrol] form .done")).to_contain_text(
        "1 reference for new"
    )
    expect(clerk.outcome).to_contain_text("Reject")
    clerk.go("Enrol")
    expect(clerk.field("Writer")).to_have_value("next")
    expect(clerk.view.locator("h3")).to_have_text(["01.png"])


def test_many_files_are_checked_each_against_its_own_claim(
    visit, enrolled, signed, gallery, tmp_path
):
    clerk, first = visit(), accepted(enrolled, signed, 0)
    joint = cheque(tmp_path / "joint.png", first, accepted(enrolled, signed, 2))
    clerk.drop(first, signed(1)[0])
    clerk.drop(joint)
    clerk.field("Writer").fill("000")
    clerk.entries.nth(2).click()
    clerk.field("Signed by").select_option("rule")
    clerk.field("Signers, joined by |").fill("000|001|002")
    clerk.field("Signers needed").fill("2")
    clerk.field("Strictness").select_option("low")
    clerk.press("Check 3 files")
    expect(clerk.view.locator(".summary")).to_have_text(
        "2 accepted, 0 to review, 1 rejected, 0 not judged."
    )
    expect(clerk.view.locator(".signer .badge")).to_have_text(["Accept", "Missing", "Accept"])
    expect(clerk.view.locator(".mark.accept")).to_have_count(2)
    assert sorted(case.strictness for case in gallery.cases()) == ["high", "high", "low"]


def test_a_signature_is_picked_or_a_zone_drawn_on_any_page(visit, signed, gallery, tmp_path):
    front, back = (
        Image.open(cheque(tmp_path / f"{n}.png", *signatures))
        for n, signatures in enumerate([(), (signed(0)[6], signed(1)[6])])
    )
    front.save(tmp_path / "two.tif", save_all=True, append_images=[back], compression="tiff_lzw")
    clerk = visit()
    clerk.drop(tmp_path / "two.tif")
    clerk.field("Writer").fill("000")
    clerk.press("Page 2")
    boxes = clerk.view.locator("button.mark:visible")
    expect(boxes).to_have_count(2)
    min(boxes.all(), key=lambda box: box.bounding_box()["x"]).click()
    clerk.press("Check")
    expect(clerk.outcome).to_contain_text("Reject")

    sheet = clerk.view.locator(".sheet:visible")
    sheet.scroll_into_view_if_needed()
    x, y, width, height = sheet.bounding_box().values()
    clerk.page.mouse.move(x + 0.62 * width, y + 0.5 * height)
    clerk.page.mouse.down()
    clerk.page.mouse.move(x + 0.99 * width, y + 0.98 * height, steps=3)
    clerk.page.mouse.up()
    expect(clerk.outcome).to_have_count(0)
    clerk.press("Check")
    expect(clerk.outcome).to_have_text(re.compile("^(Accept|Review)"))
    assert [(case.page, case.box[0] > 1250) for case in gallery.cases()] == [(2, False), (2, True)]


def test_the_signatures_of_a_card_go_to_their_people(visit, signed, gallery, tmp_path):
    clerk = visit()
    clerk.go("Enrol")
    clerk.drop(cheque(tmp_path / "card.png", signed(6)[0], signed(7)[0]))
    expect(clerk.view.locator(".mark")).to_have_count(2)
    boxes = [box.bounding_box()["x"] for box in clerk.view.locator(".mark").all()]
    for at, x in enumerate(boxes):
        clerk.field("Signed by").nth(at).fill("six" if x == max(boxes) else "000")
    clerk.press("Enrol")
    expect(clerk.view.locator("form").get_by_role("alert")).to_contain_text(
        "Nothing was stored for 000."
    )
    clerk.field("Signed by").nth(boxes.index(min(boxes))).fill("seven")
    clerk.press("Enrol")
    expect(clerk.view.locator("form .done")).to_contain_text("Added 1 reference for seven")
    assert [gallery.references(name)[0].signature.box[0] > 1250 for name in ("six", "seven")] == [
        True,
        False,
    ]
    assert gallery.writers()["000"] == 5


def test_the_queue_is_worked_from_the_keyboard_and_two_clerks_cannot_collide(
    visit, serve, signed, gallery
):
    for image in (signed(1)[0], signed(2)[0], signed(0, "forged")[0]):
        gallery.verify("000", image, record=True)
    url = serve() + "/#queue"
    omar, ines = visit(url, "Omar"), visit(url, "Ines")
    keys, facts = ines.page.keyboard, ines.view.locator("article")
    facts.focus()

    caption, shown = ines.view.locator("figcaption").last, ines.view.locator(".pane img").last
    expect(caption).to_contain_text("Closest reference")
    width = shown.bounding_box()["width"]
    for key, words in [("ArrowRight", "Reference "), ("o", "Overlay"), ("+", "Overlay")]:
        keys.press(key)
        expect(caption).to_contain_text(words)
    assert shown.bounding_box()["width"] == pytest.approx(1.5 * width, rel=0.05)
    expect(shown).to_have_js_property("naturalWidth", 700)
    for key, case in [("j", 2), ("k", 1)]:
        keys.press(key)
        expect(facts).to_contain_text(f"Case {case} ·")
    keys.press("r")
    keys.type("A stranger's")
    keys.press("Enter")
    expect(facts).to_contain_text("Case 2 ·")
    expect(facts).to_be_focused()
    expect(ines.page.locator("#waiting")).to_have_text("2")

    omar.press("Accept")
    omar.page.keyboard.press("Enter")
    expect(omar.alert).to_contain_text("Ines has already decided to reject case 1")
    expect(omar.view.locator(".decisions .verdict")).to_contain_text("A stranger's")
    assert [(one.reviewer, one.reason) for one in gallery.cases()[0].reviews] == [
        ("Ines", "A stranger's")
    ]

    keys.press("j")
    expect(facts).to_contain_text("Case 3 ·")
    keys.press("e")
    keys.press("Enter")
    expect(ines.view.locator(".notice", has_text="You decided")).to_contain_text("who now has 6")


def test_past_cases_are_paged_searched_saved_and_purged(visit, serve, gallery):
    for number in range(30):
        gallery.verify("000", b"junk", extra={"cheque": f"{number:03}"}, record=True)
    clerk = visit(serve(reviewer_header="X-User") + "/#cases")
    expect(clerk.page.locator("#reviewer")).not_to_be_editable()
    expect(clerk.entries).to_have_count(25)
    clerk.press("Next")
    expect(clerk.entries).to_have_text([re.compile(f"^{number}\\.") for number in (5, 4, 3, 2, 1)])
    clerk.field("Search").fill("cheque=017")
    expect(clerk.entries).to_have_text([re.compile(r"^18\.")])
    with clerk.page.expect_download() as saved:
        clerk.press("Save as a table")
    assert ",017," in saved.value.path().read_text().splitlines()[-1]

    questions = []
    clerk.page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    clerk.view.locator("summary", has_text="Erase old").click()
    clerk.field("First day to keep").fill("2999-01-01")
    clerk.press("Erase")
    expect(clerk.view.locator(".done:visible")).to_have_text("Erased 30 cases.")
    assert "30 open cases" in questions[1]


def test_a_comparison_enrols_nobody_and_its_report_is_dated_and_prints_on_a4(
    visit, signed, gallery
):
    clerk = visit()
    clerk.go("Compare")
    clerk.drop(signed(7, "forged")[0])
    clerk.drop(*signed(7)[:2], zone=1)
    clerk.drop(signed(7)[2], zone=1)
    clerk.press("Compare")
    expect(clerk.view.locator(".strip button")).to_have_count(3)
    expect(clerk.view.locator(".strip button", has_text="Closest")).to_have_count(1)
    assert "score" not in clerk.view.inner_text() and len(gallery.writers()) == 6

    clerk.field("Examiner").fill("Ines")
    with clerk.page.expect_download() as saved:
        clerk.press("Save report")
    assert saved.value.suggested_filename == f"{gallery.cases()[0].time[:10]}-case-1-08.html"
    clerk.press("Print report")
    expect(clerk.page.frame_locator("iframe").locator("h1")).to_have_text(
        "Report on a questioned signature"
    )
    report = clerk.page.context.new_page()
    report.set_content(saved.value.path().read_text("utf-8"))
    pages = list(pypdfium2.PdfDocument(report.pdf(prefer_css_page_size=True)))
    text = " ".join(page.get_textpage().get_text_range() for page in pages)
    assert pages[0].get_size() == pytest.approx((595, 842), abs=1.5) and len(pages) <= 4
    assert all(words in text for words in ("Ines", "Proposition H2", "Limits", "The separator"))


def test_printing_shows_the_whole_case_and_no_other_customer(visit, serve, signed, gallery):
    for writer in ("004", "005"):
        gallery.verify(writer, signed(0)[0], record=True)
    clerk = visit(serve() + "/#queue")
    expect(clerk.outcome).to_be_visible()
    pages = pypdfium2.PdfDocument(clerk.page.pdf(prefer_css_page_size=True))
    text = " ".join(page.get_textpage().get_text_range() for page in pages)
    assert "Judged for 004" in text and "Closest reference" in text
    assert not re.search(r"(?<![/\w-])005(?![/\w])", text)


def test_messages_are_for_clerks_and_a_search_does_not_read_like_a_check(
    visit, serve, signed, tmp_path
):
    clerk = visit()
    clerk.drop(signed(3)[6])
    clerk.press("Check")
    expect(clerk.alert).to_contain_text("Say who should have signed 06.png")
    clerk.field("Signed by").select_option("search")
    clerk.press("Check")
    expect(clerk.heading).to_have_text("06.png, searched among all writers")
    expect(clerk.view.locator(".outcome.neutral")).to_contain_text("Best match: 003")
    clerk.page.route("**/identify", lambda route: route.abort())
    clerk.field("Strictness").select_option("low")
    clerk.press("Check")
    expect(clerk.alert).to_contain_text("06.png was not checked. The service cannot be reached.")

    clerk = visit(serve(gallery=Gallery(tmp_path / "new.db")))
    clerk.check("alice", signed(0)[0])
    expect(clerk.outcome).to_contain_text("No writer 'alice' is enrolled.")
    clerk.go("Enrol")
    (tmp_path / "notes.txt").write_text("not an image")
    clerk.drop(tmp_path / "notes.txt")
    expect(clerk.alert).to_contain_text("Not a PNG")


def test_every_section_fits_a_phone_and_a_tablet_with_a_long_name(visit, signed, gallery):
    gallery.enroll(name := "W" * 200, signed(7)[:2])
    clerk = visit()
    clerk.check(name, signed(6)[0])
    expect(clerk.outcome).to_be_visible()
    for section in SECTIONS:
        clerk.go(section)
        if section in SECTIONS[:4]:
            clerk.entries.last.click()
            expect(clerk.heading).to_contain_text(name)
        for width in (390, 768):
            clerk.page.set_viewport_size({"width": width, "height": 800})
            assert clerk.page.evaluate(OVERFLOWING) == [], (section, width)
            assert all(entry.bounding_box()["height"] < 70 for entry in clerk.entries.all())
