"""The built book, as files and in Chromium."""

import json
import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect
from sphinx_external_toc.parsing import parse_toc_yaml

from lsalib.report import notebooks
from lsalib.report.measured import measured

pytestmark = pytest.mark.slow

PAGES = [f"{name}.html" for name in parse_toc_yaml(Path(__file__).parents[1] / "_toc.yml")]
PHONE = {"width": 375, "height": 700}
PAPER = {"width": 658, "height": 986}  # A4 less the margins of `lsalib build --pdf`
UNRENDERED = r"\{[a-z:-]+\}`|\{(measured|cite|doc|ref|eq|numref)\b|```|:::|\$\$|\\[a-z]{2,}|&#\d+;"
ACCIDENTS = r"Traceback \(most|\w+Warning:|System Message|it/s\]"

# Elements past the right edge, other than those inside a box that scrolls.
OVERFLOWING = """() => {
    const article = document.querySelector("article");
    const scrolls = e => e !== article && (
        ["auto", "scroll"].includes(getComputedStyle(e).overflowX) || scrolls(e.parentElement));
    return [...article.querySelectorAll("*")]
        .filter(e => e.checkVisibility() && !e.closest("mjx-assistive-mml"))
        .filter(e => e.getBoundingClientRect().right > innerWidth + 1 && !scrolls(e.parentElement))
        .map(e => e.outerHTML.slice(0, 120));
}"""

# A formula in a line of text neither wraps nor scrolls.
CLIPPED_FORMULAS = """() => [...document.querySelectorAll("article span.math mjx-math")]
    .filter(e => e.offsetWidth > e.closest("span.math").offsetWidth + 2)
    .map(e => e.parentElement.textContent)"""

# On paper nothing scrolls, so all that is past the edge is lost.
CUT_OFF_ON_PAPER = """() => [...document.querySelectorAll("article :is(table, pre, img, mjx-math)")]
    .filter(e => e.checkVisibility())
    .filter(e => e.getBoundingClientRect().right > innerWidth + 1
        || e.matches("pre") && e.scrollWidth > e.clientWidth + 1)
    .map(e => e.outerHTML.slice(0, 120))"""


@cache
def parse(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def recorded(query):
    return measured(query, notebooks.HOME / "book")


def print_preview(tab):
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    tab.emulate_media(media="print")
    tab.set_viewport_size(PAPER)


def expect_run(tab, query, score):
    """The explorer shows this run's score, size and energy."""
    shown = {"accuracy": f"{score} :.1%", "size": "size :,.0f", "energy": "energy :.1%"}
    for name, metric in shown.items():
        expect(tab.locator(f"output[name={name}]")).to_have_text(
            recorded(f"{query} metric={metric}")
        )


def test_plain_jupyter_book_builds_without_a_warning(book_build):
    done, html = book_build
    assert (done.returncode, done.stderr) == (0, "")
    assert (html / "index.html").exists()


def test_the_site_has_no_solutions(book_build):
    files = [path for path in book_build[1].rglob("*") if path.suffix in (".html", ".ipynb")]
    assert not [path for path in files if "assignments" in path.parts]
    downloads = [path for path in files if path.suffix == ".ipynb"]
    assert downloads and not [path for path in downloads if b"BEGIN SOLUTION" in path.read_bytes()]


@pytest.mark.parametrize("name", PAGES)
def test_links_images_and_text(book_build, name):
    path = book_build[1] / name
    for element in parse(path).select("a[href], img[src]"):
        address = urlsplit(element.get("href") or element["src"])
        if not address.scheme:
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            assert target.is_file(), address
            assert not address.fragment or parse(target).find(id=unquote(address.fragment)), address

    article = parse(path).article
    assert not article.select(".problematic, .xref.myst:not(a *), .stderr, .traceback")
    for image in article("img"):
        assert " " in image.get("alt", ""), f"{image['src'][:80]} has no description"
    for figure in article.select(".cell_output figure"):
        assert figure.select_one(".caption-number") and figure["id"][:5] in ("figur", "table")
    assert not re.findall(ACCIDENTS, article.text)
    literal = {id(s) for e in article.select("pre, code, .math, script, style") for s in e.strings}
    prose = "".join(text for text in article.strings if id(text) not in literal)
    assert not re.search(UNRENDERED, prose)


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_drawn_and_fits_a_desktop_a_phone_and_paper(site, tab, name):
    tab.goto(f"{site}/{name}")
    if tab.locator("article .math").count():
        tab.wait_for_function("window.MathJax?.startup?.promise")
        tab.evaluate("MathJax.startup.promise")
        assert not tab.locator("article .math:not(:has(mjx-container))").all_text_contents()
        assert not tab.locator("mjx-merror, mjx-mtext[style*='red']").all_text_contents()
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    tab.evaluate("document.querySelectorAll('article details').forEach(e => e.open = true)")
    assert not tab.evaluate(OVERFLOWING)
    tab.set_viewport_size(PHONE)
    tab.wait_for_function("document.documentElement.scrollWidth <= innerWidth", timeout=5000)
    assert not tab.evaluate(OVERFLOWING)
    assert not tab.evaluate(CLIPPED_FORMULAS)
    print_preview(tab)
    assert not tab.evaluate(CUT_OFF_ON_PAPER)


def test_the_verdicts_fit_a_phone_and_link_to_their_tests_and_pages(site, tab):
    tab.set_viewport_size(PHONE)
    tab.goto(f"{site}/book/findings.html")
    table = tab.locator("article table").first
    assert table.evaluate("e => e.scrollWidth <= e.parentElement.clientWidth")
    claims = table.locator("tbody tr:has(a)")
    assert claims.count() == table.locator("a[href*='#claim-']").count() > 10
    assert table.locator("a").count() == 2 * claims.count()


def test_dark_mode_prints_black_on_white(site, tab):
    tab.emulate_media(color_scheme="dark")
    tab.goto(f"{site}/{PAGES[0]}")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    print_preview(tab)
    expect(tab.locator("article section > p:visible").first).to_have_css("color", "rgb(0, 0, 0)")
    expect(tab.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")


def test_a_page_opened_from_disk_downloads_its_notebook_and_results(book_build, tab):
    tab.goto((book_build[1] / "book/executed/table1.html").as_uri())
    saved = {}
    for link in tab.locator("#run-it-yourself a[download]").all():
        with tab.expect_download() as download:
            link.click()
        saved[download.value.suggested_filename] = download.value.path().read_text("utf-8")
    assert json.loads(saved["table1.ipynb"]) == json.loads(
        (book_build[1] / "book/executed/table1.ipynb").read_bytes()
    )
    assert "metric,value" in saved["table1.csv"]


def test_a_search_from_disk_puts_the_title_first_and_gives_an_excerpt(book_build, tab):
    tab.goto(f"{(book_build[1] / 'search.html').as_uri()}?q=own+corpus")
    first = tab.locator("ul.search li").first
    expect(first.locator("a")).to_have_attribute("href", "book/manual/own-corpus.html")
    expect(first.locator(".context")).to_contain_text(re.compile(r"\w+ \w+ \w+"))


@pytest.mark.parametrize("size", [{"width": 1280, "height": 900}, PHONE], ids=["desktop", "phone"])
def test_the_explorer_shows_the_recorded_runs(site, tab, size):
    tab.set_viewport_size(size)
    tab.goto(f"{site}/book/explorer.html")

    expect_run(tab, "table1 method=latent weighting=binary protocol=fair k=100", "accuracy")
    tab.locator("input[name=rank]").press("ArrowRight")
    expect_run(tab, "table1 method=latent weighting=binary protocol=fair k=200", "accuracy")
    tab.locator("input[name=rank]").press("ArrowLeft")
    tab.locator("select[name=corpus]").select_option("20 Newsgroups")
    tab.locator("select[name=method]").select_option("Hybrid SVD, linear SVM")
    expect_run(tab, "hybrid-20newsgroups experiment=rank method=hybrid k=100", "macro_f1")
    expect(tab.locator(".explorer .metric")).to_have_text("Test macro-F1")
    baseline = recorded("hybrid-20newsgroups experiment=rank method=tfidf metric=macro_f1 :.1%")
    expect(tab.locator(".explorer .source")).to_contain_text(baseline)


def test_after_back_the_explorers_numbers_are_those_of_the_corpus_that_it_names(site, tab):
    tab.goto(f"{site}/book/explorer.html")
    tab.locator("select[name=corpus]").select_option("BBC News")
    tab.locator(".explorer .source a").click()
    expect(tab).to_have_url(f"{site}/book/executed/hybrid-bbc.html")
    tab.go_back()
    if tab.locator("select[name=corpus]").input_value() == "BBC News":
        expect_run(tab, "hybrid-bbc experiment=rank method=svd k=100", "macro_f1")
    else:
        expect_run(tab, "table1 method=latent weighting=binary protocol=fair k=100", "accuracy")


def test_the_menu_opens_on_a_phone(site, tab):
    tab.set_viewport_size(PHONE)
    tab.goto(f"{site}/{PAGES[0]}")
    link = tab.locator(".bd-docs-nav a[href$='classify.html']").first
    expect(link).not_to_be_in_viewport()
    tab.locator("button.primary-toggle:visible").click()
    link.click()
    expect(tab).to_have_url(re.compile("classify.html"))


def test_the_menu_folds_away_on_a_desktop(site, tab):
    tab.goto(f"{site}/{PAGES[0]}")
    menu = tab.locator(".bd-docs-nav")
    expect(menu).to_be_in_viewport()
    tab.locator("button.primary-toggle:visible").click()
    expect(menu).not_to_be_in_viewport()


@pytest.mark.parametrize("size", [{"width": 1280, "height": 900}, PHONE], ids=["desktop", "phone"])
def test_search(site, tab, size):
    tab.set_viewport_size(size)
    tab.goto(f"{site}/{PAGES[0]}")
    tab.locator("article, .bd-header-article").locator("button.search-button:visible").or_(
        tab.locator(".search-button-field:visible")
    ).first.click()
    tab.locator("input[type=search]:visible").fill("latent")
    tab.keyboard.press("Enter")
    tab.locator("ul.search li a").first.click()
    expect(tab.locator("article")).to_contain_text("latent", ignore_case=True)
