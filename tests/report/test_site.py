"""What a notebook can hold, in a report and in a small book, and that book as a PDF."""

import io
import json
import shutil
import sys
from base64 import b64encode
from contextlib import nullcontext
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from nbformat import v4
from PIL import Image
from pypdf import PdfReader

from lsalib.report import book, cells, notebooks, page, pdf, standalone
from lsalib.writing import write_files

CAPTION = "Is <b>k</b> *worth* $2 or $3?"
FILES = {
    "_toc.yml": "format: jb-book\nroot: book/intro\nchapters: [{file: book/executed/plain}]",
    "book/runs.yml": "plain: {notebook: plain}",
    "book/refs.bib": "@book{a, title={T}, author={Ann Author}, year=2000, publisher={P}}",
    "book/intro.md": """# Small book

See [the page](executed/plain.ipynb), [the web](https://example.org/) and
<a href="executed/plain.html#end">its end</a>.

```python
from lsalib.report import page

page.escape(other.page.escape)
```

```{eval-rst}
.. autofunction:: lsalib.report.page.escape
```
""",
}


def picture(form, colour):
    file = io.BytesIO()
    Image.new("RGB", (900, 40), colour).save(file, form)
    return b64encode(file.getvalue()).decode()


def output(data, **recorded):
    return v4.new_output("display_data", data, metadata={"lsalib": recorded})


def code(name, *outputs):
    outputs = outputs or [v4.new_output("stream", text=f"\x1b[31mout_{name}\x1b[0m")]
    return v4.new_code_cell(f"in_{name}", outputs=list(outputs), metadata={"tags": [name]})


def ordinary_notebook():
    italic = output({"text/markdown": f"*{page.escape(CAPTION)}*"})
    figure = output({"image/png": picture("png", "red")}, caption=CAPTION)
    row = "".join(f"<td>column_{n}</td>" for n in range(14))
    table = output({"text/html": f"<table><tr>{row}</tr></table>"}, table=CAPTION)
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    pasted = {"my shot.png": {"image/png": picture("png", "blue")}}
    cells = [
        v4.new_markdown_cell("# Plain\n\n### Deep\n\n~~struck~~"),
        v4.new_markdown_cell("![pasted here](attachment:my%20shot.png)", attachments=pasted),
        v4.new_markdown_cell("gone", metadata={"tags": ["remove_cell"]}),
        v4.new_raw_cell("gone"),
        code("remove-output", figure, italic),
        code("shown", figure, italic, table, italic, figure, italic),
        *map(code, ["remove-cell", "remove-input", "hide-output", "hide-cell", "hide-input"]),
        code(
            "forms",
            output({"image/jpeg": picture("jpeg", "green"), "text/plain": "gone"}),
            output({"image/svg+xml": svg, "text/plain": "gone"}),
            output({"text/latex": "$\\displaystyle x^2$", "text/plain": "gone"}),
            output({"application/vnd.jupyter.widget-view+json": {}, "text/plain": "A slider"}),
            output({"application/json": {"a": 1}}),
            v4.new_output("error", ename="E", evalue="", traceback=["\x1b[31mOn purpose\x1b[0m"]),
        ),
        v4.new_markdown_cell('<p id="end" style="break-before: page">The end</p>'),
    ]
    kernel = {"name": "python3", "display_name": "Python", "language": "python"}
    return json.loads(json.dumps(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})))


@pytest.fixture(scope="module")
def html(tmp_path_factory):
    root = tmp_path_factory.mktemp("mon livre")
    shutil.copy(notebooks.HOME / "_config.yml", root)
    shutil.copytree(notebooks.HOME / "book/_static", root / "book/_static")
    plain = notebooks.encode(ordinary_notebook())
    files = {name: text.encode() for name, text in FILES.items()}
    write_files(files | {"notebooks/plain.ipynb": plain, "book/executed/plain.ipynb": plain}, root)
    assert book.build_html(root)
    return root / "_build/html"


def parse(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


@pytest.fixture(params=["report", pytest.param("book", marks=pytest.mark.slow)])
def shown(request, monkeypatch):
    if request.param == "book":
        return parse(request.getfixturevalue("html") / "book/executed/plain.html").article
    monkeypatch.setattr(standalone, "_record", lambda executed: "")
    return BeautifulSoup(standalone.render(ordinary_notebook()), "html.parser").body


def test_figures_and_tables_have_a_caption_a_number_and_a_link(shown):
    names = ["figure-is-b-k-b-worth-or", "table-is-b-k-b-worth-or", "figure-is-b-k-b-worth-or-2"]
    assert [figure["id"] for figure in shown("figure")] == names
    for figure, label in zip(shown("figure"), ["Figure 1", "Table 1", "Figure 2"], strict=True):
        assert figure.figcaption.text.strip("#\n") == f"{label} {CAPTION}"
        assert figure.figcaption.a["href"] == f"#{figure['id']}"
    assert shown.figure.img["alt"] == CAPTION
    assert shown.text.count("worth") == 3


def test_tags_remove_and_fold(shown):
    for removed in ("gone", "in_remove-cell", "out_remove-cell", "in_remove-input"):
        assert removed not in shown.text
    folded = "".join(details.text for details in shown("details"))
    for name in ("out_hide-output", "out_hide-cell", "in_hide-cell", "in_hide-input"):
        assert name in folded
    for name in ("out_remove-input", "out_hide-input"):
        assert name in shown.text and name not in folded


def test_pasted_images_and_other_forms_of_output(shown):
    pasted = shown.find("img", alt="pasted here")
    assert pasted["src"] == f"data:image/png;base64,{picture('png', 'blue')}"
    assert len(shown("img")) == 5
    assert shown.select("math, .math") and shown.s.text == "struck"
    assert "A slider" in shown.text and "On purpose" in shown.text and "\x1b" not in shown.text


def test_a_section_that_only_says_it_is_left_out_is_dropped():
    skipped = output({"text/markdown": "left out"}, left_out=True)
    record = output({"text/html": "", "text/plain": ""}, results=[])
    source = [
        *(v4.new_markdown_cell("## Skipped"), code("a", record), code("b", skipped)),
        *(v4.new_markdown_cell("## Partly"), code("c"), code("d", skipped)),
        v4.new_markdown_cell("## Prose"),
    ]
    kept = [cell["source"] for cell in cells.shown({"cells": source})]
    assert kept == ["## Partly", "in_c", "in_d", "## Prose"]


def test_a_table_has_one_row_of_headings_and_keeps_each_figure_in_one_piece(monkeypatch):
    emitted = []
    monkeypatch.setattr(page, "_emit", lambda data, **records: emitted.append(data))
    texts = ["65.1 ± 10.2", "+0.9 (−0.1 to +1.0)", "<b>(from 1 to 2)</b>"]
    page.table(pd.DataFrame({"score": texts}).rename_axis("run"))
    table = BeautifulSoup(emitted[0]["text/html"], "html.parser")
    assert [[cell.text for cell in row("th")] for row in table.thead("tr")] == [["run", "score"]]
    assert [cell.text for cell in table("td")] == texts
    assert [piece.text for piece in table("span")] == ["65.1 ± 10.2", "(−0.1 to +1.0)"]


def test_markup_in_a_formula_stays_text():
    assert "<script" not in standalone.maths(r"\text{<script>alert(1)</script>}")


@pytest.mark.slow
def test_names_in_code_link_to_their_source(html):
    (link,) = parse(html / "book/intro.html").select("pre a")
    file, _, name = link["href"].partition("#")
    assert link.text == "page.escape"
    assert "def escape" in parse(html / "book" / file).find(id=name).text


@pytest.mark.slow
def test_on_a_phone_a_wide_table_says_that_it_scrolls_and_a_figure_opens(html, tab):
    tab.set_viewport_size({"width": 375, "height": 700})
    tab.goto((html / "book/executed/plain.html").as_uri())
    tab.wait_for_selector("figure .cut-off")
    tab.locator("figure img").first.click()
    tab.wait_for_url("**/*.png")


@pytest.mark.slow
def test_the_pdf(html, browser, monkeypatch):
    assert not parse(html / "book/intro.html").select(".as-pdf")
    monkeypatch.setattr(pdf, "chromium", lambda: nullcontext(browser))
    printed = PdfReader(pdf.write(html))
    assert (
        html / "book" / parse(html / "book/intro.html").select_one(".as-pdf a")["href"]
    ).exists()

    contents, first, *rest = (" ".join(sheet.extract_text().split()) for sheet in printed.pages)
    assert "Small book 1 Plain 2" in contents
    assert "2" in rest[0].split() and "Plain" in rest[0]
    assert "out_hide-cell" in "".join(rest) and "column_13" in "".join(rest)
    assert "out_hide-input" in "".join(rest) and "in_hide-input" not in "".join(rest)
    assert [printed.get_destination_page_number(each) for each in printed.outline] == [1, 2]
    links = [note.get_object() for note in printed.pages[1]["/Annots"]]
    assert [link["/A"]["/URI"] for link in links if "/A" in link] == ["https://example.org/"]
    targets = [each["/Dest"][0] for each in links if "/Dest" in each]
    assert printed.pages[2].indirect_reference in targets
    assert "The end" in rest[-1] and printed.pages[-1].indirect_reference in targets


def test_a_pdf_without_its_extra_is_refused_in_one_line(workspace, refusal, monkeypatch):
    Path("_config.yml").touch()
    monkeypatch.setitem(sys.modules, "pypdf", None)
    monkeypatch.delitem(sys.modules, "lsalib.report.pdf", raising=False)
    monkeypatch.delattr("lsalib.report.pdf", raising=False)
    assert "extra `pdf`" in refusal("build", "--pdf")
