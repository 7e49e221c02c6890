"""Which classes are vegetation, sky or part of the rig. The name says so, unless the user has."""

from store.fact import Draft
from store.facts import Action, Facts
from store.names import fold
from store.records import CLASS, GREEN, RIG
from store.register import Register, id_for

SKY = "sky"
USUAL_NAMES = {
    GREEN: (
        *("vegetation", "greenery", "green", "foliage", "canopy", "forest", "woodland", "plant", "plants"),
        *("tree", "trees", "shrub", "shrubs", "bush", "bushes", "hedge", "hedges", "scrub"),
        *("grass", "lawn", "meadow", "crop", "crops"),
    ),
    RIG: ("handlebar", "handlebars", "rig"),
    SKY: ("sky", "cloud", "clouds"),
}


def mark(facts: Facts, role: str, class_ids: list[str], has_it: bool) -> None:
    facts.commit([Draft(role, each, has_it) for each in class_ids], Action())


def classes_in(facts: Facts, role: str) -> dict[str, str]:
    """The name of each, by its id. A class keeps its role when it is renamed."""
    names, marks = USUAL_NAMES[role], {fact.key: fact.value for fact in facts.all(role)}
    ids = {id_for(CLASS, name) for name in names}
    return {
        key: name
        for key, name in Register(facts, CLASS).live().items()
        if marks.get(key, key in ids or fold(name) in names)
    }
