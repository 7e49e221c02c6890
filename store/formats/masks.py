"""`NAME.labels.png` with `classes.txt`: what the values or colours of a mask mean."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from store.errors import BadFileError
from store.formats.annotation import MAX_CLASSES, NOT_CLASSES, Annotation, check_class_name, used_values
from store.formats.colours import Colour
from store.formats.colours import class_colour as class_colour
from store.formats.files import find_file, read_text
from store.formats.mask_file import MaskFile, read_mask_file
from store.names import fold, tidy
from vision.arrays import UNKNOWN, Mask
from vision.geometry import Size

MASK_ENDING = ".labels.png"
CLASS_LIST = "classes.txt"
BLACK = (0, 0, 0)  # "unknown" in a guess
_VOID = (224, 224, 192)  # the outlines in PASCAL VOC
# A spreadsheet takes the commas for cells, and may quote them or change the separator.
_NEXT = r'(?:"? ?[,;] ?"?| )'
_COLOURED = re.compile(rf'"?(.*?): ?(\d{{1,3}}){_NEXT}(\d{{1,3}}){_NEXT}(\d{{1,3}}) ?(:.*|[",; ]*)')
_NO_LINE = re.compile(r"```\w*|sep=.?")  # what comes with pasted text, and Excel's hint


def read_mask(path: Path, photo_size: Size, confirmed: bool = False) -> Annotation | None:
    """None for a guess of Lookback's that nobody changed, unless it is `confirmed`."""
    file = read_mask_file(path)
    if file.is_guess and not confirmed:
        return None
    check_size(path, file, photo_size)
    class_list = find_file(path.parent, CLASS_LIST)
    if class_list is None:
        raise BadFileError(path, f"has no {CLASS_LIST} beside it to name its values")
    entries = [split_colour(line) for line in _lines(class_list)]
    names = read_classes(class_list)
    declared = [(name, colour) for name, colour in entries if colour]
    file = greys_as_colours(file, declared)
    if not file.is_guess and (file.in_colour or (declared and file.palette)):
        # A paint program flattens a guess to the colours that Lookback gave its classes.
        own = [(name, class_colour(name)) for name in names if name]
        return by_colour(path, file, declared or own, CLASS_LIST)
    values = _through_grey_palette(file, len(names))
    used = used_values(values)
    _check_numbering(path, used, names)
    _check_colours(path, used, names, file.palette)
    return Annotation.of(names, values)


def check_size(path: Path, file: MaskFile, photo_size: Size) -> None:
    height, width = file.values.shape
    if (width, height) != photo_size:
        hint = "; draw it on the upright photo" if (height, width) == photo_size else ""
        raise BadFileError(
            path, f"is {width}x{height} but its photo is {photo_size[0]}x{photo_size[1]}{hint}"
        )


def greys_as_colours(file: MaskFile, declared: Sequence[tuple[str, Colour]]) -> MaskFile:
    """The greys of an RGB mask are colours if the list declares each, and otherwise class numbers."""
    known = {BLACK, *(colour for _, colour in declared)}
    return file.as_colours if declared and file.as_colours and set(file.as_colours.palette) <= known else file


def by_colour(path: Path, file: MaskFile, declared: Sequence[tuple[str, Colour]], listing: str) -> Annotation:
    """Black is not annotated, unless a class has it."""
    names = [NOT_CLASSES[0]] * UNKNOWN
    for value in used_values(file.values):
        colour = file.palette[value] if value < len(file.palette) else (value, value, value)
        owners = sorted({fold(name): name for name, own in declared if own == colour}.values())
        if len(owners) > 1:
            raise BadFileError(
                path, f"has the colour {colour}, which {listing} gives to {' and '.join(owners)}"
            )
        if owners:
            names[value] = owners[0]
        elif colour not in (BLACK, _VOID):
            raise BadFileError(path, f"has the colour {colour}, which {listing} does not declare")
    return Annotation.of(names, file.values)


def split_colour(line: str) -> tuple[str, Colour | None]:
    """The name and colour in `name:R,G,B`, which may go on with VOC's parts and actions."""
    found = _COLOURED.fullmatch(tidy(line))
    return (tidy(found[1]), (int(found[2]), int(found[3]), int(found[4]))) if found else (line, None)


def _lines(path: Path) -> list[str]:
    """Without the empty cells and the quotes that a spreadsheet adds."""
    lines = [tidy(line) for line in re.split(r"\r\r?\n|[\r\n]", read_text(path))]
    lines = [line if line.strip(",; ") else "" for line in lines if not _NO_LINE.fullmatch(line)]
    if all(line.endswith((",", ";")) for line in lines if line):
        lines = [line.rstrip(",; ") for line in lines]
    if all(line[0] == line[-1] == '"' or not re.search('[",]', line) for line in lines if line):
        lines = [line[1:-1].replace('""', '"') if line.startswith('"') else line for line in lines]
    return "\n".join(lines).rstrip().split("\n")


def is_guess(path: Path) -> bool:
    """Whether this is a guess of Lookback's that nobody changed."""
    try:
        return read_mask_file(path).is_guess
    except BadFileError:
        return False


def read_classes(path: Path) -> list[str]:
    """A name for each line up to the last name; "" for a blank line."""
    names = [split_colour(line)[0] for line in _lines(path)]
    if len(names) > MAX_CLASSES:
        raise BadFileError(path, f"has {len(names)} lines, over the limit of {MAX_CLASSES} classes")
    for line, name in enumerate(names, 1):
        check_class_name(path, f"line {line}", name)
        if name.startswith("# "):
            raise BadFileError(path, f"line {line} is a comment, so the numbering is unclear; remove it")
        if re.search(r": ?\d[^,;]*[,;].*[,;]", name):
            raise BadFileError(path, f"line {line} has a colour that is not as in sky:0,128,255")
    return names if any(names) else []


def _check_numbering(path: Path, used: list[int], names: list[str]) -> None:
    if undeclared := [str(value) for value in used if value >= len(names)]:
        listed = ", ".join(undeclared[:5]) + (" and more" if undeclared[5:] else "")
        raise BadFileError(
            path,
            f"has pixel value {listed}, but {CLASS_LIST} names only {len(names)} classes, counted from 0",
        )
    if "" in names[: max(used, default=-1) + 1]:
        line = names.index("") + 1
        raise BadFileError(path, f"line {line} of {CLASS_LIST} is blank, so the numbering is unclear")


def _check_colours(path: Path, used: list[int], names: list[str], palette: list[Colour]) -> None:
    """A corrected guess shows by its colours if an editor renumbered it, or it lies beside another list."""
    owners = {class_colour(name): name for name in names}
    shown = {value: palette[value] for value in used if value < len(palette)}
    if owners.keys().isdisjoint(shown.values()):
        return
    owners[BLACK] = "unknown"
    for value, colour in shown.items():
        if colour in owners and colour != class_colour(names[value]):
            raise BadFileError(
                path,
                f"value {value} has the colour of {owners[colour]!r}, but {CLASS_LIST} calls it "
                f"{names[value]!r}; keep the palette's order, and the {CLASS_LIST} that came with it",
            )


def _through_grey_palette(file: MaskFile, class_count: int) -> Mask:
    """Editors shrink a grey picture by listing its greys in a palette; then the greys are the numbers."""
    greys = [red for red, green, blue in file.palette if red == green == blue]
    highest = max(set(greys) - {UNKNOWN}, default=0)
    if not 0 < highest < class_count or not len(greys) == len(file.palette) == len(used_values(file.values)):
        return file.values
    numbers: Mask = np.array(greys + [UNKNOWN] * (256 - len(greys)), np.uint8)[file.values]
    return numbers
