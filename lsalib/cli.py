"""The `lsalib` command. Each subcommand imports what it needs, so that help is instant."""

import gc
import signal
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import click

from lsalib.errors import ConvergenceError, InputError
from lsalib.writing import write_files

Pairs = Sequence[tuple[str, str]]
_FOLDER = click.Path(path_type=Path)
_parameter_option = click.option(
    "-p", "--parameter", "pairs", nargs=2, multiple=True, metavar="NAME VALUE",
    help="Set a parameter. May be repeated.",
)  # fmt: skip


class _Commands(click.Group):
    """Turns the errors that a user can act on into one line, and loads coursework on demand."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, "coursework"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name == "coursework":
            from lsalib.coursework.commands import coursework

            return coursework
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (InputError, ConvergenceError) as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:  # click ends quietly on this one, as after `| head`
            raise
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{place}") from None


def _corpus_digest(source: str, **options: Any) -> str | None:
    from lsalib.text.load import is_at_hand, load_corpus

    try:
        return load_corpus(source, **options).digest if is_at_hand(source) else None
    except InputError:
        return "unreadable"


_data_set_digest = cache(_corpus_digest)  # unlike a user's file, it cannot change meanwhile


def data_digest(recorded: dict[str, Any], folder: Path) -> str | None:
    """Today's digest of a run's corpus or file, or None if it is not on this computer."""
    from lsalib.report.page import file_digest
    from lsalib.text.datasets import DESCRIPTIONS
    from lsalib.text.download import find_data

    name = recorded["name"]
    local = folder / Path(name).expanduser()
    if recorded["kind"] == "file":
        path = local if local.is_file() else find_data(name)
        return file_digest(path) if path else None
    if name in DESCRIPTIONS:
        return _data_set_digest(name, **recorded["options"])
    return _corpus_digest(str(local), **recorded["options"])


def _named(pairs: Pairs) -> dict[str, str]:
    names = [name for name, _ in pairs]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"The parameter {name} is given twice.")
    return dict(pairs)


def _list(heading: str, reasons: dict[str, str]) -> None:
    for name, reason in reasons.items():
        click.echo(f"{heading} {name}: {reason}")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="lsalib")
def main() -> None:
    """Run the book's experiments, on its data or on yours, and build the book."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    gc.set_threshold(100_000)  # or Python searches the rows of a long file for garbage, often
    # Jupyter's installation brings this checker of web addresses. No notebook needs it, and
    # jsonschema would spend most of a second on importing it.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


@main.command("list")
@click.argument("notebook", required=False)
def list_notebooks(notebook: str | None) -> None:
    """List the notebooks, or the parameters of one."""
    from lsalib.report import notebooks, parameters

    if notebook is None:
        known = notebooks.available()
        rows = [(name, notebooks.title(notebooks.read(path))) for name, path in known.items()]
    else:
        source = notebooks.read(notebooks.find(notebook))
        click.echo(f"{notebooks.title(source)}\n")
        declared = parameters.declared(source).values()
        rows = [(f"{p.name}: {p.type} = {p.default!r}", p.help) for p in declared]
    formatter = click.HelpFormatter(max_width=110)
    if rows:
        formatter.write_dl(rows, col_max=40)
    click.echo(formatter.getvalue(), nl=False)


@main.command()
@click.argument("notebook")
@_parameter_option
@click.option("--out", type=_FOLDER, help="Where to write. Default: a new folder under runs/.")
def run(notebook: str, pairs: Pairs, out: Path | None) -> None:
    """Run a notebook, for a report and a table of results."""
    from lsalib.report import pages, parameters
    from lsalib.report.run import Run, run_into

    plan = Run.plan(notebook, _named(pairs))
    folder = run_into(plan, out)
    click.echo(f"Report:  {folder / 'report.html'}\nResults: {folder / 'results.csv'}")
    if page := pages.nearest(plan):
        own = folder.as_posix() if len(folder.parts) > 1 else f"./{folder}"  # or it may be a page
        click.echo("To set it beside the book's page:")
        click.echo(f"  {parameters.command('compare', {'runs': [page, own]})}")


@main.command()
@click.argument("run", type=_FOLDER)
@click.argument("file")
@click.option("--out", type=_FOLDER, required=True, help="The CSV file to write.")
@click.option("--text", default="", help="The column of texts, or several joined by commas.")
@click.option("--sheet", default="", help="The sheet of a workbook.")
@click.option("--encoding", default="", help="The file's encoding, if it is not recognised.")
@click.option("--header", default="", help="The header's row or rows (3, 1-3), or none.")
@click.option("--quoting", default="", help="standard or none, if in doubt.")
def predict(run: Path, file: str, out: Path, **options: str) -> None:
    """Label every row of FILE with RUN, the folder of a run of classify or its model file."""
    from lsalib.prediction import predict_file

    click.echo(f"{predict_file(run, file, out, **options)}\nPredictions: {out}")


@main.command()
@click.argument("notebook")
@click.option(
    "-g", "--grid", nargs=2, multiple=True, required=True, metavar="NAME V1,V2...",
    help="The values to try for a parameter. May be repeated.",
)  # fmt: skip
@_parameter_option
@click.option("--out", type=_FOLDER, help="Where to write. Default: a folder under runs/.")
@click.option("-j", "--jobs", type=click.IntRange(1), help="Runs at once. Default: up to 4.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
def sweep(
    notebook: str,
    grid: Pairs,
    pairs: Pairs,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Run a notebook over a grid. Repeat the command to resume."""
    from lsalib.report import ranking
    from lsalib.report.sweep import Sweep

    _named([*grid, *pairs])
    plan = Sweep.plan(notebook, dict(grid), dict(pairs), out)
    table, failed = plan.execute(data_digest, jobs, scheduler)
    if table:
        click.echo(f"{ranking.as_text(table)}\nResults: {plan.out / 'results.csv'}")
    _list("Failed", failed)
    sys.exit(bool(failed))


@main.command()
@click.option(
    "--execute", "wanted", multiple=True, metavar="stale|all|PAGE",
    help="Execute these pages first. May be repeated.",
)  # fmt: skip
@click.option("--no-html", is_flag=True, help="Only execute, and list the stale pages.")
@click.option("--pdf", "with_pdf", is_flag=True, help="Print the book as one PDF too.")
def build(wanted: Sequence[str], no_html: bool, with_pdf: bool) -> None:
    """Build the book in _build/html, and list its stale pages."""
    from lsalib.report import book, pages, readme
    from lsalib.report.run import BOOK

    if not Path("_config.yml").exists():
        raise InputError("There is no book here (no _config.yml). Make one with: lsalib init DIR")
    if with_pdf and no_html:
        raise InputError("The PDF is printed from the HTML, so --pdf cannot go with --no-html.")
    if with_pdf:
        from lsalib.report import pdf

        with pdf.chromium():  # if it is missing, say so before the pages take their time
            pass
    known = pages.load(BOOK)
    outcome = book.execute(known, wanted, data_digest)
    stale = {name: "; ".join(page.changes(data_digest)) for name, page in known.items()}
    _list("Stale", {name: reason for name, reason in stale.items() if reason})
    _list("Skipped", outcome.skipped)
    _list("Failed", outcome.failed)
    if wanted and not outcome.failed:
        write_files(readme.outdated(Path.cwd()), Path.cwd())
    if not no_html:
        click.echo("Building the book", err=True)
        is_clean = book.build_html(Path.cwd(), with_pdf)
        click.echo(f"Book: {Path('_build/html/index.html')}")
        if not is_clean:
            raise InputError("The book was built, but with the warnings above.")
    sys.exit(bool(outcome.failed))


@main.command()
@click.argument("folder", metavar="DIR", type=_FOLDER)
@click.option("--corpus", metavar="FILE", help="Start a new book on this corpus, and run it.")
@_parameter_option
def init(folder: Path, corpus: str | None, pairs: Pairs) -> None:
    """Copy the book to work in, or start one on your corpus."""
    from lsalib.report import scaffold

    if corpus is not None:
        scaffold.new_book(folder, corpus, _named(pairs))
    elif pairs:
        raise InputError("-p sets parameters for a new book, so it needs --corpus.")
    else:
        scaffold.copy_book(folder)
    click.echo(f"Made {folder}. To read the book, run `lsalib build` there.")
