// The way back from a gathered, regrouped or retried job to the one that it began with.

import * as api from "../api.js";
import { h } from "../dom.js";
import { count, jobLink, jobName } from "../format.js";

const SAMPLE = 1000; // documents that are read to learn which clusters a job gathered
const LABELS_NAMED = 2;

/** The job's parent; null if it has none, or none any more. */
export async function parentOf(job, signal) {
  try {
    return job.parent && (await api.job(job.parent, signal));
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

/** Whether the job gathered all that its parent read, which is how the number of clusters is changed. */
export const isRegrouping = (job, parent) =>
  job.kind === "gather" &&
  parent !== null &&
  job.progress.total === parent.progress.total - parent.skipped.length;

async function stepName(job, parent, signal) {
  if (!parent) return jobName(job);
  if (job.kind !== "gather") return job.kind === "retry" ? "Retried" : "New documents";
  if (isRegrouping(job, parent)) {
    return job.clusters.length ? `Regrouped into ${count(job.clusters.length, "cluster")}` : "Regrouped";
  }
  const { documents } = await api.documents(job.id, 0, SAMPLE, signal);
  const taken = new Set(documents.map((doc) => doc.parent_index));
  const labels = parent.clusters
    .filter((cluster) => cluster.documents.some((index) => taken.has(index)))
    .map((cluster) => cluster.label);
  const shown = labels.length > LABELS_NAMED ? [...labels.slice(0, LABELS_NAMED), "more"] : labels;
  return shown.join(" + ") || "Gathered";
}

/** Fills itself from the job backwards, as its ancestors arrive. */
export function trail(job, signal) {
  const first = h("li", {}, h("a", { href: "#/jobs" }, "Jobs"));
  const steps = h("ol", {}, first);

  async function climb(step) {
    const parent = await parentOf(step, signal);
    const name = h("bdi", {}, await stepName(step, parent, signal));
    const entry =
      step === job ? h("span", { "aria-current": "page" }, name) : h("a", { href: jobLink(step.id) }, name);
    first.after(h("li", {}, entry));
    if (parent) await climb(parent);
  }

  climb(job).catch(() => first.after(h("li", { title: "The earlier steps could not be loaded" }, "…")));
  return h("nav.trail", { "aria-label": "Trail" }, steps);
}
