// Sends edits one after another, holds the job as it then stands, and says what happened.

import * as api from "../api.js";
import { h } from "../dom.js";
import { clearToast, showDone, showError } from "../feedback.js";
import { count, quoted } from "../format.js";

const toastButton = (label, onclick) => h("button.button", { type: "button", onclick }, label);

/** Each edit resolves to whether it was made. */
export function jobEditor(job, signal) {
  const listeners = [];
  let queue = Promise.resolve();

  function adopt(latest) {
    job = latest;
    for (const listener of listeners) listener(job);
  }

  /** The text of a refusal. If someone else's edit is the cause, that is shown first. */
  async function explain(error, intent) {
    const latest =
      [404, 409, 422].includes(error.status) && (await api.job(job.id, signal).catch(() => null));
    if (!latest || latest.revision === job.revision) return `Could not ${intent}. ${error.message}`;
    adopt(latest);
    const theirs = job.last_edit ? ` (${job.last_edit})` : "";
    return `Someone else changed this result first${theirs}, and you now see their version. Your request to ${intent} was not carried out.`;
  }

  async function attempt(change) {
    clearToast();
    try {
      const latest = await change.send(job);
      if (signal.aborted) return true;
      adopt(latest);
      showDone(change.done, !change.isUndo && toastButton("Undo", undo));
      return true;
    } catch (error) {
      const again =
        !change.isUndo &&
        toastButton(error.status === 409 ? "Do it anyway" : "Try again", () => edit(change));
      showError(new Error(await explain(error, change.intent)), again);
      return false;
    }
  }

  const edit = (change) => (queue = queue.then(() => attempt(change)));

  async function undo() {
    await queue;
    if (!job.last_edit) return false;
    return edit({ intent: "undo", done: `Undone: ${job.last_edit}`, send: api.undo, isUndo: true });
  }

  return {
    get job() {
      return job;
    },
    onChange: (listener) => listeners.push(listener),
    undo,
    nameJob: (name) =>
      edit({
        intent: `name the job ${quoted(name)}`,
        done: name ? `Named the job ${quoted(name)}` : "Removed the job's name",
        send: (job) => api.nameJob(job, name),
      }),
    rename: (cluster, label) =>
      label &&
      edit({
        intent: `rename ${quoted(cluster.label)} to ${quoted(label)}`,
        done: `Renamed to ${quoted(label)}`,
        send: (job) => api.labelCluster(job, cluster.id, label),
      }),
    merge(others, into) {
      const what = `${others.length > 1 ? count(others.length, "cluster") : quoted(others[0].label)} into ${quoted(into.label)}`;
      const ids = others.map(({ id }) => id);
      return edit({
        intent: `merge ${what}`,
        done: `Merged ${what}`,
        send: (job) => api.mergeClusters(job, into.id, ids),
      });
    },
    move(documents, to) {
      const what = `${count(documents.length, "document")} to ${quoted(to.label)}`;
      const positions = documents.map(({ index }) => index);
      return edit({
        intent: `move ${what}`,
        done: `Moved ${what}`,
        send: (job) => api.moveDocuments(job, to.id, positions),
      });
    },
  };
}
