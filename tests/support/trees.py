"""A list whose subjects have aspects, and what must hold for the tree of any job."""

import random

SUBJECTS = {
    "car": (
        "sedan engine dealer wheel luxury",
        "brake pedal caliper rotor fluid",
        "lease loan price credit rebate",
    ),
    "cat": (
        "predator forest prey spotted habitat",
        "cubs litter mother nursing den",
        "poacher fur trade ranger law",
    ),
    "game": (
        "console cartridge arcade joystick pixel",
        "emulator binary linux compile port",
        "auction rare box seal bid",
    ),
    "bread": (
        "flour yeast oven dough crust",
        "sandwich ham cheese pickle mustard",
        "mill wheat harvest grain silo",
    ),
}


def planted_documents(subjects=("car", "cat", "game"), each=40, seed=0):
    """Subject after subject, with ids such as "car-0-17". Each one's documents take two aspects in turn."""
    documents = []
    for subject in subjects:
        chance = random.Random(f"{subject}{seed}")
        shared, *aspects = (words.split() for words in SUBJECTS[subject])
        for n in range(each):
            words = [*chance.sample(shared, 5), *chance.sample(aspects[n % 2], 3)]
            chance.shuffle(words)
            serials = " ".join(f"x{chance.randrange(10**6)}" for _ in range(2))
            text = f"The {' and the '.join(words[2:])} {serials}"
            documents.append({"id": f"{subject}-{seed}-{n}", "title": " ".join(words[:2]), "snippet": text})
    return documents


def every_cluster(parent):
    """By id, at all levels."""
    found = {}
    for cluster in parent.get("clusters") or parent.get("subclusters") or ():
        found |= {cluster["id"]: cluster} | every_cluster(cluster)
    return found


def cluster_of(job, position):
    return next(cluster for cluster in job["clusters"] if position in cluster["documents"])


def check_job(api, job):
    """The tree is well formed, and the documents route agrees with it."""
    documents, paths = api.documents(job["id"]), {}

    def check(siblings, path, allowed):
        held = [position for cluster in siblings for position in cluster["documents"]]
        assert len(held) == len(set(held))
        assert set(held) <= allowed
        assert [c["size"] for c in siblings] == sorted((len(c["documents"]) for c in siblings), reverse=True)
        for cluster in siblings:
            assert cluster["size"] > 0
            if any(document["id"] is not None for document in documents):
                assert cluster["ids"] == [documents[position]["id"] for position in cluster["documents"]]
            paths.update({position: [*path, cluster["id"]] for position in cluster["documents"]})
            check(cluster["subclusters"], [*path, cluster["id"]], set(cluster["documents"]))

    check(job["clusters"], [], set(range(len(documents))))
    assert sorted([*paths, *job["unclustered"], *job["skipped"]]) == list(range(len(documents)))
    for document in documents:
        path = paths.get(document["index"], [])
        assert (document["path"], document["cluster"]) == (path, path[0] if path else None)
