"""Which files of an inbox bear on which others, going by their names."""

from pathlib import Path

from store.formats.companions import PHOTO_ENDINGS, split_name
from store.formats.masks import CLASS_LIST, MASK_ENDING
from store.formats.voc import LABEL_MAP, MASKS


def _split(name: str) -> tuple[str, str, str]:
    folder, slash, base = name.rpartition("/")
    return folder + slash, *split_name(Path(base))


def family(name: str) -> tuple[str, str]:
    """Shared by a photo, its pose, its annotations and the other half of its pair. Sorts by name first."""
    folder, stem, _ = _split(name)
    return stem.removesuffix(".a").removesuffix(".b"), folder


def is_photo(name: str) -> bool:
    return _split(name)[2] in PHOTO_ENDINGS and key_of(name) is None


def is_annotation(name: str) -> bool:
    return _split(name)[2] in (MASK_ENDING, ".json")


def annotations_of(photo: str) -> list[str]:
    stem = photo.rpartition(".")[0]
    return [stem + MASK_ENDING, stem + ".json"]


def key_of(name: str) -> str | None:
    """For a mask, the list that names its values, in lower case."""
    lower = name.lower()
    if lower.endswith(MASK_ENDING):
        return lower[: lower.rfind("/") + 1] + CLASS_LIST
    at = f"/{lower}".rfind(f"/{MASKS.lower()}/")
    return lower[:at] + LABEL_MAP if at >= 0 else None
