import hashlib
import io
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pytest
import simplejpeg
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from PIL.ExifTags import GPS, IFD, Base

from store.errors import BadFileError
from store.formats import pixels
from store.formats.jpeg import check_jpeg
from store.formats.photo import decode, photo_from_bytes, read_jpeg, read_photo


def exif(orientation=1, camera=None, gps=None):
    tags = Image.Exif()
    tags[Base.Orientation] = orientation
    tags.get_ifd(IFD.Exif).update(camera or {})
    tags.get_ifd(IFD.GPSInfo).update(gps or {})
    return tags.tobytes()


def test_a_jpeg_is_kept_byte_for_byte(put, picture):
    data = picture() + b"a video that a phone appended"
    photo = read_photo(put("a.JPG", data))
    assert (photo.jpeg, photo.digest, photo.size) == (data, hashlib.sha256(data).hexdigest(), (64, 48))
    assert (photo.taken, photo.position, photo.hfov_deg) == (None, None, None)
    assert read_jpeg(put("b.jpg", data)) == data


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation(picture, kind, orientation):
    data = picture(kind=kind, exif=exif(orientation))
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    photo = photo_from_bytes(data, "a")
    image, size = decode(photo.jpeg, 10**6)
    assert photo.size == size == upright.size
    assert np.abs(image - np.asarray(upright, float)).mean() < 4


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "L"},
        {"mode": "CMYK"},
        {"progressive": True},
        {"kind": "MPO", "save_all": True, "append_images": [Image.new("RGB", (8, 8))]},
        {"kind": "PNG", "mode": "RGBA"},
        {"kind": "PNG", "mode": "LA"},
        {"kind": "PNG", "mode": "P"},
    ],
)
def test_kinds_of_picture(picture, options):
    data = picture(**options)
    image, _ = decode(photo_from_bytes(data, "a").jpeg, 10**6)
    assert image.shape == (48, 64, 3)
    assert np.abs(image - np.asarray(Image.open(io.BytesIO(data)).convert("RGB"), float)).mean() < 4


@pytest.mark.parametrize(
    ("source", "grey"),
    [(Image.fromarray(np.full((8, 8), 100 * 257, np.uint16)), 100), (Image.new("RGBA", (8, 8)), 255)],
)
def test_sixteen_bits_are_scaled_and_transparency_is_white(tmp_path, source, grey):
    source.save(tmp_path / "a.png")
    assert np.abs(decode(read_jpeg(tmp_path / "a.png"), 64)[0].astype(int) - grey).max() <= 1


@pytest.mark.parametrize("flaw", [b"", b"stray"])
@pytest.mark.parametrize(
    ("size", "shape"), [((640, 480), (240, 320)), ((500, 375), (375, 500)), ((1301, 975), (244, 326))]
)
def test_decoding_is_reduced_also_with_stray_bytes_in_the_header(picture, size, shape, flaw):
    data = picture(size).replace(b"\xff\xc4", flaw + b"\xff\xc4", 1)
    image, full = decode(photo_from_bytes(data, "a").jpeg, 320 * 240)
    assert (image.shape[:2], full) == (shape, size)


@pytest.mark.parametrize("progressive", [False, True])
def test_no_part_of_a_file_passes_for_the_whole(picture, progressive):
    thumbnail = picture((8, 8))
    data = picture((24, 16), progressive=progressive, exif=exif() + thumbnail)
    for length in range(len(data)):
        for padding in (b"", bytes(len(data) - length)):
            with pytest.raises(BadFileError, match=r"^a\.jpg: "):
                check_jpeg(data[:length] + padding, "a.jpg")


def test_bad_files_are_named(put, picture, tmp_path):
    jpeg, png = picture((200, 200)), picture(kind="PNG")
    huge = bytearray(jpeg)
    struct.pack_into(">HH", huge, jpeg.index(b"\xff\xc0") + 5, 20000, 20000)
    for path, cause in [
        (tmp_path / "absent.jpg", "no such file"),
        (tmp_path, "is a folder"),
        (put("empty.jpg", b""), "is empty"),
        (put("text.jpg", "<html>"), "not a JPEG"),
        (put("half.jpg", jpeg[: len(jpeg) // 2]), "half-written"),
        (put("closed.jpg", jpeg[: len(jpeg) // 2] + b"\xff\xd9"), "part of the picture is missing"),
        (put("half.png", png[: len(png) // 2]), "half-written"),
        (put("huge.jpg", huge), "120 megapixels"),
    ]:
        with pytest.raises(BadFileError, match=cause) as caught:
            read_photo(path)
        assert caught.value.path == path


@given(
    kind=st.sampled_from(["JPEG", "PNG"]), changes=st.dictionaries(st.integers(0, 400), st.integers(0, 255))
)
def test_a_damaged_photo_is_refused_or_can_be_decoded(picture, kind, changes):
    data = bytearray(picture(kind=kind, exif=exif(6, {Base.DateTimeOriginal: "2026:06:21 14:00:00"})))
    for at, byte in changes.items():
        data[at] = byte
    photo = None
    with suppress(BadFileError):
        photo = photo_from_bytes(bytes(data), "a")
    assert photo is None or decode(photo.jpeg, 100)[1] == photo.size


NOON = {Base.DateTimeOriginal: "2026:06:21 12:00:00"}
FIX = {GPS.GPSDateStamp: "2026:06:21", GPS.GPSTimeStamp: (6.0, 29.0, 58.0)}


@pytest.mark.parametrize(
    ("camera", "gps", "expected"),
    [
        (NOON, {}, datetime(2026, 6, 21, 12)),
        (NOON | {Base.OffsetTimeOriginal: "   :  "}, {}, datetime(2026, 6, 21, 12)),
        (
            NOON | {Base.OffsetTimeOriginal: "-07:00", Base.SubsecTimeOriginal: "05"},
            {},
            datetime(2026, 6, 21, 12, 0, 0, 50000, timezone(timedelta(hours=-7))),
        ),
        (NOON, FIX, datetime(2026, 6, 21, 6, 30, tzinfo=UTC)),
        (NOON, FIX | {GPS.GPSTimeStamp: (6.0, 22.0, 0.0)}, datetime(2026, 6, 21, 12)),
        ({}, FIX, datetime(2026, 6, 21, 6, 29, 58, tzinfo=UTC)),
        ({Base.DateTimeOriginal: "0000:00:00 00:00:00"}, {}, None),
    ],
)
def test_time_taken(picture, camera, gps, expected):
    assert photo_from_bytes(picture(exif=exif(1, camera, gps)), "a").taken == expected


@pytest.mark.parametrize(
    ("degrees", "expected"), [((10.0, 30.0, 0.0), (-10.5, -10.5)), ((0.0, 0.0, 0.0), None)]
)
def test_position(picture, degrees, expected):
    gps = {
        GPS.GPSLatitudeRef: "S",
        GPS.GPSLatitude: degrees,
        GPS.GPSLongitudeRef: "W",
        GPS.GPSLongitude: degrees,
    }
    assert photo_from_bytes(picture(exif=exif(gps=gps)), "a").position == expected


@pytest.mark.parametrize(("orientation", "hfov_deg"), [(1, 39.6), (6, 27.0)])
def test_field_of_view_of_a_50_mm_lens(picture, orientation, hfov_deg):
    data = picture((60, 40), exif=exif(orientation, {Base.FocalLengthIn35mmFilm: 50}))
    assert photo_from_bytes(data, "a").hfov_deg == pytest.approx(hfov_deg, abs=0.05)


def test_a_large_progressive_jpeg_is_decoded_alone(monkeypatch):
    def is_free():
        if taken := pixels._ONE_LARGE.acquire(blocking=False):
            pixels._ONE_LARGE.release()
        return taken

    def watched(*args, **options):
        with ThreadPoolExecutor(1) as other:
            free.append(other.submit(is_free).result())
        return real(*args, **options)

    free, real = [], simplejpeg.decode_jpeg
    monkeypatch.setattr(simplejpeg, "decode_jpeg", watched)
    for progressive in (False, True):
        Image.new("RGB", (4000, 2000)).save(out := io.BytesIO(), "JPEG", progressive=progressive)
        decode(photo_from_bytes(out.getvalue(), "a.jpg").jpeg, 1000)
    assert free == [True, True, False, False]
