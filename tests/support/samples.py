"""Small documents on plain subjects."""

import json
import uuid
from pathlib import Path

from tests.support.web import page

ROOT = Path(__file__).parents[2]
EXAMPLE = json.loads((ROOT / "examples" / "jaguar.json").read_text())
del EXAMPLE["documents"][24:]  # its start is enough: four subjects and one stray

BREAD = [
    (
        "Baking sourdough bread",
        "Mix flour, water and starter, let the dough rise, and bake the bread in a hot oven.",
    ),
    (
        "A simple white bread",
        "Knead flour and yeast into a soft dough; the bread needs half an hour in the oven.",
    ),
    (
        "Rye bread for beginners",
        "Rye flour makes a sticky dough. Bake the bread slowly, and let the loaf cool.",
    ),
    (
        "Why bread dough must rest",
        "Resting lets the flour take up water, so the loaf of bread rises in the oven.",
    ),
]
STARS = [
    (
        "Choosing a first telescope",
        "A small telescope shows the planets, the moon and faint stars of the night sky.",
    ),
    (
        "Planets through a telescope",
        "Saturn and Jupiter outshine the stars; a telescope shows their moons at night.",
    ),
    (
        "Aligning a telescope mount",
        "Point the telescope at the pole star, and it will track stars across the sky.",
    ),
    (
        "Dark skies for the telescope",
        "Far from town the night sky fills with stars, and a telescope finds galaxies.",
    ),
]
TWO_TOPICS = [{"title": title, "snippet": text} for title, text in BREAD + STARS]
THEIR_GROUPS = [[0, 1, 2, 3], [4, 5, 6, 7]]


def groups(job):
    return sorted(sorted(cluster["documents"]) for cluster in job["clusters"])


def publish(web, texts=BREAD + STARS):
    """Serves each text as a page at an address that no other test has used."""
    folder = uuid.uuid4().hex
    return [web.add(f"/{folder}/{n}", page(title, text)) for n, (title, text) in enumerate(texts)]
