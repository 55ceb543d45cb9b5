// The dialog that deletes jobs, and says which others keep copies of their text.

import * as api from "../api.js";
import { h } from "../dom.js";
import { announce, ask } from "../feedback.js";
import { count, jobName, quoted } from "../format.js";
import { jobFacts } from "./job-list.js";

async function unlessGone(work) {
  try {
    return await work;
  } catch (error) {
    if (error.status !== 404) throw error;
  }
}

async function copiesOf(jobs) {
  const built = await Promise.all(jobs.map(({ id }) => unlessGone(api.descendants(id))));
  const copies = new Map(built.flatMap((found) => found ?? []).map((job) => [job.id, job]));
  for (const { id } of jobs) copies.delete(id);
  return [...copies.values()];
}

const copiesNote = (copies) => [
  h(
    "p",
    {},
    `${count(copies.length, "other job")} built on this ${copies.length > 1 ? "keep copies" : "keeps a copy"}:`,
  ),
  h(
    "ul.copies",
    {},
    copies.map((job) => h("li", {}, h("bdi", {}, jobName(job)), h("span.muted", {}, jobFacts(job)))),
  ),
  h(
    "label.check",
    {},
    h("input", { type: "checkbox", name: "copies" }),
    copies.length > 1 ? "Delete those too" : "Delete that too",
  ),
];

/** Resolves to whether they were deleted. */
export async function deleteJobs(jobs) {
  const copies = await copiesOf(jobs);
  async function erase(values) {
    for (const { id } of jobs) await unlessGone(api.erase(id, values.has("copies")));
    announce("Deleted");
  }
  const answer = await ask(
    `Delete ${jobs.length > 1 ? count(jobs.length, "job") : quoted(jobName(jobs[0]))}?`,
    [
      h("p.muted", {}, "The text, clusters and edits are erased for good."),
      copies.length > 0 && copiesNote(copies),
    ],
    h("button.button.danger", {}, "Delete"),
    erase,
  );
  return answer !== null;
}
