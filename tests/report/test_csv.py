import pandas as pd
import polars as pl
import pytest

from lsalib.report import page

ROWS = [
    {"=name": " =1+1", "count": 3, "share": -1e-05},
    {"=name": 'é, "b"\nc', "count": 0, "share": None},
    {"=name": "-2.5", "count": -1, "share": 0.5},
    {"=name": None, "count": 7, "share": 1.0},
]
EXPECTED = """\
'=name,count,share\r
' =1+1,3,-1e-05\r
"é, ""b""\nc",0,\r
-2.5,-1,0.5\r
,7,1.0\r
"""


@pytest.mark.parametrize("form", [list, iter, pd.DataFrame, pl.DataFrame])
def test_every_form_of_table_gives_one_file_with_no_formula(form):
    assert page.csv_bytes(form(ROWS)) == EXPECTED.encode("utf-8-sig")


def test_rows_may_lack_columns_and_a_table_may_lack_rows():
    assert page.csv_bytes([{"a": 1}, {"b": 2}]) == b"a,b\r\n1,\r\n,2\r\n"
    assert page.csv_bytes([], if_empty=["a", "b"]) == b"a,b\r\n"
