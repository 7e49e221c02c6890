"""What one release stored, the next must open whole."""

import json
import shutil

import pytest

from firmware.feedback import Feedback
from firmware.upkeep import deleting
from firmware.upkeep.merging import merge
from store import tables
from store.checksum import digest
from store.errors import DamageError, LookbackError
from store.fact import Draft
from store.records import DELETION, FRAME, LESSON, MOVE, SAME_VIEW, VERDICT
from store.repair import repair
from store.store import Store
from store.using import using
from store.vetting import SHAPES
from tests.checking import find_damage
from tests.durability.jobs import FORMAT_1, index_with

LATER_KINDS = {VERDICT, MOVE, SAME_VIEW}  # no store of the first release has them
OTHER_LAYOUTS = {
    "a table less": [name for name in tables.TABLES if name != "photos"],
    "a table more": [*tables.TABLES, "later"],
    "another number": ["layout 0" if name.startswith("layout") else name for name in tables.TABLES],
}


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "store")


def entries(store):
    with store.facts.index.tables() as now:
        return [(table, key.decode(), value.decode()) for table, key, value in now.entries()]


def assert_whole(store):
    summary = store.facts.index.summary()
    digests = {kind: f"{value:024x}" for kind, value in summary.digests.items()}
    assert {"counts": summary.counts, "digests": digests} == json.loads(
        FORMAT_1.with_suffix(".json").read_text()
    )
    assert not list(find_damage(store))


def test_a_store_of_format_1_opens_and_merges_whole_with_every_kind_of_fact(old, tmp_path):
    with Store(old) as store, Store(tmp_path / "other") as other:
        assert store.facts.log.marked_bytes() == store.facts.log.size()
        assert {kind for kind in SHAPES if store.facts.count(kind)} == set(SHAPES) - LATER_KINDS
        assert_whole(store)
        merge(other, FORMAT_1, feedback := Feedback())
        assert_whole(other)
    assert not feedback.failures


def test_an_index_that_is_filled_otherwise_has_a_new_layout_number(old):
    with Store(old) as store:
        assert (tables.LAYOUT, digest(entries(store))) == (1, "8f2704fd6a8abb4a3483ee13")


@pytest.mark.parametrize("layout", OTHER_LAYOUTS)
@pytest.mark.parametrize("read_only", [False, True])
def test_an_index_of_another_layout_is_made_again(old, layout, read_only, monkeypatch):
    index_with(old, OTHER_LAYOUTS[layout])
    before = (old / "index/data.mdb").read_bytes()
    monkeypatch.setattr("store.read_only.is_read_only", lambda _: read_only)
    with Store(old) as store:
        assert_whole(store)
    assert ((old / "index/data.mdb").read_bytes() == before) == read_only


@pytest.mark.parametrize("harm", ["its table is missing", "its key is damaged"])
def test_purge_keeps_a_lesson_s_photo_that_the_index_hides(old, harm):
    with Store(old) as store:
        shot = (lesson := next(store.facts.all(LESSON))).value["shot"]
        store.facts.commit([Draft(FRAME, "key", shot), Draft(DELETION, "key", shot["photo"])])
    if harm == "its table is missing":
        index_with(old, OTHER_LAYOUTS["a table less"])
    else:
        key, index = tables.key_of(shot["photo"][: tables.PHOTO_DIGITS], lesson.id), old / "index/data.mdb"
        index.write_bytes(index.read_bytes().replace(key, key.replace(b"/", b".")))
    with Store(old) as store:
        assert deleting.purge(store) == deleting.Purged(0, 0, kept=1)


@pytest.mark.parametrize("harm", [lambda log: log.replace(b"north", b"south"), lambda log: log[:3000]])
def test_it_is_kept_while_it_has_the_only_copy_of_a_fact(old, harm):
    index_with(old, OTHER_LAYOUTS["another number"])
    (old / "facts.end").unlink()
    (old / "facts.log").write_bytes(harm((old / "facts.log").read_bytes()))
    with pytest.raises(DamageError, match=r"facts\.log"):
        Store(old)
    assert not repair(old).lost
    with Store(old) as store:
        assert_whole(store)


def test_it_is_not_taken_from_under_the_release_that_made_it(old, monkeypatch):
    monkeypatch.setattr("store.using.PATIENCE_S", 0)
    index_with(old, OTHER_LAYOUTS["another number"])
    before = (old / "index/data.mdb").read_bytes()
    with using(old), pytest.raises(LookbackError, match="Stop the daemon"):
        Store(old)
    assert (old / "index/data.mdb").read_bytes() == before
