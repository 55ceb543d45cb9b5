// Follows a job until it ends.

import * as api from "../api.js";
import { fill, h } from "../dom.js";
import { actionButton, announce, notice } from "../feedback.js";
import { number } from "../format.js";

export const POLL_SECONDS = 0.4;
const RECONNECT_MS = 2000;
const STAGES = {
  queued: "Waiting for a worker",
  searching: "Searching",
  discovering: "Finding and reading pages",
  reading: "Reading pages",
  clustering: "Finding topics",
};

export const isUnfinished = (job) => job.status === "queued" || job.status === "running";

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** How far the reading has come, if the job is at it. */
export function tallyOf({ progress: { stage, done, total }, site }) {
  if (!["discovering", "reading"].includes(stage) || !total) return null;
  if (!site) return `${number(done)} of ${number(total)}`;
  return `${number(total)} found${total >= site.limit ? " (the limit)" : ""} · ${number(done)} read`;
}

/** `element` shows the progress, and `ended` resolves to the finished job. */
export function follow(job, signal) {
  const stage = h("h2");
  const tally = h("span.muted");
  const bar = h("progress", { "aria-label": "Progress" });
  const trouble = h("div", { role: "alert" });

  function render() {
    const { progress } = job;
    const name = STAGES[progress.stage];
    if (stage.textContent !== name) announce(name);
    fill(stage, name);
    fill(tally, tallyOf(job));
    if (tally.firstChild) bar.value = progress.done / progress.total;
    else bar.removeAttribute("value");
  }

  async function poll() {
    while (isUnfinished(job)) {
      render();
      const pause = sleep(POLL_SECONDS * 1000); // a busy service answers without waiting
      try {
        job = await api.job(job.id, signal, POLL_SECONDS);
        fill(trouble);
        if (isUnfinished(job)) await pause;
      } catch (error) {
        // A job outlives a restart of the service, so the page does too.
        if (!(error.status === 0 || error.status >= 500)) throw error;
        if (!trouble.firstChild)
          fill(trouble, notice("warning", "The service is not answering. Still trying…"));
        await sleep(RECONNECT_MS);
      }
    }
    return job;
  }

  const element = h(
    "section.card.progress",
    {},
    h("div.section-head", {}, stage, tally),
    bar,
    trouble,
    h(
      "div.section-head",
      {},
      h("p.muted", {}, "You can close this page. The job carries on, and stays under Jobs."),
      actionButton("", () => api.cancel(job.id), "Cancel job"),
    ),
  );
  return { element, ended: poll() };
}
