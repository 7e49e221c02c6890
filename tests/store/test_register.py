from hypothesis import given
from hypothesis import strategies as st

from store.fact import Draft
from store.records import PLACE, VIEW, fate_of, listing_of
from store.register import Register
from store.store import Store
from store.tables import Tables

names = st.sampled_from("abcd")


@given(st.sets(names), st.sets(names), st.dictionaries(names, st.none() | names))
def test_any_merges_leave_one_answer_for_each_name_and_a_true_count(tmp_path_factory, used, listed, fates):
    with Store(tmp_path_factory.mktemp("store")) as store:
        store.facts.commit(
            [Draft(PLACE, key, key.upper()) for key in "abcd"]
            + [Draft(VIEW, key, {"place": key, "shots": []}) for key in used]
            + [Draft(listing_of(PLACE), key, True) for key in listed]
            + [Draft(fate_of(PLACE), key, {"into": into}) for key, into in fates.items()]
        )
        register = Register(store.facts, PLACE)
        live = register.live()
        assert register.count() == len(live)
        assert {register.find(name) for name in "abcd"} - {None} == set(live)
        for key, into in fates.items():
            assert register.current(key) == (into and register.current(into))


def test_one_name_is_read_without_the_rest(tmp_path, monkeypatch):
    with Store(tmp_path) as store:
        store.facts.commit([Draft(PLACE, f"id{i}", f"Place {i}") for i in range(50)])
        read, fact = [], Tables.fact
        monkeypatch.setattr(Tables, "fact", lambda tables, key: read.append(key) or fact(tables, key))
        register = Register(store.facts, PLACE)
        assert [register.name(key) for key in ("id7", "other", "")] == ["Place 7", None, None]
        assert len(read) == 1
