"""The count of pending frames is the scan's, whatever has happened to the store."""

import random
import shutil

import lmdb
import pytest

from firmware.analysis import census
from firmware.analysis.results import PARTS, PROVISIONAL, Results
from store.fact import UNDO, Draft
from store.facts import Action
from store.records import DELETION, FRAME, MOVING, PRUNED
from store.store import Store


def add_frame(store, key, dice):
    store.facts.commit([Draft(FRAME, key, {"photo": store.photos.put(dice.randbytes(8)), "source": ""})])


def analyse(results, frame_id, ending=""):
    stamps = {part: stamp + ending for part, stamp in results.stamps().items()}
    results.put(frame_id, stamps, dict.fromkeys(results.stale_parts(frame_id, results.stamps()), 1))


def do_something(store, other, dice):
    facts, results = store.facts, Results(store, dice.choice(["default"] * 5 + ["paper"]))
    key, act = str(dice.randrange(12)), dice.randrange(14)
    frame = facts.get(FRAME, key)
    if act < 3:
        add_frame(store, key, dice)
    elif act < 7:
        for each in list(results.pending())[: dice.randrange(9)]:
            analyse(results, each, PROVISIONAL * (dice.random() < 0.1))
    elif act == 7:
        facts.commit([Draft(MOVING, "car", dice.choice([True, None]))], Action())
    elif act == 8 and frame:
        facts.commit([Draft(DELETION, key, frame.value["photo"])], Action())
    elif act in (9, 10) and (last := facts.index.last_action()):
        facts.commit([Draft(UNDO, last, True)])
    elif act == 11 and frame:
        facts.commit([Draft(PRUNED, key, {"photo": frame.value["photo"]})])
        results.count_pending()  # as if the prune were killed here, and run again
        store.photos.path(frame.value["photo"]).unlink(missing_ok=True)
    elif act == 12:
        add_frame(other, key, dice)
        facts.absorb(list(other.facts.all(FRAME)))
    elif act == 13:
        store.derived.drop([census.KEY] if dice.random() < 0.2 else [])


@pytest.mark.parametrize("seed", range(4))
def test_the_count_is_the_scans(tmp_path, seed):
    dice, seen = random.Random(seed), set()
    with Store(tmp_path / "other") as other:
        for _ in range(3):
            with Store(tmp_path / "store") as store:
                results = Results(store, "default")
                for _ in range(50):
                    do_something(store, other, dice)
                    if dice.random() < 0.6:
                        seen.add(count := results.count_pending())
                        assert count == len(list(results.pending()))
            if dice.random() < 0.5:
                shutil.rmtree(tmp_path / "store/derived")
    assert len(seen) > 3


def test_it_needs_no_scan_and_no_room(tmp_path, monkeypatch):
    def full(_):
        raise lmdb.DiskError

    with Store(tmp_path) as store:
        results, dice = Results(store, "default"), random.Random(0)
        add_frame(store, "a", dice)
        assert results.count_pending() == 1
        monkeypatch.setattr(store.facts.index, "standing_ids", None)
        analyse(results, store.facts.get(FRAME, "a").id)
        add_frame(store, "b", dice)
        assert results.count_pending() == 1
        store.facts.commit([Draft(MOVING, "car", True)])
        monkeypatch.setattr(store.derived, "put", full)
        assert results.count_pending() == 2


def test_held_results_are_pending_until_they_are_stored(tmp_path, monkeypatch):
    monkeypatch.setattr("firmware.analysis.results.LONGEST_HELD_S", 60)
    with Store(tmp_path) as store:
        results = Results(store, "default")
        add_frame(store, "a", random.Random(0))
        results.hold()
        analyse(results, frame_id := store.facts.get(FRAME, "a").id)
        assert results.count_pending() == 1
        results.release()
        assert results.count_pending() == 0
        assert results.get(frame_id, results.stamps()) == dict.fromkeys(PARTS, 1)
