"""A batch waits before it is committed. What can happen meanwhile?"""

import hashlib
import os
from pathlib import Path

import pytest

from firmware.feedback import Feedback
from firmware.frames import batch
from firmware.teaching.importing import import_paths
from firmware.teaching.teacher import Teacher
from firmware.upkeep import deleting
from firmware.upkeep.merging import merge
from store.errors import DamageError, LookbackError
from store.fact import Draft, Fact
from store.formats.geotag import Geotag
from store.formats.jpeg import with_exif
from store.records import FRAME, VIEW
from store.store import Store
from tests.checking import find_damage
from tests.durability.jobs import write_photos


@pytest.fixture
def photos(tmp_path):
    return write_photos(tmp_path / "photos", 4, 1)


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as store:
        yield store


def frame_of(store, path):
    shot = {"photo": store.photos.put(path.read_bytes()), "source": path.name}
    return store.facts.commit([Draft(FRAME, store.folder.name, shot)])[0]


def purge_before_a_commit(store, frame, monkeypatch, once=lambda: True):
    """As another process would, at the last moment that it can take the lock."""

    def locked():
        if once():
            monkeypatch.undo()
            deleting.delete(store, frame)
            assert deleting.purge(store).photos == 1
        return real()

    real = store.facts.locked
    monkeypatch.setattr(store.facts, "locked", locked)


def test_an_import_outlasts_a_purge_of_its_photo(store, photos, monkeypatch):
    purge_before_a_commit(store, frame_of(store, photos / "0.jpg"), monkeypatch)
    import_paths(store, [photos], Feedback())
    assert store.facts.count(FRAME) == 4 and not list(find_damage(store))


def test_a_merge_outlasts_a_purge_of_its_photo(store, photos, tmp_path, monkeypatch):
    with Store(tmp_path / "theirs") as theirs:
        import_paths(theirs, [photos], Feedback())
    frame = frame_of(store, photos / "0.jpg")
    purge_before_a_commit(store, frame, monkeypatch, lambda: len(list(store.photos.folder.glob("*/*"))) == 4)
    merge(store, theirs.folder, Feedback())
    assert store.facts.get(FRAME, frame.key) is None
    assert store.facts.count(FRAME) == 4 and not list(find_damage(store))


def test_nothing_is_taught_with_a_photo_that_was_just_purged(store, photos):
    deleting.delete(store, frame := frame_of(store, photos / "0.jpg"))
    deleting.purge(store)
    with pytest.raises(DamageError, match="purged"):
        Teacher(store).view("Barn", "door", [frame.value])
    assert not list(find_damage(store))


def test_purge_sees_a_view_that_a_dead_writer_logged_and_did_not_index(store, photos):
    deleting.delete(store, frame := frame_of(store, photos / "0.jpg"))
    view = Fact(Fact.make_id(9, "dead"), VIEW, frame.value["photo"], {"place": "p", "shots": [frame.value]})
    store.facts.log.append([view], store.facts.log.size())
    assert deleting.purge(store).photos == 0 and not list(find_damage(store))


def test_an_exported_copy_of_a_frame_that_still_waits_is_no_second_frame(store, photos):
    jpeg = (photos / "0.jpg").read_bytes()
    tag = Geotag(None, None, None, None, hashlib.sha256(jpeg).hexdigest())
    (photos / "copy.jpg").write_bytes(with_exif(jpeg, tag.written_into, "copy"))
    assert import_paths(store, [photos], Feedback()).counts["frame"] == store.facts.count(FRAME) == 4


def test_a_batch_that_fails_is_not_blamed_on_its_last_file(store, photos, monkeypatch):
    """The others would keep their receipts."""

    def commit(_):
        raise DamageError("index: damaged")

    monkeypatch.setattr(batch, "MOST_FRAMES", 4)
    monkeypatch.setattr(store.facts, "commit", commit)
    with pytest.raises(LookbackError, match="index: damaged"):
        import_paths(store, [photos], Feedback())


def test_a_frame_with_a_bearing_that_two_imports_found_new_is_logged_once(store):
    frame = Draft(FRAME, "key", {"photo": store.photos.put(b"photo"), "bearing": (10.0, "true")})
    assert store.facts.commit([frame])[0].id == store.facts.commit([frame])[0].id


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="needs /proc")
def test_a_merge_syncs_the_photos_that_a_dead_merge_left(store, photos, tmp_path, monkeypatch):
    with Store(tmp_path / "theirs") as theirs:
        photo = frame_of(theirs, photos / "0.jpg").value["photo"]
    store.photos.path(photo).parent.mkdir(parents=True)
    store.photos.path(photo).write_bytes((photos / "0.jpg").read_bytes())
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append(Path(f"/proc/self/fd/{file}").readlink().name)
    )
    merge(store, theirs.folder, Feedback())
    assert synced.index(photo[:2]) < synced.index("facts.log")
