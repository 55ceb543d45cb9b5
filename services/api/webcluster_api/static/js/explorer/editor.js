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

  /** Catches up with other people's edits. Resolves to the latest of them, if there are any. */
  async function catchUp() {
    const latest = await api.job(job.id, signal);
    if (latest.revision === job.revision) return null;
    adopt(latest);
    return api.latestEdit(job.id, signal);
  }

  async function showRefusal(error, change) {
    const isRefused = [404, 409, 422].includes(error.status);
    const theirs = isRefused && (await catchUp().catch(() => null));
    const reason = theirs
      ? `Someone else changed this result first (${theirs.description}). You now see their version.`
      : error.message;
    const offer = error.status === 409 ? theirs && "Do it anyway" : !isRefused && "Try again";
    const again = offer && !change.isUndo && toastButton(offer, () => edit(change));
    showError(new Error(`Could not ${change.intent}. ${reason}`), again);
  }

  async function attempt(change) {
    clearToast();
    let latest;
    try {
      latest = await change.send(job);
    } catch (error) {
      await showRefusal(error, change);
      return false;
    }
    if (signal.aborted) return true;
    adopt(latest);
    showDone(change.done, !change.isUndo && toastButton("Undo", undo));
    return true;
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
      const joining = others.length > 1 ? count(others.length, "cluster") : quoted(others[0].label);
      const what = `${joining} into ${quoted(into.label)}`;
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
