// A result as the page shows it: a tree of groups under one root. Its branches are the clusters, then the
// unclustered, the skipped and, after an update, the documents that have gone.

import { GREY, cssColour, subShade, topShade } from "./colours.js";

export const isCluster = (group) => "id" in group;

/** Whether its documents were read, and so can be mapped, gathered and moved. */
export const wasRead = (group) => isCluster(group) || group.key === "unclustered";

export const gist = (group) => group.summary ?? group.keywords.join(", ");

/** The groups from the top level down to this one. The root's is empty. */
export const pathTo = (group) => (group.parent ? [...pathTo(group.parent), group] : []);

/** A group and all below it, each before its children. */
const flatten = (group) => [group, ...group.children.flatMap(flatten)];

export const isWithin = (group, ancestor) =>
  group === ancestor || (!!group.parent && isWithin(group.parent, ancestor));

/** The deepest group that is or holds each of them. */
export const commonAncestor = (groups) =>
  groups.reduce((found, group) => (isWithin(group, found) ? found : commonAncestor([found.parent, group])));

/** Those of the groups that lie in none of the others. */
export const outermost = (groups) =>
  groups.filter((group) => !pathTo(group.parent).some((ancestor) => groups.includes(ancestor)));

/** The child of `ancestor` that is or holds the group, if any. */
export const branchOf = (group, ancestor) =>
  group.parent && (group.parent === ancestor ? group : branchOf(group.parent, ancestor));

/** The group whose children the pictures show: the chosen one or, if that has none, its parent. */
export const levelOf = (chosen) => (chosen.children.length ? chosen : (chosen.parent ?? chosen));

/**
 * Each group has a `key` for the address, a `label`, `keywords`, a `colour`, `documents`, a `parent` and
 * `children`. A cluster has the API's fields too.
 */
export function buildTree(job, documents, removed) {
  const at = (positions) => positions.map((index) => documents[index]);
  const root = { key: "", label: "All documents", keywords: [], colour: cssColour(GREY), parent: null };

  function clusterGroup(cluster, parent, shade) {
    const own = { key: `${cluster.id}`, colour: cssColour(shade), documents: at(cluster.documents), parent };
    const group = { ...cluster, ...own };
    const ids = cluster.subclusters.map(({ id }) => id).sort((a, b) => a - b);
    group.children = cluster.subclusters.map((sub) =>
      clusterGroup(sub, group, subShade(shade, ids.indexOf(sub.id))),
    );
    return group;
  }

  const goneClusters = job.change?.gone_clusters.map(({ label }) => label) ?? [];
  const rest = [
    {
      key: "unclustered",
      label: "Unclustered",
      summary: "Read, but like no others.",
      documents: at(job.unclustered),
    },
    { key: "skipped", label: "Skipped", summary: "No text could be had.", documents: at(job.skipped) },
    {
      key: "gone",
      label: "Gone",
      summary: `Only the last version has these documents${goneClusters.length ? ", and these clusters:" : "."}`,
      keywords: goneClusters,
      documents: removed,
    },
  ];
  root.children = [
    ...job.clusters.map((cluster) => clusterGroup(cluster, root, topShade(cluster.id))),
    ...rest
      .filter((group) => group.documents.length)
      .map((group) => ({ ...root, ...group, parent: root, children: [] })),
  ];
  root.documents = root.children.filter(({ key }) => key !== "gone").flatMap((group) => group.documents);

  const groups = flatten(root);
  const deepest = new Map();
  for (const group of groups) for (const doc of group.documents) deepest.set(doc, group);
  return {
    root,
    groups,
    byKey: new Map(groups.map((group) => [group.key, group])),
    /** The deepest group that holds a document. */
    groupOf: (doc) => deepest.get(doc),
  };
}
