import csv

import pytest

from store.errors import BadFileError
from store.formats.table import MAX_LINE_LENGTH, Skipped, open_table, write_table


def read(path):
    errors = []
    skipped = Skipped(path, errors.append)
    with open_table(path, ("t", "file"), ("note",)) as table:
        rows = list(table.rows(skipped))
    skipped.finish()
    return rows, [error.cause for error in errors]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "t,file\n1,é.jpg\n2,b.jpg",
        "t,file\r1,é.jpg\r2,b.jpg\r",
        "sep=;\r\nMy walk, day 1;;\r\n\r\n File ;T (s);Extra\r\né.jpg;1;x,y\r\n;;\r\nb.jpg;2\r\n",
        "t\tfile\n\n1\té.jpg\t\n 2 \t b.jpg\n",
        '"t", "file","other"\n"1", "é.jpg","two\nlines, ""quoted"""\n2,b.jpg,\n',
    ],
)
def test_as_people_save_it(put, text, encoding):
    rows, errors = read(put("a.csv", text.encode(encoding)))
    assert ([cells for _, cells in rows], errors) == ([["1", "é.jpg", ""], ["2", "b.jpg", ""]], [])


def test_a_bad_row_costs_only_itself(put):
    rows, errors = read(put("a.csv", f't,file\n1,"a\n1,5,b\n{"x" * 3 * MAX_LINE_LENGTH}\n4,d\n'))
    assert rows == [(2, ["1", "a", ""]), (5, ["4", "d", ""])]
    assert errors == [
        "line 3 is left out: 3 cells under a header of 2",
        "line 4 is left out: longer than 100000 characters",
    ]


def test_many_faults_are_summarised(put):
    _, errors = read(put("a.csv", "t,file\n" + "1,2,3\n" * 100))
    assert errors[5:] == ["95 more rows are left out, up to line 101"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("t,name\n", "no column file"), ("t,file,T\n", "two columns"), (bytes(range(256)), "no column")],
)
def test_a_bad_header_is_named(put, content, cause):
    with pytest.raises(BadFileError, match=cause):
        read(put("a.csv", content))


def test_written_text_stays_text(tmp_path):
    row = ["=1+1", "@a", "-x", "\t+1+1", "-3.50", -2.5, None, 'é,"\n']
    write_table(tmp_path / "a.csv", ["h"], iter([row]))
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        written = list(csv.reader(file))
    assert written == [["h"], ["'=1+1", "'@a", "'-x", "'\t+1+1", "-3.50", "-2.5", "", 'é,"\n']]


def test_a_failed_write_keeps_the_old_table(put):
    path = put("a.csv", "old")
    with pytest.raises(ZeroDivisionError):
        write_table(path, ["h"], ([1 / count] for count in (1, 0)))
    assert path.read_text() == "old"
    with pytest.raises(BadFileError, match="cannot be written"):
        write_table(path / "b.csv", ["h"], [])
