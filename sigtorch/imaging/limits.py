"""How large an input may be. Each check runs before the pixels are decoded."""

from sigtorch.errors import NotJudged

MAX_BYTES = 500_000_000
MAX_PIXELS = 150_000_000  # A4 at 1200 dpi has 139 million
MAX_PAGES = 50


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise NotJudged("unreadable", f"The file has {size:,} bytes; the limit is {MAX_BYTES:,}.")


def check_pixels(width: float, height: float) -> None:
    if width * height > MAX_PIXELS:
        size = f"{width:.0f} x {height:.0f}"
        raise NotJudged("unreadable", f"The page has {size} pixels; the limit is {MAX_PIXELS:,}.")


def choose_pages(count: int, page: int | None) -> range:
    """The page numbers to read, counted from 1."""
    if page is None:
        if count > MAX_PAGES:
            raise NotJudged(
                "unreadable",
                f"The file has {count} pages; choose one, as the limit is {MAX_PAGES}.",
            )
        return range(1, count + 1)
    if not 1 <= page <= count:
        raise NotJudged("unreadable", f"There is no page {page}: pages run from 1 to {count}.")
    return range(page, page + 1)
