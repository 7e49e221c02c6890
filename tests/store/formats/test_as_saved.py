"""Text files as Windows, spreadsheets and web pages leave them."""

import pytest

from bench import fuzz
from firmware import settings_file
from store.errors import BadFileError
from store.formats.masks import read_classes

READERS = {reader.name: reader for reader in fuzz.readers()}
TEXTS = [
    name
    for name in READERS
    if name.endswith((".csv", ".toml")) or name in ("classes.txt", "recording.json", "a.pose.json")
]


def read(folder, name, data):
    (folder / name).write_bytes(data)
    return READERS[name].read(folder / name)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return fuzz.lay(tmp_path_factory.mktemp("saved"))


@pytest.mark.parametrize("name", TEXTS)
def test_encodings_and_line_ends_change_nothing(folder, name):
    text, clean = READERS[name].good.decode(), read(folder, name, READERS[name].good)
    for encoding, end in (("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")):
        assert read(folder, name, text.replace("\n", end).encode(encoding)) == clean


@pytest.mark.parametrize(
    "text",
    [
        "```txt\nsky\ngrass\n```\n",
        "sep=,\nsky\ngrass\n",
        "sky;;\ngrass;;\n;;\n",
        '"sky"\n"grass"\n',
        '"sky:0,128,255"\n"grass:0,160,0"\n',
        '"sky:0","128","255"\n"grass:0","160","0"\n',
        "sky:0;128;255\ngrass:0;160;0\n",
        "sky:0\t128\t255\ngrass:0\t160\t0\n",
        "sky:0,128,255,\ngrass:0,160,0,\n,,\n",
    ],
)
def test_a_spreadsheet_neither_renames_nor_renumbers_classes(put, text):
    assert read_classes(put("classes.txt", text)) == ["sky", "grass"]


@pytest.mark.parametrize(("text", "cause"), [("# Ours\nsky\n", "comment"), ("sky:0,128.0,255.0\n", "colour")])
def test_an_unclear_class_list_is_refused(put, text, cause):
    with pytest.raises(BadFileError, match=f"line 1 .*{cause}"):
        read_classes(put("classes.txt", text))


def test_headings_may_be_written_as_words(folder):
    good = READERS["roi.csv"].good
    assert read(folder, "roi.csv", good.replace(b"start_date", b"Start Date"))[0].start.day == 31


def test_a_thousands_separator_is_not_taken_for_a_decimal_comma(folder):
    with pytest.raises(BadFileError, match="thousands"):
        read(folder, "site_info.csv", READERS["site_info.csv"].good.replace(b"1520.5", b'"1,520"'))


def test_settings_copied_from_a_web_page(put):
    assert settings_file.load(put("s.toml", "[mounted]\ninterval_s\xa0=\xa090\n")).mounted.interval_s == 90
