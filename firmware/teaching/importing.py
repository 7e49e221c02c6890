"""Importing, and then learning what came in."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from firmware.analysis import crew
from firmware.analysis.analyst import Analyst
from firmware.analysis.engine import Engine
from firmware.analysis.model import NoModelError
from firmware.feedback import Feedback
from firmware.phenocam.importing import ArchiveImporter
from firmware.places.sweeping import look_alike_warning, no_depth_warning
from firmware.teaching.camera_folder import CameraImporter
from firmware.teaching.receipts import Imported
from store.formats.archive import unpacked
from store.records import PLACE, VIEW, Station
from store.register import Register
from store.store import Store

MOST_LOOK_ALIKES = 50
LESSONS_PER_TASK = 4


def import_paths(
    store: Store,
    paths: Iterable[Path],
    feedback: Feedback,
    confirmed: bool = False,
    on_lesson: Callable[[str], None] = lambda _: None,
    station: Station | None = None,
) -> Imported:
    """Commit what the paths hold as facts, and guesses too if `confirmed`. Nothing is computed here.

    With a `station`, the photos are that fixed camera's.
    """
    importer = (
        CameraImporter(store, feedback, station) if station else ArchiveImporter(store, feedback, confirmed)
    )
    importer.on_lesson, imported = on_lesson, importer.imported
    for archive in importer.take(paths):
        imported.found += 1
        with imported.one_item([archive]), unpacked(archive, store.folder) as folder:
            importer.take([folder], archive)
            imported.outcome = "unpacked"
    importer.finish()
    return imported


def import_and_study(engine: Engine, paths: Iterable[Path], station: Station | None = None) -> Imported:
    """As `import_paths`, while other processes study the lessons that are in.

    That is only a head start: `learn_imported` does what is left, and tells of any fault.
    """
    store, feedback = engine.store, engine.feedback
    if feedback.cores == 1:
        return import_paths(store, paths, feedback, station=station)
    waiting: list[str] = []
    studies: list[Future[None]] = []
    with ExitStack() as stack:
        pool = cache(lambda: stack.enter_context(crew.processes(feedback.cores)))  # most imports need none

        def hand_over() -> None:
            while waiting:
                studies.append(pool().submit(crew.abroad(engine, _study), waiting[:LESSONS_PER_TASK]))
                del waiting[:LESSONS_PER_TASK]

        def offer(key: str) -> None:
            waiting.append(key)
            if len(waiting) == (LESSONS_PER_TASK if studies else crew.FEWEST_ITEMS):
                hand_over()

        imported = import_paths(store, paths, feedback, on_lesson=offer, station=station)
        if studies:
            hand_over()
        for study in feedback.progress(studies, "Learning"):
            if study.exception():
                break
    return imported


def _study(analyst: Analyst, keys: list[str]) -> None:
    for key in keys:
        analyst.lessons.study(key)


def learn_imported(analyst: Analyst, imported: Imported) -> None:
    """Work on what was taught now, so that its faults are told at once and the next frame need not wait."""
    feedback, facts = analyst.engine.feedback, analyst.engine.store.facts
    try:
        if imported.counts["lesson"]:
            analyst.lessons.learned()
        if imported.views:
            analyst.views.known()
        names, alike = Register(facts, PLACE), 0
        for key, path in imported.views.items():
            with feedback.one_file():
                if (view := facts.get(VIEW, key)) and (reason := analyst.views.no_depth(view)):
                    feedback.warn(f"{path}: the pair gives {no_depth_warning(reason)}")
                if view and alike < MOST_LOOK_ALIKES and (other := analyst.views.look_alike(view)):
                    alike += 1
                    feedback.warn(f"{path}: {look_alike_warning(names.name(other))}")
        if alike == MOST_LOOK_ALIKES:
            feedback.warn(f"after {alike} look-alikes, the other views were not compared")
    except NoModelError as error:
        feedback.warn(f"all is stored, and will be learned later: {error}")
