"""Importing, and then learning what came in."""

from collections.abc import Iterable
from pathlib import Path

from firmware.analysis.analyst import Analyst
from firmware.analysis.model import NoModelError
from firmware.feedback import Feedback
from firmware.phenocam.importing import ArchiveImporter
from firmware.teaching.importer import Imported
from store.formats.archive import unpacked
from store.records import PLACE, VIEW
from store.register import Register
from store.store import Store

MOST_LOOK_ALIKES = 50


def import_paths(
    store: Store, paths: Iterable[Path], feedback: Feedback, confirmed: bool = False
) -> Imported:
    """Commit what the paths hold as facts, and guesses too if `confirmed`. Nothing is computed here."""
    importer = ArchiveImporter(store, feedback, confirmed)
    for archive in importer.take(paths):
        importer.imported.found += 1
        with importer.one_item([archive]), unpacked(archive, store.folder) as folder:
            importer.take([folder], archive)
            importer.outcome = "unpacked"
    return importer.imported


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
                    feedback.warn(f"{path}: the pair gives no depth ({reason}), so the view is matched in 2D")
                if view and alike < MOST_LOOK_ALIKES and (other := analyst.views.look_alike(view)):
                    alike += 1
                    feedback.warn(
                        f'{path}: looks like "{names.name(other)}". If they are one place, merge them'
                    )
        if alike == MOST_LOOK_ALIKES:
            feedback.warn(f"after {alike} look-alikes, the other views were not compared")
    except NoModelError as error:
        feedback.warn(f"all is stored, and will be learned later: {error}")
