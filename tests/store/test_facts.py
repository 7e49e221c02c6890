import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from store.errors import DamageError, LookbackError
from store.fact import UNDO, Draft, Fact
from store.facts import Action
from store.index import Index
from store.register import Register
from store.store import MARKER, Store
from store.tables import Tables
from tests.checking import find_damage


def standing(store, kind="note"):
    return {fact.key: fact.value for fact in store.facts.all(kind)}


def filled(folder, count=3):
    with Store(folder) as store:
        for i in range(count):
            store.facts.commit([Draft("frame", f"k{i}", {"photo": store.photos.put(b"photo %d" % i)})])
    return folder


def flip(path, at):
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)


def test_the_last_word_stands_and_none_deletes(tmp_path):
    with Store(tmp_path) as store:
        store.facts.commit([Draft("note", "a", 1), Draft("note", "b", 2), Draft("notes", "c", 0)])
        store.facts.commit([Draft("note", "a", 3), Draft("note", "b", None)])
        assert standing(store) == {"a": 3}
        assert store.facts.count("note") == 1
        assert [fact.value for fact in store.facts.index.history("note", "b")] == [2, None]


def test_undo_restores_the_earlier_facts_and_their_digest(tmp_path):
    with Store(tmp_path) as store:
        store.facts.commit([Draft("note", "a", 1)])
        before, action = store.facts.index.summary().digests["note"], Action()
        store.facts.commit([Draft("note", "a", 2)], action)
        store.facts.commit([Draft("note", "b", 3)], action)
        assert store.facts.index.summary().digests["note"] != before
        store.facts.commit([Draft(UNDO, action.id, True)])
        assert (standing(store), store.facts.index.summary().digests["note"]) == ({"a": 1}, before)
        store.facts.commit([Draft(UNDO, action.id, None)])
        assert standing(store) == {"a": 2, "b": 3}


said = st.tuples(
    st.just("note"), st.sampled_from("abc"), st.none() | st.integers(0, 3), st.sampled_from("xy")
)
undone = st.tuples(st.just(UNDO), st.sampled_from("xy"), st.sampled_from([True, None]), st.none())


@given(st.lists(said | undone, max_size=12), st.randoms(use_true_random=False))
def test_the_index_depends_on_the_set_of_facts_alone(tmp_path_factory, drafts, random):
    facts = [Fact(Fact.make_id(i // 2, "ab"[i % 2]), *draft) for i, draft in enumerate(drafts)]
    shuffled = random.sample(facts * 2, 2 * len(facts))
    entries = []
    for order in (facts, shuffled):
        index = Index(tmp_path_factory.mktemp("index"))
        index.add(order, 1)
        with index.tables() as tables:
            entries.append([entry for entry in tables.entries() if entry[0] not in ("summary", "teaching")])
        assert index.summary().counts.get("note", 0) == len(list(index.standing_ids("note")))
        index.close()
    assert entries[0] == entries[1]


def test_photos_and_teaching_are_found_without_the_log(tmp_path):
    one, alike = "a" * 64, "a" * 63 + "b"
    with Store(tmp_path) as store:
        facts, action = store.facts, Action()
        frames = facts.commit(
            [
                Draft("frame", key, {"photo": photo})
                for key, photo in zip("xyz", (one, alike, one), strict=True)
            ]
        )
        view = facts.commit([Draft("view", one, {"place": "p", "shots": [{"photo": one}] * 2})])
        deletion = facts.commit([Draft("deletion", "x", one)], action)
        assert list(facts.index.naming(one)) == [frames[2], *view]
        undo = facts.commit([Draft(UNDO, action.id, True)])
        late = facts.absorb([Fact(Fact.make_id(1, "other"), "place", "p", "Barn")])
        facts.log.path.unlink()
        assert list(facts.index.naming(one)) == [frames[0], frames[2], *view]
        assert list(facts.index.teaching()) == view + deletion + undo + late


def test_a_check_is_not_misled_by_a_writer_and_holds_none_up(tmp_path, monkeypatch):
    def entries(tables):
        other.submit(store.facts.commit, [Draft("note", "a", 1)]).result(timeout=60)
        return real(tables)

    real = Tables.entries
    monkeypatch.setattr(Tables, "entries", entries)
    with ThreadPoolExecutor(1) as other, Store(filled(tmp_path)) as store:
        assert not list(find_damage(store))
        assert standing(store) == {"a": 1}


def test_a_cloned_store_never_repeats_an_id(tmp_path):
    shutil.copytree(filled(tmp_path / "card"), tmp_path / "clone")
    facts = []
    for name in ("card", "clone"):
        with Store(tmp_path / name) as store:
            facts += store.facts.commit([Draft("note", "a", 1)])
    assert facts[0].counter == facts[1].counter == 4
    assert facts[0].id != facts[1].id


def test_threads_lose_no_fact(tmp_path):
    with Store(tmp_path) as store, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: store.facts.commit([Draft("note", str(i), i)]), range(300)))
        assert sorted(standing(store).values()) == list(range(300))
        assert not list(find_damage(store))


@pytest.mark.parametrize("lose", [shutil.rmtree, lambda index: (index / "data.mdb").write_bytes(b"")])
def test_a_lost_index_is_rebuilt_from_the_log(tmp_path, lose, caplog):
    lose(filled(tmp_path) / "index")
    with Store(tmp_path) as store:
        assert store.facts.count("frame") == 3
        assert not list(find_damage(store))
    assert "rebuilding" in caplog.text


def test_a_writer_that_dies_at_any_byte_leaves_a_sound_store(tmp_path):
    line = Fact(Fact.make_id(4, "dead"), "note", "late", 1).encode() + b"\n"
    for cut in (1, 9, len(line) - 1, len(line)):
        with (filled(tmp_path / str(cut)) / "facts.log").open("ab") as log:
            log.write(line[:cut])
        with Store(tmp_path / str(cut)) as store:
            assert not list(find_damage(store))
            store.facts.commit([Draft("note", "next", 2)])
            assert standing(store) == ({"late": 1, "next": 2} if cut == len(line) else {"next": 2})
            assert not list(find_damage(store))


@given(st.data())
def test_any_flipped_byte_of_the_log_is_found(tmp_path_factory, data):
    log = filled(tmp_path_factory.mktemp("store")) / "facts.log"
    flip(log, data.draw(st.integers(0, log.stat().st_size - 1)))
    with Store(log.parent) as store:
        assert any(str(log) in damage for damage in find_damage(store))
        assert store.facts.count("frame") == 3


def test_a_damaged_index_value_is_never_read_as_good(tmp_path):
    index = filled(tmp_path) / "index/data.mdb"
    index.write_bytes(index.read_bytes().replace(b'"key":"k1"', b'"key":"k7"'))
    with Store(tmp_path) as store:
        with pytest.raises(DamageError, match="checksum"):
            store.facts.get("frame", "k1")
        assert any(str(index) in damage for damage in find_damage(store))


def test_lost_and_damaged_photos_are_named(tmp_path):
    lost, damaged, _ = sorted(filled(tmp_path).rglob("*.jpg"))
    lost.unlink()
    flip(damaged, 2)
    with Store(tmp_path) as store:
        assert [damage.split(": ")[0] for damage in find_damage(store)] == [str(lost), str(damaged)]


def test_a_shortened_log_is_not_written_to(tmp_path):
    log = filled(tmp_path) / "facts.log"
    log.write_bytes(log.read_bytes()[:100])
    with Store(tmp_path) as store, pytest.raises(LookbackError, match="cut short"):
        store.facts.commit([Draft("note", "a", 1)])


def test_stale_or_damaged_derived_data_reads_as_absent(tmp_path):
    with Store(tmp_path) as store:
        store.derived.put([("small", "one", b"value")])
        store.derived.put_large("a/large", "one", b"value")
        assert store.derived.get("small", "one") == store.derived.get_large("a/large", "one") == b"value"
        assert store.derived.get("small", "two") is store.derived.get_large("a/large", "two") is None
        flip(tmp_path / "derived/a/large", -1)
        assert store.derived.get_large("a/large", "one") is None
    database = tmp_path / "derived/data.mdb"
    head = database.read_bytes()[:8192]
    for damaged in (head, head.ljust(database.stat().st_size, b"\0")):
        database.write_bytes(damaged)
        with Store(tmp_path) as store:
            assert store.derived.get("small", "one") is None


def test_a_newer_format_is_refused_untouched(tmp_path):
    (tmp_path / MARKER).write_text('{"format": 2}')
    with pytest.raises(LookbackError, match="format 2"):
        Store(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [MARKER]


def test_a_folder_of_other_files_is_not_taken_over(tmp_path):
    (tmp_path / "holiday.jpg").touch()
    with pytest.raises(LookbackError, match="not a store"):
        Store(tmp_path)


def test_two_devices_give_one_name_one_id(tmp_path):
    ids = []
    for device, name in (("a", " Épée  Field"), ("b", "e\u0301pe\u0301e field")):
        with Store(tmp_path / device) as store:
            ids.append(Register(store.facts, "place").enrol(name))
    assert ids[0] == ids[1]


def test_an_opening_that_fails_lets_go_of_the_index(tmp_path, monkeypatch):
    with Store(tmp_path) as store:
        store.facts.commit([Draft("note", "a", 1)])
    shutil.rmtree(tmp_path / "index")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError) as held:
        patch.setattr("store.index.Index.add", lambda *_: 1 / 0)
        Store(tmp_path)
    with Store(tmp_path) as store:
        assert held.tb and store.facts.get("note", "a").value == 1  # the traceback keeps the first alive
