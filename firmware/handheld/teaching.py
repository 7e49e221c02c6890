"""Teach: aim and dab, or answer questions. Lookback guesses first, and the person confirms on a still photo.

Questions are about the view in front of the person. A 1-bit picture is enough to find a spot in the real
scene, but seldom to name one in last week's. It also costs one pass of the network, whatever the store holds.
"""

from contextlib import suppress

from firmware.daemon.running import LONGEST_SILENCE_S
from firmware.frames.shots import image_of
from firmware.handheld.classes import SKIP, on_offer, pick_class
from firmware.handheld.page import BODY_SIZE, MARGIN_PX, Key, Page, cut
from firmware.handheld.panel import UndoWantedError
from firmware.handheld.sketching import with_reticle
from firmware.handheld.ui import Flow, Ui
from firmware.teaching import questioning, undoing
from firmware.teaching.questioning import Question, Questioner
from firmware.teaching.teacher import DAB_RADIUS, Teacher
from store.errors import LookbackError
from store.fact import Fact
from store.records import LESSON

CENTRE = (0.5, 0.5)
QUESTIONS = 4  # on one photo. They are chosen together, so that none waits for the last answer to be learned
LINE_ROOM_PX = BODY_SIZE[0] - 2 * MARGIN_PX


def teach(ui: Ui, ask_about: Fact | None = None) -> Flow | None:
    session = _Session(ui)
    if ask_about:
        session.ask_about(ask_about)
    while (label := session.aim()) not in (None, "Back"):
        if label == "Undo":
            session.undo()
        elif label == "Dab":
            session.dab(ui.photo())
        else:
            session.ask_about(ui.photo())
    return None


class _Session:
    def __init__(self, ui: Ui) -> None:
        self._ui, self._facts, self._questioner = ui, ui.store.facts, Questioner(ui.analyst)
        self._done: dict[str | None, str] = {}  # the answer that each action was
        self._note = ""  # what has just happened

    def aim(self) -> str | None:
        ui, action = self._ui, self._facts.index.last_action()
        keys = [
            "Dab",
            "Ask me" if self._facts.count(LESSON) else None,
            Key("Undo", action) if action in self._done else None,
            "Back",
        ]
        note = cut(self._note or "Dab names that spot", LINE_ROOM_PX)
        try:
            for image, _ in ui.glimpses():
                if label := ui.aim(Page("Aim the ring", keys, [note], with_reticle(image, *CENTRE))):
                    return label
        except UndoWantedError:
            if action not in self._done:
                raise
            return "Undo"
        return None

    def undo(self) -> bool:
        """Only what was done here: a synced file may have taught something since."""
        if (action := self._facts.index.last_action()) not in self._done:
            return False
        undoing.undo(self._facts)
        self._note = f"Undone: {self._done.pop(action)}"
        return True

    def dab(self, frame: Fact) -> None:
        question = Question(frame.key, frame.value, *CENTRE, DAB_RADIUS, [], False, 0.0)
        # With no lessons or no model there is no guess, and the dab is kept all the same.
        with self._ui.daemon.workers.step(LONGEST_SILENCE_S), suppress(LookbackError):
            question = self._questioner.at(frame.key, frame.value, *CENTRE)
        self._note = ""
        self._put(question, "The spot in the ring", may_skip=False)

    def ask_about(self, frame: Fact) -> None:
        with self._ui.daemon.workers.step(LONGEST_SILENCE_S):
            questions = self._questioner.about(frame.key, frame.value, QUESTIONS)
        self._note, at = "" if questions else "No questions here", 0
        while at < len(questions):
            try:
                if not self._put(questions[at], f"Question {at + 1} of {len(questions)}", may_skip=True):
                    return
                at += 1
            except UndoWantedError:
                if not at or not self.undo():
                    raise
                at -= 1

    def _put(self, question: Question, hint: str, may_skip: bool) -> bool:
        """Ask, and keep the answer. False for going back."""
        note = (
            self._note.replace("Taught:", "Last was") or hint
        )  # under a new ring, it must not seem its name
        if (name := self._answer(question, note, may_skip)) is None:
            return False
        store, spot = self._ui.store, (question.x, question.y)
        if name == SKIP:
            questioning.skip(store, question.shot, *spot)
        else:
            Teacher(store).dab(question.shot, name, *spot, question.radius)
        self._done[self._facts.index.last_action()] = "skip" if name == SKIP else name
        self._note = "Skipped" if name == SKIP else f"Taught: {name}"
        return True

    def _answer(self, question: Question, note: str, may_skip: bool) -> str | None:
        ui = self._ui
        names = on_offer(ui.store, question.guesses)
        answers = {"Yes" if question.known else names[0].lower(): names[0], names[1].lower(): names[1]}
        about = question.frame_id, question.x, question.y
        keys = [Key(label, about) for label in (*answers, "Other, skip" if may_skip else "Other", "Back")]
        image = image_of(ui.store, question.shot, 4 * BODY_SIZE[0] * BODY_SIZE[1])
        page = Page(
            _title(question), keys, [cut(note, LINE_ROOM_PX)], with_reticle(image, question.x, question.y)
        )
        while (label := ui.ask(page)) != "Back":
            # The list starts past the two names that were on the keys.
            if name := answers.get(label or "") or pick_class(ui, names[2:] + names[:2], may_skip):
                return name
        return None


def _title(question: Question) -> str:
    if not question.known:
        return "What is this?"
    return question.text if cut(question.text, LINE_ROOM_PX) == question.text else f"{question.guesses[0]}?"
