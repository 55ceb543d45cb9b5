// What there is to say about a job: a line under its name, notes, and a dialog with the rest.

import { h } from "../dom.js";
import { ask, notice } from "../feedback.js";
import { count, duration, joined, languageName, moment, number, quoted } from "../format.js";

const COMPARED_BY = { semantic: "Meaning and words", lexical: "Words alone" };
const FIELDS = {
  url: "links",
  title: "titles",
  snippet: "notes",
  text: "text",
  id: "ids",
  vector: "vectors",
};
const FORMATS = {
  text: "plain text",
  markdown: "Markdown",
  bookmarks: "bookmarks",
  jsonl: "JSON Lines",
  sitemap: "a sitemap",
  "sitemap-index": "a sitemap index",
  atom: "an Atom feed",
  rss: "an RSS feed",
  "json-feed": "a JSON Feed",
};

export const headline = (job) =>
  joined(
    job.progress.total > 0 && job.finished_at && count(job.progress.total, "document"),
    job.status === "succeeded" && count(job.clusters.length, "cluster"),
  );

function howRead({ format, fields, fetched }) {
  const name = format.length > 4 ? format[0].toUpperCase() + format.slice(1) : format.toUpperCase();
  return joined(
    `Read as ${FORMATS[format] ?? name}`,
    Object.entries(FIELDS).map(([ours, word]) => fields[ours] && `${word} from ${quoted(fields[ours])}`),
    `${count(fetched, "page")} fetched`,
  );
}

function whatChanged({ added, removed, new_clusters, grown_clusters, gone_clusters }) {
  if (!added && !removed) return "Nothing is new or gone since the last version.";
  const tally = (parts) =>
    Object.entries(parts)
      .filter(([, size]) => size)
      .map(([word, size]) => `${number(size)} ${word}`)
      .join(", ");
  const clusters = tally({
    new: new_clusters.length,
    grown: grown_clusters.length,
    gone: gone_clusters.length,
  });
  return joined(
    `Documents since the last version: ${tally({ new: added, gone: removed })}`,
    clusters && `Clusters: ${clusters}`,
  );
}

export function notes(job) {
  const lines = [job.change && whatChanged(job.change), job.input && howRead(job.input), ...job.notes];
  return h(
    "div.notes",
    {},
    lines.filter(Boolean).map((line) => notice("info", line)),
  );
}

export function showDetails(job) {
  const details = {
    Site: job.site && `${job.site.url}, at most ${count(job.site.limit, "page")}`,
    Search: job.search && `${job.search.backend}, at most ${count(job.search.size, "result")}`,
    Query: job.query,
    Language: job.language && languageName(job.language),
    "Compared by": COMPARED_BY[job.features] ?? job.features,
    Method: job.algorithm !== "auto" && job.algorithm,
    Started: moment(job.created_at),
    Took: duration(job.created_at, job.finished_at),
    Kept: job.expires_at ? `Until ${moment(job.expires_at)}` : "Until you delete it",
    Id: job.id,
  };
  const rows = Object.entries(details).filter(([, value]) => value);
  return ask(
    "Details",
    h(
      "dl",
      {},
      rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, h("bdi", {}, value))]),
    ),
  );
}
