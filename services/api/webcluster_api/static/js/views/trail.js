// The way back from a gathered, regrouped, retried or updated job to the one that it began with.

import { jobLink } from "../address.js";
import * as api from "../api.js";
import { h } from "../dom.js";
import { count, day, jobName } from "../format.js";

const LABELS_NAMED = 2;
const STEPS_SHOWN = 3; // a job that is updated daily has hundreds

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
export const isRegrouping = (job) => job.gathered?.length === 0;

function stepName(job) {
  if (job.kind === "cluster") return jobName(job);
  if (job.kind === "update") return `Updated ${day(job.created_at)}`;
  if (job.kind !== "gather") return job.kind === "retry" ? "Retried" : "New documents";
  if (isRegrouping(job)) {
    return job.clusters.length ? `Regrouped into ${count(job.clusters.length, "cluster")}` : "Regrouped";
  }
  const labels = job.gathered ?? ["Gathered"];
  return (labels.length > LABELS_NAMED ? [...labels.slice(0, LABELS_NAMED), "more"] : labels).join(" + ");
}

/** Fills itself from the job backwards, as its ancestors arrive. A job with no parent needs none. */
export function trail(job, signal) {
  if (job.kind === "cluster") return null;
  const steps = h("ol", {}, h("li", { "aria-current": "page" }, h("bdi", {}, stepName(job))));
  const prepend = (...content) => steps.prepend(h("li", {}, content));

  async function climb(step, stepsLeft) {
    const parent = await parentOf(step, signal);
    if (!parent) return prepend(h("i", {}, "Deleted job"));
    const name = stepsLeft || parent.kind === "cluster" ? stepName(parent) : "Earlier steps";
    prepend(h("a", { href: jobLink(parent.id) }, h("bdi", {}, name)));
    if (stepsLeft && parent.kind !== "cluster") await climb(parent, stepsLeft - 1);
  }

  climb(job, STEPS_SHOWN - 1).catch(() => prepend("Earlier steps could not be loaded"));
  return h("nav.trail", { "aria-label": "Trail" }, steps);
}
