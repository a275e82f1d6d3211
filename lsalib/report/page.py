"""What a notebook calls to show things and to record its run.

Records travel in the metadata of ordinary outputs, so an executed notebook carries its own
results whichever tool executed it.
"""

import csv
import hashlib
import io
import json
import os
import re
from base64 import b64decode
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from lsalib.errors import InputError
from lsalib.report import folders, notebooks, parameters

Row = dict[str, Any]
RESULT_COLUMNS = ("dataset", "method", "k", "seed", "metric", "value")
_FORMULA = re.compile(r"\s*(?![+-]\d*\.?\d+$)[=+@-]")
# What a narrow column must not break: 5 ± 1, an interval in brackets, k = 5 and 1e-05.
_NUMBER = r"[\d.e%+−-]{1,12}"
_ONE_PIECE = re.compile(rf"{_NUMBER} ± {_NUMBER}|\({_NUMBER} to {_NUMBER}\)|\bk = \d|\de-\d")


def _emit(data: dict[str, Any], **records: Any) -> None:
    from IPython.display import display

    display(data, raw=True, metadata={"lsalib": records})


def _note(**records: Any) -> None:
    _emit({"text/html": "", "text/plain": ""}, **records)


def escape(text: object) -> str:
    """Make a label, a term or a file name inert in Markdown, HTML and MathJax."""
    line = re.sub(r"[\\`*_{}\[\]<>&$|#~!:@]", lambda m: f"&#{ord(m[0])};", str(text))
    line = " ".join(line.split())
    return f'<span class="tex2jax_ignore">{line}</span>' if re.search(r"[$\\]", str(text)) else line


def say(markdown: str) -> None:
    """Show computed prose. Users' text in it goes through `escape` first."""
    _emit({"text/markdown": markdown})


def summary(markdown: str) -> None:
    """Show the run's answer, which a report repeats at its top."""
    _emit({"text/markdown": markdown}, summary=True)


def leave_out_section() -> None:
    """Say that the parameters skip this section. The book and the report then drop it."""
    _emit({"text/markdown": "This run leaves the section out."}, left_out=True)


def table(frame: Any, index: bool = True, caption: str = "") -> None:
    """Show a data frame, with every cell and the caption as plain text."""
    if index and frame.index.name and frame.columns.names == [None]:
        # pandas gives the index's name a row of its own, but puts the columns' in the corner.
        frame = frame.rename_axis(index=None, columns=frame.index.name)
    html = frame.to_html(index=index, border=0, na_rep="", classes="tex2jax_ignore")
    html = _ONE_PIECE.sub(r'<span style="white-space: nowrap">\g<0></span>', html)
    _emit({"text/html": html}, table=caption)
    if caption:
        say(f"*{escape(caption)}*")


def figure(drawing: Any, caption: str) -> None:
    """Show a matplotlib figure. The caption is plain text, and serves as alt text too."""
    from matplotlib import pyplot
    from PIL import Image

    full, small = io.BytesIO(), io.BytesIO()
    drawing.savefig(full, format="png", dpi=130, bbox_inches="tight", facecolor="white")
    pyplot.close(drawing)
    # A palette takes a third of the space, and executed pages are committed.
    Image.open(full).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(small, "png")
    _emit({"image/png": small.getvalue()}, caption=caption)
    say(f"*{escape(caption)}*")


def record(frame: Any) -> None:
    """Add a tidy data frame, one row a measurement, to the run's results."""
    rows = json.loads(frame.to_json(orient="records", double_precision=12))
    _note(results=[dict.fromkeys(RESULT_COLUMNS) | row for row in rows])


def record_corpus(corpus: Any, source: str, **options: str) -> None:
    """Note that the run depends on `corpus`, which `load_corpus(source, **options)` gave."""
    _note(input={"kind": "corpus", "name": source, "digest": corpus.digest, "options": options})


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def record_file(name: str, path: Path) -> None:
    """Note that the run depends on the file that its parameters call `name`."""
    _note(input={"kind": "file", "name": name, "digest": file_digest(path)})


def _recorded(notebook: Mapping[str, Any], kind: str) -> list[tuple[Any, Any]]:
    outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", ()))
    found = ((output, output.get("metadata", {}).get("lsalib", {})) for output in outputs)
    return [(output, each[kind]) for output, each in found if kind in each]


def records(notebook: Mapping[str, Any], kind: str) -> list[Any]:
    """Every record of one kind in an executed notebook, in order."""
    return [payload for _, payload in _recorded(notebook, kind)]


def figures_of(notebook: Mapping[str, Any]) -> list[tuple[bytes, str]]:
    """Each figure's image and caption."""
    figures = _recorded(notebook, "caption")
    return [(b64decode(output["data"]["image/png"]), caption) for output, caption in figures]


def results_of(notebook: Mapping[str, Any]) -> list[Row]:
    return [row for rows in records(notebook, "results") for row in rows]


def results_digest(rows: list[Row]) -> str:
    return hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest()


def run_path(name: str, cwd: Path, book: Path) -> Path:
    """The executed notebook of a page of the book, or else of a run's folder or file."""
    in_book, own = book / "executed" / f"{name}.ipynb", cwd / Path(name).expanduser()
    if Path(name).name == name and in_book.is_file():
        return in_book
    return own / "notebook.ipynb" if own.is_dir() else own


def _open_run(name: str) -> notebooks.Notebook:
    path = run_path(name, Path(), Path(os.environ.get("LSALIB_BOOK", "book")))
    if path.name == "notebook.ipynb" and path.with_name("sweep.json").exists():
        raise InputError(f"{name} is a sweep: name the folders of its runs.")
    if not path.is_file():
        raise InputError(f"{name!r} is neither a run's folder nor an executed page of the book.")
    return notebooks.read(path)


def read_run(name: str) -> list[Row]:
    """The results of a page of the book or of a run's folder, noted as an input of this run."""
    rows = results_of(_open_run(name))
    _note(input={"kind": "run", "name": name, "digest": results_digest(rows)})
    return rows


def read_parameters(name: str) -> dict[str, Any]:
    """Every parameter's value in a page of the book or in a run's folder."""
    executed = _open_run(name)
    given = executed["metadata"].get("papermill", {}).get("parameters", {})
    return parameters.with_defaults(executed, dict(given))


@cache
def _new_folder() -> Path:
    folders.require_writable(Path("runs"))
    return folders.new_folder(Path("runs"), "notebook")


@cache
def _say_where(folder: Path, cell_number: int) -> None:
    say(f"This run's files are in **{escape(folder)}**.")


def out_dir() -> Path:
    """Where the run's own files go: the runner's folder, or else a new one under runs/."""
    if folder := os.environ.get("LSALIB_OUT"):
        return Path(folder)
    from IPython import get_ipython

    # Once in each cell that asks, so that it still shows after the cell is run again.
    _say_where(_new_folder().absolute(), getattr(get_ipython(), "execution_count", 0))
    return _new_folder()


def _inert(cells: Iterable[Any]) -> list[Any]:
    return [f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in cells]


def _columns(table: Any) -> Mapping[str, Iterable[Any]]:
    if hasattr(table, "notna"):  # a pandas data frame
        return table.astype(object).where(table.notna(), None).to_dict("list")
    if hasattr(table, "get_columns"):  # one of polars
        return table.to_dict(as_series=False)
    rows = list(table)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def csv_bytes(rows: Any, if_empty: Iterable[str] = ()) -> bytes:
    """Rows as a file in which a spreadsheet reads the accents and takes no text for a formula."""
    columns, text = _columns(rows), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_inert(columns or if_empty))
    writer.writerows(zip(*map(_inert, columns.values()), strict=True))
    content = text.getvalue()
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def write_csv(rows: Any, path: Path) -> None:
    """Write a data frame, or rows that are dictionaries, as a CSV file that is safe to open."""
    path.write_bytes(csv_bytes(rows))
