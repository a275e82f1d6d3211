"""The built book as one PDF: Chromium prints each page, and pypdf joins them."""

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urldefrag, urlsplit
from urllib.request import url2pathname

from lsalib.errors import InputError

try:
    from playwright.sync_api import Error, sync_playwright
    from pypdf import PdfReader, PdfWriter
    from pypdf.annotations import Link
    from pypdf.constants import PageLabelStyle
    from pypdf.generic import Destination, Fit, NameObject
except ImportError:
    raise InputError("--pdf needs playwright and pypdf: install lsalib's extra `pdf`.") from None

FILE = "book.pdf"

# The menu's entries as (level, title, address). A part has level 0 and no address.
_MENU = """() => [...document.querySelectorAll(".bd-docs-nav :is(.caption, a.internal)")].map(e => [
    Number(e.parentElement.className.match(/toctree-l(\\d)/)?.[1] ?? 0),
    e.textContent.trim(),
    e.href?.split("#")[0] ?? "",
])"""
_UNFOLD = """async () => {
    // Folded code only checks parameters and draws, and would add many sheets.
    const drawing = ".tag_hide-input:not(.tag_parameters, .tag_injected-parameters) .above-input";
    document.querySelectorAll("article details").forEach(e => e.open = !e.matches(drawing));
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
}"""
# Chromium records where an element is printed only if its own page links to it.
_MARK_PLACES = """() => document.querySelectorAll("article [id]").forEach(e => document.body.append(
    Object.assign(document.createElement("a"), {href: `#${e.id}`, hidden: true})
))"""
_NUMBERED = """
@page { @bottom-center { content: counter(page); font: 9pt sans-serif; } }
@page :first { counter-increment: page %d; }
"""
_CONTENTS = """<style>
body { font: 10pt/1.45 sans-serif; }
h3 { margin: 0.9em 0 0.1em; break-after: avoid; }
a { display: flex; gap: 0.4em; color: black; text-decoration: none; }
a span { flex: 1; margin-bottom: 0.35em; border-bottom: 1px dotted #999; }
</style><h1>%s</h1><h2>Contents</h2>%s"""


@contextmanager
def chromium() -> Iterator[Any]:
    """The chromium on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(path).exists():
            raise InputError("--pdf needs Chromium. Get it with: playwright install chromium")
        try:
            yield playwright.chromium.launch(executable_path=path)
        except Error as error:
            raise InputError(f"Chromium failed: {error.message.splitlines()[0]}") from None


def _print(tab: Any) -> PdfReader:
    margin = dict.fromkeys(("top", "right", "bottom", "left"), "18mm")
    return PdfReader(io.BytesIO(tab.pdf(format="A4", margin=margin, print_background=True)))


def _contents(title: str, menu: list[Any], numbers: dict[str, int]) -> str:
    lines = (
        f'<a href="{escape(address)}" style="margin-left: {1.5 * (level - 1)}em">'
        f"{escape(name)}<span></span>{numbers[address]}</a>"
        if address
        else f"<h3>{escape(name)}</h3>"
        for level, name, address in menu
    )
    return _CONTENTS % (escape(title), "".join(lines))


def _join(parts: dict[str, PdfReader]) -> tuple[PdfWriter, dict[str, int]]:
    """One document whose links lead within it or to the web, and where each part starts."""
    book, starts, links = PdfWriter(), {}, []
    for address, part in parts.items():
        starts[address] = len(book.pages)
        for sheet in part.pages:
            notes = sheet.pop("/Annots").get_object() if "/Annots" in sheet else []
            links += [(address, len(book.pages), note.get_object()) for note in notes]
            book.add_page(sheet)
    places = {address: part.named_destinations for address, part in parts.items()}
    for address, index, note in links:
        uri = note["/A"].get("/URI", "") if "/A" in note else ""
        to, name = urldefrag(uri) if uri else (address, note.get("/Dest", "").removeprefix("/"))
        if to in parts:
            target = starts[to]
            if place := places[to].get(f"/{name}"):
                target += parts[to].get_destination_page_number(place) or 0
            link = book.add_annotation(index, Link(rect=note["/Rect"], target_page_index=target))
            # pypdf stores the page's number, and some viewers follow only a reference to it.
            reference: Any = book.pages[target].indirect_reference
            link[NameObject("/Dest")] = Destination("", reference, Fit.xyz()).dest_array
        elif uri.startswith(("https:", "http:")):
            book.add_annotation(index, Link(rect=note["/Rect"], url=uri))
    return book, starts


def _offer(first_page: Path) -> None:
    """Link to the PDF, which lies beside it, from under the page's title."""
    before, article, rest = first_page.read_text("utf-8").partition("<article")
    offer = f'</h1><p class="as-pdf"><a href="{FILE}">The whole book as a PDF</a></p>'
    first_page.write_text(before + article + rest.replace("</h1>", offer, 1), "utf-8")


def write(html: Path) -> Path:
    """Print the site in the folder `html`, and put the PDF beside its first page."""
    with chromium() as browser:
        tab = browser.new_page()
        tab.set_default_timeout(300_000)
        tab.goto((html / "index.html").absolute().as_uri())
        tab.wait_for_selector("article")  # index.html only leads on to the first page
        tab.wait_for_load_state()
        title, menu = tab.locator("article h1").first.inner_text().rstrip("#"), tab.evaluate(_MENU)
        first_page = Path(url2pathname(urlsplit(tab.url).path))
        chapters, numbers, number = {}, {}, 1
        for address in dict.fromkeys(address for _, _, address in menu if address):
            tab.goto(address)
            tab.add_style_tag(content=_NUMBERED % number)
            tab.evaluate(_UNFOLD)
            tab.evaluate(_MARK_PLACES)
            chapters[address], numbers[address] = _print(tab), number
            number += len(chapters[address].pages)
        tab = browser.new_page()
        tab.set_content(_contents(title, menu, numbers))
        contents = _print(tab)

    book, starts = _join({"contents": contents, **chapters})
    book.add_metadata({"/Title": title})
    book.set_page_label(0, len(contents.pages) - 1, style=PageLabelStyle.LOWERCASE_ROMAN)
    book.set_page_label(
        len(contents.pages), len(book.pages) - 1, style=PageLabelStyle.DECIMAL, start=1
    )
    parents: dict[int, Any] = {}
    for index, (level, name, _) in enumerate(menu):
        address = next(address for _, _, address in menu[index:] if address)
        parents[level] = book.add_outline_item(
            title=name, page_number=starts[address], parent=parents.get(level - 1)
        )
    book.write(first_page.with_name(FILE))
    _offer(first_page)
    return first_page.with_name(FILE)
