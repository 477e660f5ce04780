"""Layouts of generated documents. Each varies far more than real ones do, on purpose."""

import numpy as np
from numpy.random import Generator

from sigtorch.data.synthetic import stationery
from sigtorch.data.synthetic.canvas import Canvas
from sigtorch.data.synthetic.lettering import pick
from sigtorch.data.synthetic.supplies import Supplies

SIGN_HERE = (
    *("Signature", "Signature:", "Authorised signatory", "Please sign above", "Signed", "By:"),
    *("Authorized signature", "Witness", "Unterschrift", "Firma", "X", "Signature of applicant"),
)
CLOSINGS = ("Sincerely,", "Yours faithfully,", "Very truly yours,", "Best regards,", "Approved:")
LABELS = {
    "name": ("Pay", "Pay to the order of", "Name", "Name:", "Address", "Memo", "For", "Place"),
    "amount": ("Rupees", "The sum of", "Amount", "Dollars", "Purpose:", "Details"),
    "figures": ("Date", "Date:", "$", "No.", "Phone", "£", "Account"),
}


def field(
    page: Canvas, kind: str, x: float, y: float, width: float, text: float, real: float
) -> None:
    """A label, and a line or box that is usually filled in. `text` is the height of print."""
    rng = page.rng
    start = page.caption(LABELS[kind], x, y, text) + 3 if page.chance(0.8) else x
    room = max(x + width - start, 3 * text)
    if page.chance(0.55 if kind == "figures" else 0.1):
        page.frame((start, y - text, room, 1.8 * text), pick([1, 1, 8], rng))
    elif page.chance(0.9):
        page.rule(start, y + text / 2, room)
    if page.chance(0.85):
        height = text * rng.uniform(1.4, 3)
        page.write(kind, start, y - rng.uniform(0, 0.25) * height, height, room, real)
    elif page.chance(0.5):
        page.text(start + text, y, text, room / 2)


def signing_place(
    page: Canvas, x: float, y: float, width: float, height: float, signed: bool
) -> None:
    """A line or box to sign on, with its caption. `y` is the height of the line."""
    rng, text = page.rng, min(page.rng.uniform(7, 13), width / 9)
    if page.chance(0.12):
        page.frame((x, y - 0.9 * height, width, height))
    elif page.chance(0.75):
        page.rule(x, y, width)
    if page.chance(0.2):
        page.caption(SIGN_HERE, x - 2 * text, y - text / 2, text)
    elif page.chance(0.85):
        page.caption(SIGN_HERE, x + rng.uniform(0, 0.4) * width, y + 0.7 * text, text)
    if page.chance(0.3):
        page.text(x, y - height * rng.uniform(0.7, 1.1), text, width)
    centre = (x + width * rng.normal(0.5, 0.08), y - height * rng.uniform(0.1, 0.5))
    if signed:
        page.sign_within(*centre, width * pick([1, 1, 1, 0.6], rng), height * rng.uniform(0.9, 1.5))
    if page.chance(0.15):
        page.stamp(rng.normal(centre, (width / 4, height / 4)), height * rng.uniform(1, 2.2))


def cheque(supplies: Supplies, rng: Generator) -> Canvas:
    page = Canvas(600, 600 / rng.uniform(1.9, 2.8), supplies, rng)
    width, height, text = page.width, page.height, rng.uniform(9, 15)
    flipped = page.chance(0.1)  # as for scripts that run from the right

    def left(x: float, span: float) -> float:
        return width * (1 - x - span if flipped else x)

    if page.chance(0.55):
        page.pattern()
    if page.chance(0.3):
        page.frame((6, 6, width - 12, height - 12), weight=int(rng.integers(1, 5)))
    page.logo(left(rng.uniform(0.02, 0.3), 0.3), height * 0.1, rng.uniform(16, 40))
    page.text(left(rng.uniform(0.03, 0.5), 0.25), height * 0.08, 0.8 * text, 150, rng.integers(4))
    date = rng.uniform(0.1, 0.25) if page.chance(0.8) else rng.uniform(0.5, 0.62)
    field(page, "figures", left(rng.uniform(0.6, 0.75), 0.22), height * date, 135, text, 0)
    y, step, margin = rng.uniform(0.24, 0.4), rng.uniform(0.09, 0.15), rng.uniform(0.02, 0.1)
    kinds = pick([("name", "amount"), ("name", "amount", "amount"), ("amount", "name")], rng)
    boxed = rng.integers(len(kinds))
    for row, kind in enumerate(kinds):
        span = (rng.uniform(0.62, 0.72) if row >= boxed else rng.uniform(0.7, 0.97)) - margin
        field(page, kind, left(margin, span), height * y, width * span, text, 0.45)
        if row == boxed:
            field(page, "figures", left(0.73, 0.24), height * y, 145, text, 0)
        y += step
    low = min(rng.uniform(np.clip(y + 0.08, 0.72, 0.92), 0.92), 0.87)
    if page.chance(0.4):
        field(page, "name", left(margin, 0.35), height * low, 210, 0.8 * text, 0.25)
    if page.chance(0.5):
        page.logo(left(margin, 0.3), height * (y + low) / 2, rng.uniform(12, 26))
    else:
        page.text(left(margin, 0.3), height * y, text, 180, rng.integers(4))
    signed, room = page.chance(0.8), height * rng.uniform(0.17, 0.3)
    if page.chance(0.18):
        for x in (0.46, 0.73):
            signing_place(page, left(x, 0.25), height * low, 150, room, signed and page.chance(0.9))
            page.change_pen()
    else:
        span = rng.uniform(0.2, 0.42)
        x = left(0.98 - span - rng.uniform(0, 0.1), span)
        signing_place(page, x, height * low, width * span, room, signed)
    page.text(width * rng.uniform(0.05, 0.3), height * 0.94, 1.3 * text, width * 0.7)
    if page.chance(0.25):
        page.scribble(rng.uniform((20, 10), (width * 0.8, height * y)), rng.uniform(50, 220))
    if page.chance(0.15):
        page.stamp(rng.uniform(0, (width, height)), rng.uniform(50, 130))
    return page


def _signing_row(page: Canvas, y: float, margin: float, signed: bool) -> float:
    rng, count = page.rng, pick([1, 2, 2, 2, 3, 4], page.rng)
    span, height = (page.width - 2 * margin) / max(count, 2), rng.uniform(24, 55)
    dated = count > 1 and page.chance(0.5)
    for column in range(count):
        x = margin + span * (column if count > 1 else rng.random())
        if dated and column == count - 1:
            field(page, "figures", x, y + height, 0.7 * span, 10, 0)
        else:
            page.change_pen()
            signing_place(page, x, y + height, 0.85 * span, height, signed and page.chance(0.9))
            if page.chance(0.25):
                field(page, "name", x, y + height + 26, 0.85 * span, 9, 0)
    return y + height + rng.uniform(14, 45)


def _closing(page: Canvas, y: float, text: float, signed: bool) -> float:
    """One signer under a letter, or several in a close column with their typed names."""
    rng, x, signers = (
        page.rng,
        page.width * page.rng.uniform(0.1, 0.6),
        pick([1, 1, 1, 2, 3], page.rng),
    )
    gap, scale = (
        text * rng.uniform(2, 5 if signers == 1 else 3.2),
        pick([1, 1, 1, 0.7, 0.4, 0.35], rng),
    )
    page.caption(CLOSINGS, x, y, text)
    for _ in range(signers):
        page.change_pen()
        page.text(x, y + gap, text, 120, rng.integers(1, 4) if signers == 1 else 1)
        centre = (x + rng.uniform(25, 70), y + gap * rng.uniform(0.6 * scale - 0.2, 0.75))
        if signed:
            page.sign_within(centre[0], centre[1], 160 * scale, 1.2 * gap)
        elif page.chance(0.4):
            page.print(page.fonts.name("script", rng), x, y + gap / 2, rng.uniform(16, 30))
        y += gap
    return y + 4 * text


def form(supplies: Supplies, rng: Generator) -> Canvas:
    """A letter, a contract or a form: paragraphs and fields, and then places to sign."""
    page = Canvas(460, rng.uniform(230, 650), supplies, rng)
    text, margin = rng.uniform(8, 15), rng.uniform(15, 70)
    room, signed, fields = page.width - 2 * margin, page.chance(0.8), pick([0, 0, 0.5, 0.9], rng)
    if page.chance(0.1):
        page.pattern()
    page.logo(rng.uniform(margin, 250), 30, rng.uniform(16, 55))
    y, end = rng.uniform(60, 90), page.height * rng.uniform(0.4, 0.85) - 40
    while y < end:
        if page.chance(fields):
            count = pick([1, 1, 2, 3], rng)
            for column in range(count):
                kind, x = pick(list(LABELS), rng), margin + column * room / count
                field(page, kind, x, y, 0.95 * room / count, 0.85 * text, 0.1)
            y += text * rng.uniform(1.6, 3)
        else:
            y = page.text(margin, y, text * pick([1, 1, 1, 1.8], rng), room, rng.integers(1, 5))
            y += text
    if not fields and page.chance(0.6):
        y = _closing(page, y + text, text, signed)
    else:
        for _ in range(pick([1, 1, 2, 3], rng)):
            y = _signing_row(page, y, margin, signed) if y < page.height - 65 else y
    page.text(margin, y + text, text, room, rng.integers(4))
    anywhere = rng.uniform(0, (page.width, page.height), (3, 2))
    if page.chance(0.25):
        page.scribble(anywhere[0], rng.uniform(30, 450))
    if page.chance(0.2):
        page.stamp(anywhere[1], rng.uniform(40, 120))
    if page.chance(0.15):
        page.write("amount", anywhere[2, 0] / 2, rng.uniform(20, end + 21), 22, 200, 0)
    return page


def identity_card(supplies: Supplies, rng: Generator) -> Canvas:
    page, text = Canvas(430, 270, supplies, rng), rng.uniform(12, 20)
    if page.chance(0.8):
        page.pattern()
    photo, details = pick([(15, 140), (310, 15)], rng)
    page.print(stationery.portrait(rng), photo, rng.uniform(110, 150), rng.uniform(100, 140))
    page.logo(rng.uniform(10, 150), 25, rng.uniform(20, 40))
    y = page.text(details, 65, text, 260, rng.integers(3, 8))
    x = pick([photo, details, details + 80], rng)
    signing_place(page, x, rng.uniform(max(y + 25, 225), 250), 150, 48, page.chance(0.85))
    return page


def sheet(supplies: Supplies, rng: Generator) -> Canvas:
    """Signatures in rows and columns, as on a specimen card or a petition."""
    columns = pick([1, 1, 2, 2, 2, 3, 3, 4, 5], rng)
    rows = int(rng.integers(1 + (columns == 1), min(9, 24 // columns) + 1))
    pen = Canvas(1, 1, supplies, rng)
    size = min(rng.uniform(60, 110), 260 / np.sqrt(rows * columns))
    own, script = supplies.writer(rng), pick(supplies.collections, rng)
    sources = pick([lambda: own, lambda: pick(script, rng), lambda: supplies.writer(rng)], rng)
    inks = [
        pen.shaped(pick(sources(), rng), size * rng.lognormal(0, 0.1), 2.5)
        for _ in range(rows * columns)
    ]
    shapes = np.array([ink.shape for ink in inks])
    usual = np.quantile(shapes, pick([0.6, 1, 1], rng), axis=0)
    gap = np.exp(rng.uniform(np.log(0.08), np.log(0.4 if pen.chance(0.65) else 1.6), 2))
    down, across = usual * (1 + gap * (1, 0.8)) + (0, 0.15 * size)
    side, top = rng.uniform(4, size), rng.uniform(4, 1.5 * size)
    page = Canvas(columns * across + 2 * side, rows * down + top + side, supplies, rng)
    ruled, captioned, one_pen = rng.random(), page.chance(0.25), page.chance(0.5)
    if top > 0.7 * size:
        page.text(side, top / 5, top / 4, page.width)
        if page.chance(0.5):
            field(page, "name", side, 0.7 * top, page.width / 1.5, top / 6, 0)
    for index, ink in enumerate(inks):
        x, y = side + index % columns * across, top + index // columns * down
        if ruled < 0.3:
            page.frame((x, y, across, down))
        elif ruled < 0.5:
            page.rule(x + 0.05 * across, y + 0.8 * down, 0.9 * across)
        if captioned:
            page.text(x + 0.1 * across, y + 0.92 * down, size / 5, 0.7 * across)
        slack = np.maximum((across - ink.shape[1], down - len(ink)), 0) * rng.uniform(-0.3, 0.3, 2)
        if not index or page.chance(0.93):
            page.sign(ink, x + across / 2 + slack[0], y + down / 2 + slack[1])
        if not one_pen:
            page.change_pen()
    return page
