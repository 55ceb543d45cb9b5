"""Random edits keep a tree well formed, and each can be taken back exactly."""

import json

from hypothesis import given
from hypothesis import strategies as st

from webcluster.store.tree import UNCLUSTERED, Node, Tree

SCORES = {position: position * 7 % 10 / 10 for position in range(14)}
START = Tree(
    [
        Node(0, None, "A", documents=[4, 1, 5, 2, 3, 0]),
        Node(1, None, "B", documents=[7, 8, 6, 9]),
        Node(2, None, "C", documents=[11, 10]),
        Node(3, 0, "A1", documents=[2, 0, 1]),
        Node(4, 0, "A2", documents=[3, 4]),
        Node(5, 1, "B1", documents=[6, 7]),
        Node(6, 3, "A1a", documents=[1, 0]),
        Node(UNCLUSTERED, documents=[12, 13]),
    ]
)


def check(tree):
    assert sorted(tree.deepest) == sorted(SCORES)
    for node in tree.nodes.values():
        assert node.documents or node.id == UNCLUSTERED
        assert sorted(node.documents) == [p for p in SCORES if node.id in tree.path(tree.deepest[p])]


@given(st.data())
def test_edits_keep_the_tree_whole_and_can_be_undone(data):
    tree, history = START, []
    for _ in range(5):
        target = data.draw(st.sampled_from(sorted(tree.nodes)))
        others = sorted(tree.nodes.keys() - {UNCLUSTERED, *tree.path(target)})
        if target != UNCLUSTERED and others and data.draw(st.booleans()):
            sources = data.draw(st.sets(st.sampled_from(others), min_size=1))
            edited = tree.merged(target, sources, SCORES)
            expected = {p: target if place in sources else place for p, place in tree.deepest.items()}
            joined = {p for source in (target, *sources) for p in tree.nodes[source].documents}
            assert set(edited.nodes[target].documents) == joined
        else:
            moves = dict.fromkeys(data.draw(st.sets(st.sampled_from(sorted(SCORES)))), target)
            edited, expected = tree.placing(moves, SCORES), tree.deepest | moves
        check(edited)
        assert edited.deepest == expected
        history.append((tree, json.dumps(tree.patch_from(edited))))
        tree = edited
    for earlier, patch in reversed(history):
        tree = tree.patched(json.loads(patch))
        assert tree.nodes == earlier.nodes
