"""A file may lack free pages at its end, and no others."""

import os
from contextlib import closing

import pytest

from store.database import Database
from store.errors import DamageError
from store.free_pages import free_pages

TABLES = ("values",)


def opened(folder):
    return closing(Database(folder, TABLES, durable=False))


def write(db, put=(), delete=(), size=500):
    with db.env.begin(write=True, db=db.tables["values"]) as txn:
        for i in put:
            txn.put(b"%05d" % i, b"v" * size)
        for i in delete:
            txn.delete(b"%05d" % i)


def pages(db):
    return db.env.info()["last_pgno"] + 1


@pytest.fixture
def short(tmp_path):
    """Gives the bytes of a sound file whose last pages were never written, its page size and its values."""
    with opened(tmp_path) as db:
        for _ in range(4):
            write(db, put=range(60))
        write(db, put=range(60, 600), delete=reversed(range(60, 600)))
        data, page_bytes = db.path.read_bytes(), db.env.stat()["psize"]
        assert len(data) < pages(db) * page_bytes
        return data, page_bytes, list(db.walk("values"))


@pytest.mark.parametrize("torn", [b"", b"part of a page, from a commit that never ended"])
def test_a_file_whose_last_pages_were_never_written_is_sound(tmp_path, short, torn):
    data, _, values = short
    (tmp_path / "data.mdb").write_bytes(data + torn)
    with opened(tmp_path) as db:
        assert list(db.walk("values")) == values and db.path.read_bytes() == data + torn
        write(db, put=range(900))
        db.verify(writing=True)


def test_a_file_cut_anywhere_is_refused_or_has_lost_nothing(tmp_path, short):
    data, page_bytes, values = short
    refused = 0
    for size in range(page_bytes // 2, len(data), page_bytes // 2):
        (tmp_path / "data.mdb").write_bytes(data[:size])
        try:
            database = opened(tmp_path)
        except DamageError:
            refused += 1
            continue
        with database as db:
            assert list(db.walk("values")) == values
            db.verify(writing=True)
    assert refused


def test_a_cut_is_refused_though_the_list_of_free_pages_is_whole(tmp_path):
    with opened(tmp_path) as db:
        for _ in range(4):
            write(db, put=range(60))
        write(db, put=[60], size=1_000_000)  # too large for any gap, so it comes last
        page_bytes, commit = db.env.stat()["psize"], db.env.info()["last_txnid"]
    os.truncate(db.path, db.path.stat().st_size - 1)
    assert free_pages(db.path, page_bytes, commit)
    with pytest.raises(DamageError, match="cut short"):
        opened(tmp_path)


def test_a_long_list_of_free_pages_agrees_with_lmdb_s_count(tmp_path):
    with opened(tmp_path) as db:
        write(db, put=range(9000))
        with db.env.begin():  # a reader keeps freed pages from being used again
            write(db, delete=range(9000))
            for i in range(300):
                write(db, put=[i])
        with db.env.begin() as txn:
            stats = db.env.stat(), txn.stat(db.tables["values"])
        used = sum(stat[f"{kind}_pages"] for stat in stats for kind in ("branch", "leaf", "overflow"))
        free = free_pages(db.path, db.env.stat()["psize"], db.env.info()["last_txnid"])
        assert 2 < pages(db) - 2 - used - len(free) < 30  # what is left holds the list itself
