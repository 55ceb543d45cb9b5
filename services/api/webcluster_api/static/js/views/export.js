// The dialog that saves a result, or the part of it that is in view, as a file.

import * as api from "../api.js";
import { h } from "../dom.js";
import { ask } from "../feedback.js";
import { radios } from "../fields.js";
import { count, jobName } from "../format.js";

const FORMATS = [
  { value: "html", label: "Report", hint: "One HTML file that opens offline and prints" },
  { value: "xlsx", label: "Excel workbook", hint: "An outline, and a row for each document" },
  { value: "csv", label: "CSV", hint: "A row for each document" },
  { value: "json", label: "JSON", hint: "The job and its documents" },
];
const FILE_NAME_LENGTH = 60;

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

async function asJson(job, positions) {
  const wanted = positions && new Set(positions);
  const documents = (await api.documents(job.id)).filter(({ index }) => wanted?.has(index) ?? true);
  const content = { ...(await api.job(job.id)), documents };
  return new Blob([JSON.stringify(content, null, 2)], { type: "application/json" });
}

/** `part` is `{description, documents}` while a cluster or a filter narrows the view. */
export function exportJob(job, part) {
  const total = count(job.progress.total, "document");
  const scope = part
    ? radios("scope", "Documents", [
        { value: "part", label: part.description, hint: count(part.documents.length, "document") },
        { value: "all", label: "The whole job", hint: total },
      ])
    : h("p.muted", {}, `The whole job: ${total}.`);

  async function download(values) {
    const format = values.get("format");
    const positions = values.get("scope") === "part" ? part.documents.map(({ index }) => index) : undefined;
    const blob = await (format === "json" ? asJson(job, positions) : api.exported(job.id, format, positions));
    const name = jobName(job).replace(/[^\p{L}\p{M}\p{N}]+/gu, "-");
    save(blob, `webcluster-${[...name].slice(0, FILE_NAME_LENGTH).join("")}.${format}`);
  }

  const submit = h("button.button.primary", {}, "Download");
  return ask("Export", [radios("format", "Format", FORMATS), scope], submit, download);
}
