// A job's documents as the page shows them: its clusters, then the unclustered and the skipped.

// Neighbours in this order differ plainly, and all stand out on both the light and the dark background.
const COLOURS = [
  "#4a72e8",
  "#ee8434",
  "#1fa97f",
  "#d9539b",
  "#8f63e0",
  "#c9a212",
  "#22a5cf",
  "#e2534d",
  "#74ad35",
  "#b0764f",
  "#c46fd6",
  "#4f8f96",
];
const GREY = "#8d94a1";
const groupByDocument = new WeakMap();

/**
 * Each group has a `key` for the address, a `label`, `keywords`, a `colour` and its `documents`; a cluster
 * has its `id` too.
 */
export function groupsOf(job, documents) {
  const byIndex = new Map(documents.map((doc) => [doc.index, doc]));
  const groups = [
    ...job.clusters.map((cluster, at) => ({
      ...cluster,
      key: `${cluster.id}`,
      colour: COLOURS[at % COLOURS.length],
    })),
    {
      key: "unclustered",
      label: "Unclustered",
      about: "Read, but like no other",
      documents: job.unclustered,
    },
    { key: "skipped", label: "Skipped", about: "No text could be had", documents: job.skipped },
  ]
    .filter((group) => group.documents.length)
    .map((group) => ({
      keywords: [],
      colour: GREY,
      ...group,
      documents: group.documents.map((at) => byIndex.get(at)),
    }));
  for (const group of groups) for (const doc of group.documents) groupByDocument.set(doc, group);
  return groups;
}

export const groupOf = (doc) => groupByDocument.get(doc);

export const isCluster = (group) => "id" in group;

export const wasRead = (group) => group.key !== "skipped";

const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{Diacritic}/gu, "")
    .toLowerCase();
const foldedTexts = new WeakMap();

/** The documents that hold every word of the filter, whatever its case and accents. */
export function matching(documents, filter) {
  const words = fold(filter).split(/\s+/).filter(Boolean);
  if (!words.length) return documents;
  return documents.filter((doc) => {
    if (!foldedTexts.has(doc))
      foldedTexts.set(doc, fold([doc.title, doc.snippet, doc.url, doc.reason].join(" ")));
    return words.every((word) => foldedTexts.get(doc).includes(word));
  });
}
