"""Labels read well together: in a list, beside their siblings and under their parent."""

from tests.engine.test_label_choice import BREAD, about, labels_of
from webcluster.engine.labels import Label, labelling


def tree_of(*parts, **given):
    """The labels of a parent of these parts, and of the parts."""
    groups = [[text for part in parts for text in part], BREAD, *parts]
    parent, _, *below = labels_of(groups, [None, None, *[0] * len(parts)], **given)
    return parent, below


def test_a_name_with_its_own_conjunction_stands_in_no_list():
    for name in ("Salt and Vinegar", "Salt & Vinegar"):
        parent, below = tree_of(about(name), about("Paprika"))
        assert below == [name, "Paprika"]
        assert not (name in parent and "Paprika" in parent)


def test_a_list_holds_no_stray_name():
    strays = ["Quiet evening", "Paper lanterns", "Fog over ink"]
    parent, _ = tree_of(about("violins"), strays)
    assert " and " not in parent


def test_a_list_does_not_mix_a_proper_name_with_a_common_noun():
    parent, below = tree_of(about("Stradivari"), about("flutes"))
    assert below == ["Stradivari", "Flutes"]
    assert " and " not in parent
    assert " and " in tree_of(about("Stradivari"), about("Guarneri"))[0]


def test_a_list_repeats_no_siblings_name():
    violins, flutes = about("violins"), about("flutes")
    groups, parents = [violins + flutes, BREAD, violins, flutes], [None, None, 0, 0]
    assert "flutes" in labels_of(groups, parents)[0].lower()
    assert "flutes" not in labels_of(groups, parents, fixed={1: Label("Flutes", [])})[0].lower()


def test_a_subcluster_on_its_parents_whole_subject_says_so():
    general = [
        "Quillbase: a first look",
        "Why we like Quillbase",
        "Is Quillbase any good?",
        "Quillbase, again",
    ]
    backups = ["Backups of Quillbase", "Quillbase: are backups safe?", "Slow backups, said Quillbase"]
    parent, below = tree_of(general, backups)
    assert (parent, below[0]) == ("Quillbase", "Quillbase in general")
    assert "backups" in below[1].lower()


def test_a_narrow_subject_beats_its_broad_one(real_encoder):
    texts = [
        "Lionesses hunt zebra at dusk",
        "A tiger marks its range",
        "Why the leopard drags its prey up a tree",
        "Cheetah cubs learn to sprint",
    ]
    assert labels_of([texts, BREAD], encoder=real_encoder)[0] == "Big cats"


def test_labels_do_not_depend_on_how_families_share_excerpts(real_encoder, monkeypatch):
    parts = [about(name) for name in ("violins", "flutes", "tulips", "asters")]
    groups, parents = [parts[0] + parts[1], parts[2] + parts[3], *parts], [None, None, 0, 0, 1, 1]
    together = labels_of(groups, parents, real_encoder)
    monkeypatch.setattr(labelling, "_BATCH", 1)
    assert labels_of(groups, parents, real_encoder) == together
