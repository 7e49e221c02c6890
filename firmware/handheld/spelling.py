"""Entering a name with four keys. Each press picks a third of what is left, so a letter takes three."""

from string import ascii_lowercase, digits

from anyascii import anyascii

from firmware.handheld.page import Key, Page
from firmware.handheld.panel import UndoWantedError
from firmware.handheld.ui import Ui
from store.formats.annotation import MAX_NAME_LENGTH
from store.names import tidy

SPACE = "_"  # as it is shown
LETTERS = {
    "a–i": ascii_lowercase[:9],
    "j–r": ascii_lowercase[9:18],
    "s–z space": ascii_lowercase[18:] + SPACE,
}
SIGNS = "-.'/()&+#"
ACCENTED = "".join(filter(str.islower, map(chr, range(0xDF, 0x17F)))) + "șț"


def spell(ui: Ui, title: str, start: str = "") -> str | None:
    """A name, or None if the person gave up."""
    speller = _Speller(ui, title, start)
    while True:
        try:
            return speller.run()
        except UndoWantedError:  # here it means the last letter, and not the last lesson
            speller.undo()


class _Speller:
    def __init__(self, ui: Ui, title: str, text: str) -> None:
        self._ui, self._title, self._text = ui, title, text
        self._quick = False
        self._shown = [text]  # each text so far

    def undo(self) -> None:
        self._shown = self._shown[:-1] or self._shown
        self._text = self._shown[-1]

    def run(self) -> str | None:
        while True:
            label = self._ask([*LETTERS, "Done, more"], "Press the key that has the next letter.")
            if label in LETTERS:
                self._add(self._narrow(LETTERS[label]))
                continue
            name = tidy(self._text)
            label = self._ask(["Save" if name else "Cancel", "Erase" if name else None, "1 é A -", "Back"])
            if label in ("Save", "Cancel"):
                return name or None
            if label == "Erase" and not self._erase():
                return None
            if label == "1 é A -":
                self._add_other()

    def _erase(self) -> bool:
        """False for giving up."""
        while self._text:
            label = self._ask(
                [Key("Erase all", self._title), Key("Erase one", self._title, True), "Cancel", "Back"]
            )
            if label in ("Cancel", "Back"):
                return label == "Back"
            self._text = self._text[:-1] if label == "Erase one" else ""
        return True

    def _add_other(self) -> None:
        last = self._text[-1:]
        forms = _forms_of(last)
        label = self._ask(
            ["0–9", "Accent, capital" if forms else None, "Signs", "Back"],
            "An accent goes on the last letter." if forms else "",
        )
        if label in ("0–9", "Signs"):
            self._add(self._narrow(digits if label == "0–9" else SIGNS))
        elif label != "Back":
            self._text = self._text[:-1] + (self._narrow(forms) or last)

    def _add(self, letter: str) -> None:
        letter = letter.replace(SPACE, " ")
        self._text = (self._text + letter if self._text else letter.upper().strip())[:MAX_NAME_LENGTH]

    def _narrow(self, letters: str) -> str:
        """One of some letters; empty for going back."""
        while len(letters) > 1:
            count = len(letters)
            thirds = filter(None, (letters[count * i // 3 : count * (i + 1) // 3] for i in range(3)))
            groups = {" ".join(each).replace(SPACE, "space"): each for each in thirds}
            letters = groups.get(self._ask([*groups, *[None] * (3 - len(groups)), "Back"]), "")
        return letters

    def _ask(self, keys: list[Key | str | None], hint: str = "") -> str:
        if self._text != self._shown[-1]:
            self._shown.append(self._text)
        about = self._title, self._text
        page = Page(
            self._title,
            [Key(key, about) if isinstance(key, str) else key for key in keys],
            [f"{self._text}▌", "", hint],
        )
        label, self._quick = self._ui.ask(page, self._quick), True
        return label or ""


def _forms_of(letter: str) -> str:
    """The other case of a letter, and its other accents."""
    if not letter.isalpha():
        return ""
    plain = anyascii(letter).lower()[:1]
    forms = [plain, *(each for each in ACCENTED if anyascii(each)[:1] == plain)]
    forms = [letter.swapcase(), *(each.upper() if letter.isupper() else each for each in forms)]
    return "".join(dict.fromkeys(each for each in forms if len(each) == 1 and each != letter))
