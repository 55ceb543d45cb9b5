// One job: its progress, then its clusters or why it has none.

import { currentAddress, openJob } from "../address.js";
import * as api from "../api.js";
import { fill, h, icon } from "../dom.js";
import { documentRow } from "../explorer/documents.js";
import { jobEditor } from "../explorer/editor.js";
import { explorer } from "../explorer/explorer.js";
import { actionButton, announce, notice } from "../feedback.js";
import { count, jobName } from "../format.js";
import { paged } from "../pager.js";
import { exportJob } from "./export.js";
import { notes } from "./job-facts.js";
import { headButton, jobHead } from "./job-head.js";
import { POLL_SECONDS, follow, isUnfinished } from "./progress.js";
import { empty } from "./states.js";
import { isRegrouping, parentOf } from "./trail.js";
import { updateJob } from "./update.js";

const REASONS_A_PAGE = 50;

/** The follow-ups that can be started from a job. Each opens the job that it makes. */
const followUps = (editor, signal) => ({
  retry: async () => openJob(await api.retry(editor.job.id, signal)),
  gather: async (fields) => openJob(await api.gather(editor.job.id, fields, signal)),
  async regroup(fields) {
    // Trying one number after another starts from the same job each time, so the trail stays short. A
    // regrouping that has been edited stays on the trail.
    const { job } = editor;
    const source = (isRegrouping(job) && !job.last_edit && (await parentOf(job, signal))) || job;
    const everything = { clusters: source.clusters.map(({ id }) => id), unclustered: true };
    openJob(await api.gather(source.id, { ...everything, name: job.name, ...fields }, signal));
  },
});

function withoutResult(job, documents, retry) {
  const why =
    job.status === "failed"
      ? notice("error", h("strong", {}, "The job failed. "), job.error)
      : notice(
          "info",
          h("strong", {}, "The job was cancelled. "),
          "Pages that it had read are not fetched again.",
        );
  why.append(actionButton("", retry, icon("again"), "Run again"));
  const unread = documents.filter((doc) => doc.reason);
  if (!unread.length) return why;
  const list = h("div");
  const rows = (part) =>
    h(
      "ol",
      {},
      part.map((doc) => documentRow(doc)),
    );
  const turn = (page) => fill(list, paged(unread, REASONS_A_PAGE, page, rows, turn));
  turn(1);
  return [why, h("section.card.results", {}, h("div.results-head", {}, h("h2", {}, "Not read")), list)];
}

function undoButton(editor) {
  const button = headButton("undo", "Undo", editor.undo);
  function render({ last_edit: edit, revision }) {
    button.hidden = !revision;
    button.ariaDisabled = String(!edit); // not `disabled`, which would drop the keyboard's focus
    button.title = edit ? `Undo: ${edit}` : "Nothing to undo";
  }
  editor.onChange(render);
  render(editor.job);
  return button;
}

export async function jobView({ show, service, signal }, id) {
  let job = await api.job(id, signal, POLL_SECONDS);
  if (isUnfinished(job)) {
    const { element, ended } = follow(job, signal);
    show(jobName(job), h("div.narrow.stack", {}, jobHead(job, signal), element));
    job = await ended;
  }
  const [documents, removed] = await Promise.all([
    api.documents(id, signal),
    job.change?.removed ? api.removedDocuments(id, signal) : [],
  ]);
  const editor = jobEditor(job, signal);
  const actions = followUps(editor, signal);
  const showNarrow = (content) =>
    show(jobName(job), h("div.narrow.stack", {}, jobHead(job, signal, editor), notes(job), content));

  if (job.status !== "succeeded") {
    showNarrow(withoutResult(job, documents, actions.retry));
    return announce(`The job ${job.status === "failed" ? "failed" : "was cancelled"}`);
  }
  if (!documents.length && !removed.length) {
    const back = h("a.button.primary", { href: "#/" }, "Change the search");
    return showNarrow(
      h("div.card", {}, empty("The search found nothing", "Try fewer or other words.", back)),
    );
  }
  const panes = explorer(editor, documents, removed, actions, signal);
  const head = jobHead(job, signal, editor, [
    undoButton(editor),
    headButton("again", "Update", () => updateJob(editor.job, service)),
    headButton("download", "Export", () => exportJob(editor.job, panes.partInView())),
  ]);
  show(jobName(job), h("div.workspace", {}, head, notes(job), panes.element));
  announce(`${count(job.clusters.length, "cluster")} found`);
  return () => {
    const isThisJob = currentAddress().path.split("/")[2] === id;
    if (isThisJob) panes.showAddress();
    return isThisJob;
  };
}
