"""Class lists and tables of places."""

import json
import random

import pytest

from firmware.feedback import Feedback
from firmware.teaching import naming, undoing
from firmware.teaching.importing import import_paths
from firmware.teaching.listing import site_of
from store.formats.positions import from_one
from store.records import CLASS, PLACE
from store.register import Register
from store.store import Store

CAFE = {"Café": {"position": [48.5, -11.25], "note": "Forêt"}}


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as store:
        yield store


def take(store, text, name="places.csv", encoding="utf-8"):
    path = store.folder.parent / name
    path.write_bytes(text.encode(encoding))
    return import_paths(store, [path], Feedback()).receipts[path]


def listed(store, kind=PLACE):
    register = Register(store.facts, kind)
    return {name: site_of(store.facts, register, key) for key, name in register.live().items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "name,lat,lon,note\nCafé,48.5,-11.25,Forêt",
        "Site;North\r\n\r\nID;Place Name;LATITUDE;Long.;Comments\r\n1;Café;48,5;-11,25;Forêt\r\n;;;;\r\n",
        "```csv\nname,lat,lon,note\nCafé,4.85E+01,-11.25,Forêt\nTotal,48.5,-11.25,\n```",
        "Plot\tLat\tLon (°W)\tNotes\rCafé\t48°30'\t11.25\tForêt\r",
        "site|coordinates|description\nCafé|48°30'00\"N 11°15'00\"W|Forêt",
        'name,position,note\nCafé,"W 11 15.0, N 48 30.0",Forêt',
    ],
)
def test_a_table_as_people_save_it(store, text, encoding):
    assert take(store, text, encoding=encoding) == "table of places"
    assert listed(store) == CAFE
    size = store.facts.log.size()
    assert take(store, text, encoding=encoding) == "already known"
    assert store.facts.log.size() == size


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("name,lat,lon\nПоляна,1,2", "cp1251", "CSV UTF-8"),
        ("name,lat,lon\nCafé,1,2", "mac_roman", "CSV UTF-8"),
        ("name,lat,lon\nŁąka,1,2", "cp1250", "CSV UTF-8"),
        ("Gate,1,2", "utf-8", "no column of names"),
        ("name,lat\nGate,1", "utf-8", "only one of"),
    ],
)
def test_an_unclear_table_is_refused(store, text, encoding, cause):
    assert cause in take(store, text, encoding=encoding)
    assert listed(store) == {}


def test_any_spelling_of_a_position_gives_it_back():
    chance = random.Random(0)
    for _ in range(300):
        lat, lon = (chance.randrange(-limit * 3600, limit * 3600) for limit in (90, 180))
        form = chance.choice(
            ["{d}°{m}'{s}\"{h}", "{h} {d} {m} {s}", "{d}:{m}:{s} {h}", "{h}{d}° {dm:.5f}'", "{dd:.7f}"]
        )
        halves = [
            form.format(
                d=abs(it) // 3600,
                m=abs(it) // 60 % 60,
                s=abs(it) % 60,
                dm=abs(it) % 3600 / 60,
                h=letters[it < 0],
                dd=it / 3600,
            ).replace(".", chance.choice(".,"))
            for it, letters in ((lat, "NS"), (lon, "EW"))
        ]
        text = chance.choice([" ", ", ", ";"]).join(halves)
        assert from_one(text) == pytest.approx([lat / 3600, lon / 3600], abs=1e-6), text


@pytest.mark.parametrize(
    "text", ["48,137", "48,1,11", "91, 10", "-48 S, 11 E", "48°61'N 11°E", "48 N 11 N", "nan, 1"]
)
def test_an_unclear_position_is_refused(text):
    with pytest.raises(ValueError, match="not clearly"):
        from_one(text)


def test_an_edited_row_replaces_its_own(store):
    for lat in (1, 2, 1):
        take(store, f"name,lat,lon,note\nGate,{lat},5,post")
        assert listed(store) == {"Gate": {"position": [lat, 5], "note": "post"}}
    take(store, "name,note\ngate,")
    assert listed(store) == {"Gate": {"position": [1, 5]}}


def test_what_was_taken_back_stays_so(store):
    table = "name,lat,lon\nA,1,1\nB,2,2\nC,3,3\nD,4,4"
    take(store, table)
    naming.remove(store.facts, PLACE, "A")
    naming.rename(store.facts, PLACE, "B", "Barn")
    naming.merge(store.facts, PLACE, "C", "D")
    take(store, table + "\nE,5,5")
    undoing.undo(store.facts)
    assert take(store, table + "\nE,5,5") == "already known"
    assert listed(store) == {"Barn": {"position": [2, 2]}, "D": {"position": [4, 4]}}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("classes.txt", "__ignore__\nSky\n\ngrass:0,255,0\n"),
        ("Classes.CSV", "Our classes\nID;Class Name;Note\n1;sky;\n2;Grass;green"),
        ("classes.csv", "0,sky\n1,grass"),
        ("classes.csv", "sky, grass"),
    ],
)
def test_a_class_list(store, name, text):
    assert take(store, text, name) == "class list"
    assert list(listed(store, CLASS)) == ["grass", "sky"]
    naming.remove(store.facts, CLASS, "sky")
    assert take(store, text, name) == "already known"
    assert list(listed(store, CLASS)) == ["grass"]


def test_the_command_names_bad_rows_and_takes_the_rest(lookback, tmp_path):
    (tmp_path / "places.csv").write_text("name,lat,lon,note\nA,95,1,\nGate,1.5,2,post\n,1,1,\ngate,3,3,\n")
    done = lookback("import", tmp_path / "places.csv", exits=1)
    assert [f"line {line} is left out" in done.stderr for line in (2, 3, 4, 5)] == [True, False, True, True]
    assert lookback("places", "list").stdout == "Gate: 0 views; 1.500000, 2.000000; post\n"
    shown = json.loads(lookback("places", "show", "gate", "--json").stdout)
    assert shown == {"name": "Gate", "position": [1.5, 2], "note": "post", "views": []}


def test_each_file_gets_a_receipt(store, teaching, tmp_path):
    (tmp_path / "bad.jpg").write_text("no photo")
    imported = import_paths(store, [teaching / "lessons/0.jpg", tmp_path / "bad.jpg"], Feedback())
    assert imported.receipts[teaching / "lessons/0.labels.png"] == "lesson"
    assert imported.refused == {tmp_path / "bad.jpg"}
    assert "JPEG" in imported.receipts[tmp_path / "bad.jpg"]
