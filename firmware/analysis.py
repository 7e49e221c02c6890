"""From a stored frame to its stored result."""

from typing import Any

from firmware.engine import Engine
from firmware.labelling import Lessons
from firmware.placing import Views
from firmware.results import LABELS, PLACE, PROVISIONAL
from firmware.shots import image_of, pose_of
from store.records import content_of
from vision import places


class Analyst:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.lessons = Lessons(engine)
        self.views = Views(engine)

    def analyse(self, frame_id: str) -> None:
        """Bring one frame's result up to date. Labels and place share one pass of the network."""
        engine, store = self.engine, self.engine.store
        # Read first: if a lesson arrives meanwhile, the result is then stale and not falsely current.
        stamps = engine.results.stamps()
        stale = engine.results.stale_parts(frame_id, stamps)
        if not stale:
            return
        parts: dict[str, Any] = {part: {LABELS: {}, PLACE: None}[part] for part in stale}
        learned = self.lessons.learned() if LABELS in stale else None
        known = self.views.known() if PLACE in stale else None
        if learned or known:
            shot = store.facts.index.fact(frame_id).value
            image = image_of(store, shot, engine.method.pixels)
            sight = engine.method.look(image, pose_of(store, shot))
            if learned:
                shares = self.lessons.shares(learned, content_of(shot), sight, image)
                parts[LABELS] = dict(
                    zip(learned.classes, shares.astype(float).round(6).tolist(), strict=True)
                )
            if known:
                parts[PLACE] = known.atlas.recognize(places.describe(sight)).place
        for part, source in ((LABELS, learned), (PLACE, known)):
            if source and not source.whole:
                stamps[part] += PROVISIONAL
        engine.results.put(frame_id, stamps, parts)

    def catch_up(self) -> None:
        feedback = self.engine.feedback
        for frame_id in feedback.progress(list(self.engine.results.pending()), "Analysing"):
            with feedback.one_file():
                self.analyse(frame_id)
