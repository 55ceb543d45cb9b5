"""A stored result's tree as plain values, and what merging and moving do to it."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

# The id of the node that holds the unclustered documents, so that a move treats it like any other.
UNCLUSTERED = -1


@dataclass(frozen=True)
class Node:
    """A row of the clusters table."""

    id: int
    parent: int | None = None
    label: str = "Unclustered"
    keywords: list[str] = field(default_factory=list)
    summary: str | None = None
    change: dict[str, Any] | None = None
    absorbed: list[int] | None = None
    documents: list[int] = field(default_factory=list)


class Tree:
    """Never changed: an edit returns another, which shares the nodes that it left alone."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.nodes = {node.id: node for node in nodes}

    def has_cluster(self, cluster_id: int) -> bool:
        return cluster_id != UNCLUSTERED and cluster_id in self.nodes

    def why_missing(self, cluster_id: int) -> str:
        for node in self.nodes.values():
            if cluster_id in (node.absorbed or ()):
                return f"cluster {cluster_id} has been merged into cluster {node.id}"
        return f"the job has no cluster {cluster_id}; use the ids in its `clusters` and `subclusters`"

    def children(self, parent: int | None) -> list[Node]:
        """Largest first; the top level for None."""
        return self._children.get(parent, [])

    def descendants(self, parent: int | None) -> list[Node]:
        """Each node before its children."""
        return [node for child in self.children(parent) for node in (child, *self.descendants(child.id))]

    def subtree_ids(self, cluster_id: int) -> list[int]:
        return [cluster_id, *(node.id for node in self.descendants(cluster_id))]

    def path(self, cluster_id: int | None) -> list[int]:
        """The ids from the top level down to this one."""
        return [] if cluster_id is None else [*self.path(self.nodes[cluster_id].parent), cluster_id]

    @cached_property
    def deepest(self) -> dict[int, int]:
        """By position, the deepest node that holds each document that was read."""
        found: dict[int, int] = {}
        for node in (self.nodes[UNCLUSTERED], *self.descendants(None)):
            found.update(dict.fromkeys(node.documents, node.id))
        return found

    @cached_property
    def _children(self) -> dict[int | None, list[Node]]:
        children = defaultdict(list)
        for node in sorted(self.nodes.values(), key=lambda node: (-len(node.documents), node.id)):
            if node.id != UNCLUSTERED:
                children[node.parent].append(node)
        return children

    def renamed(self, cluster_id: int, label: str) -> "Tree":
        return Tree([*self.nodes.values(), replace(self.nodes[cluster_id], label=label)])

    def merged(self, target: int, sources: Collection[int], scores: Mapping[int, float]) -> "Tree":
        """The sources' documents and subclusters become the target's. No source may be above the target."""
        nodes = {
            node.id: replace(node, parent=target) if node.parent in sources else node
            for node in self.nodes.values()
            if node.id not in sources
        }
        for source in sources:
            is_counted = not {target, *sources}.isdisjoint(self.path(self.nodes[source].parent))
            nodes[target] = _absorbing(nodes[target], self.nodes[source], is_counted)
        places = {
            position: target if self.deepest[position] in sources else self.deepest[position]
            for source in sources
            for position in self.nodes[source].documents
        }
        return Tree(nodes.values()).placing(places, scores)

    def placing(self, places: Mapping[int, int], scores: Mapping[int, float]) -> "Tree":
        """With these documents in these nodes, ranked by score. A cluster that is left empty goes."""

        def rank(position: int) -> tuple[float, int]:
            return -scores[position], position

        paths = {node_id: self.path(node_id) for node_id in set(places.values())}
        wanted: defaultdict[int, set[int]] = defaultdict(set)
        for position, place in places.items():
            for node_id in paths[place]:
                wanted[node_id].add(position)
        nodes = []
        for node in self.nodes.values():
            kept = [p for p in node.documents if p not in places or p in wanted[node.id]]
            arriving = sorted(wanted[node.id].difference(kept), key=rank)
            documents = list(heapq.merge(kept, arriving, key=rank)) if arriving else kept
            if documents == node.documents:
                nodes.append(node)
            elif documents or node.id == UNCLUSTERED:
                nodes.append(replace(node, documents=documents))
        return Tree(nodes)

    def patch_from(self, later: "Tree") -> list[dict[str, Any]]:
        """What `later.patched` needs to give this tree back. Its size follows the edit's, not the job's."""
        patch = []
        for node in self.nodes.values():
            if (changed := later.nodes.get(node.id)) != node:
                held = set(changed.documents if changed else ())
                lost = [(index, p) for index, p in enumerate(node.documents) if p not in held]
                gained = sorted(held.difference(node.documents))
                patch.append({"node": vars(replace(node, documents=[])), "lost": lost, "gained": gained})
        return patch

    def patched(self, patch: Iterable[Mapping[str, Any]]) -> "Tree":
        nodes = dict(self.nodes)
        for part in patch:
            node, lost, gained = Node(**part["node"]), dict(part["lost"]), set(part["gained"])
            # No edit changes the order of the documents that stay in a cluster.
            kept = [p for p in nodes.get(node.id, node).documents if p not in gained]
            rest = iter(kept)
            documents = [lost[at] if at in lost else next(rest) for at in range(len(kept) + len(lost))]
            nodes[node.id] = replace(node, documents=documents)
        return Tree(nodes.values())


def _absorbing(target: Node, source: Node, is_counted: bool) -> Node:
    """`is_counted` if the documents that the source lost in an update are counted further up."""
    change = target.change
    if change and source.change and not is_counted:
        change = change | {"removed": change["removed"] + source.change["removed"]}
    absorbed = [*(target.absorbed or ()), source.id, *(source.absorbed or ())]
    return replace(target, change=change, absorbed=absorbed)
