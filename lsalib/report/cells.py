"""What a reader sees of an executed notebook's cells, in the book and in a report alike."""

import copy
import re
from base64 import b64encode
from collections import Counter
from typing import Any, NamedTuple
from urllib.parse import quote

from lsalib.report import page
from lsalib.report.notebooks import Cell, Notebook, tags

Output = dict[str, Any]
IMAGES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif")
# In order of preference. Other forms, such as widgets, need a kernel or a script from the web.
FORMS = ("text/html", *IMAGES, "text/markdown", "text/latex", "text/plain")


class Caption(NamedTuple):
    kind: str  # "figure" or "table"
    text: str
    number: int  # among those of its kind in the notebook
    anchor: str


def data_address(form: str, content: str) -> str:
    """An image as an address. Notebooks store SVG as text, and other images in base 64."""
    encoded = b64encode(content.encode()).decode() if "<" in content else "".join(content.split())
    return f"data:{form};base64,{encoded}"


def _anchor(kind: str, text: str) -> str:
    """A name for links. Made of words, it outlasts new numbers and new figures above it.

    >>> _anchor("table", "Accuracy (%) on 2,000 reviews, by rank and by weighting")
    'table-accuracy-on-reviews-by-rank-and'
    """
    return "-".join([kind, *re.findall("[a-z]+", text.lower())[:6]])


def _paste_images(cell: Cell) -> None:
    attachments = cell.pop("attachments", {})
    for name in sorted(attachments, key=len, reverse=True):  # one name may begin another
        for form, content in attachments[name].items():
            for written in (name, quote(name)):
                address = data_address(form, content)
                cell["source"] = cell["source"].replace(f"attachment:{written}", address)


def _visible(outputs: list[Output]) -> list[Output]:
    for output in outputs:
        if "data" in output:
            output["data"] = {k: output["data"][k] for k in FORMS if output["data"].get(k)}
    return [output for output in outputs if output.get("data") != {}]


def _captioned(outputs: list[Output], seen: Counter[str]) -> list[Output]:
    """Each caption joins its figure or table, in place of the italic line that Jupyter shows."""
    kept, italic = [], None
    for output in outputs:
        if italic is None or output.get("data") != italic:
            kept.append(output)
        italic = None
        recorded = output.get("metadata", {}).get("lsalib", {})
        for key, kind in (("caption", "figure"), ("table", "table")):
            if (text := recorded.get(key)) is not None:
                name = _anchor(kind, text)
                seen.update([kind, f"#{name}"])
                repeat = f"-{seen[f'#{name}']}" if seen[f"#{name}"] > 1 else ""
                recorded["shown"] = Caption(kind, text, seen[kind], name + repeat)
                italic = {"text/markdown": f"*{page.escape(text)}*"}
    return kept


def caption_of(output: Output) -> Caption | None:
    """For an output of `shown`, its caption if `page.figure` or `page.table` made it."""
    return output.get("metadata", {}).get("lsalib", {}).get("shown")


def _without_left_out(cells: list[Cell]) -> list[Cell]:
    """A section, from one ## heading to the next, goes if all it shows is that it is left out."""
    sections: list[list[Cell]] = [[]]
    for cell in cells:
        if cell["cell_type"] == "markdown" and cell["source"].startswith("## "):
            sections.append([])
        sections[-1].append(cell)

    def is_left_out(section: list[Cell]) -> bool:
        outputs = [output for cell in section for output in cell.get("outputs", ())]
        marks = ["left_out" in each.get("metadata", {}).get("lsalib", {}) for each in outputs]
        return bool(marks) and all(marks)

    return [cell for section in sections if not is_left_out(section) for cell in section]


def shown(executed: Notebook) -> list[Cell]:
    """Copies of the cells, with pasted images in place and without what their tags remove."""
    cells, seen = [], Counter[str]()
    for cell in copy.deepcopy(executed["cells"]):
        # Jupyter Book takes remove_cell for remove-cell, and so on.
        cell["metadata"]["tags"] = [re.sub("^remove_", "remove-", tag) for tag in tags(cell)]
        if "remove-cell" in tags(cell):
            continue
        if cell["cell_type"] == "code":
            outputs = [] if "remove-output" in tags(cell) else _visible(cell["outputs"])
            cell["outputs"] = _captioned(outputs, seen)
        else:
            _paste_images(cell)
        cells.append(cell)
    return _without_left_out(cells)
