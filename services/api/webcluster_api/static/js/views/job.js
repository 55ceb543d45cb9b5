// One job: its progress, then its clusters or why it has none.

import * as api from "../api.js";
import { h, icon } from "../dom.js";
import { documentList } from "../explorer/documents.js";
import { explorer } from "../explorer/explorer.js";
import { actionButton, announce, ask, notice } from "../feedback.js";
import { count, duration, jobLink, jobName, languageName, moment } from "../format.js";
import { POLL_SECONDS, follow, isUnfinished } from "./progress.js";
import { empty, heading } from "./states.js";
import { isRegrouping, parentOf, trail } from "./trail.js";

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

function exportButtons(job, documents) {
  const name = `webcluster-${job.id}`;
  const asJson = () =>
    new Blob([JSON.stringify({ ...job, documents }, null, 2)], { type: "application/json" });
  const label = (format) => [icon("download"), h("span.unseen", {}, "Export "), format];
  return [
    actionButton("", async () => save(await api.csv(job.id), `${name}.csv`), label("CSV")),
    actionButton("", () => save(asJson(), `${name}.json`), label("JSON")),
  ];
}

function deleteButton(job) {
  async function erase() {
    const warning = h(
      "p.muted",
      {},
      "Its text and clusters are erased for good. Jobs gathered from it stay.",
    );
    if (!(await ask("Delete this job?", warning, h("button.button.danger", {}, "Delete")))) return;
    await api.erase(job.id);
    announce("Job deleted");
    location.replace("#/jobs");
  }
  return actionButton("", erase, icon("bin"), "Delete");
}

function facts(job) {
  const hasResult = job.status === "succeeded";
  return [
    job.query && job.progress.total > 0 && count(job.progress.total, "document"),
    hasResult && count(job.clusters.length, "cluster"),
    job.language && languageName(job.language),
    job.features && `${job.features} features`,
    job.algorithm !== "auto" && job.algorithm,
    hasResult && `took ${duration(job.created_at, job.finished_at)}`,
    job.expires_at && `kept until ${moment(job.expires_at)}`,
  ];
}

const header = (job, signal, ...actions) =>
  h(
    "div.job-head",
    {},
    trail(job, signal),
    h(
      "div.job-title",
      {},
      heading(h("bdi", {}, jobName(job))),
      h("p.muted", {}, facts(job).filter(Boolean).join(" · ")),
    ),
    h("div.actions", {}, actions),
  );

/** The follow-ups that can be started from a job. Each opens the job that it makes. */
function followUps(job, signal) {
  const open = async (started) => (location.hash = jobLink((await started).id));
  return {
    retry: () => open(api.retry(job.id, signal)),
    gather: (fields) => open(api.gather(job.id, fields, signal)),
    async regroup(fields) {
      // Trying one number after another starts from the same job each time, so the trail stays short.
      const parent = await parentOf(job, signal);
      const source = isRegrouping(job, parent) ? parent : job;
      const everything = { clusters: source.clusters.map(({ id }) => id), unclustered: true };
      await open(api.gather(source.id, { ...everything, ...fields }, signal));
    },
  };
}

function withoutResult(job, documents, { retry }) {
  const again = actionButton("", retry, icon("again"), "Run again");
  const why =
    job.status === "failed"
      ? notice("error", h("strong", {}, "The job failed. "), job.error)
      : notice(
          "info",
          h("strong", {}, "The job was cancelled. "),
          "Pages that it had read are not fetched again.",
        );
  why.append(again);
  const unread = documents.filter((doc) => doc.reason);
  if (!unread.length) return why;
  const list = documentList();
  list.show(unread);
  return [
    why,
    h("section.card.results", {}, h("div.results-head", {}, h("h2", {}, "Not read")), list.element),
  ];
}

export async function jobView({ show, signal }, id, groupKey) {
  let job = await api.job(id, signal, POLL_SECONDS);
  if (isUnfinished(job)) {
    const { element, ended } = follow(job, signal);
    show(jobName(job), h("div.narrow.stack", {}, header(job, signal), element));
    job = await ended;
  }
  const documents = await api.allDocuments(id, signal);
  const actions = followUps(job, signal);
  const notes = job.notes.map((note) => notice("info", note));
  const narrow = (content) =>
    h("div.narrow.stack", {}, header(job, signal, deleteButton(job)), notes, content);

  if (job.status !== "succeeded") {
    show(jobName(job), narrow(withoutResult(job, documents, actions)));
    announce(`The job ${job.status === "failed" ? "failed" : "was cancelled"}`);
  } else if (!documents.length) {
    const start = h("a.button.primary", { href: "#/" }, "New job");
    show(
      jobName(job),
      narrow(h("div.card", {}, empty("The search found nothing", "Try fewer or other words.", start))),
    );
  } else {
    const head = header(job, signal, exportButtons(job, documents), deleteButton(job));
    show(jobName(job), h("div.stack", {}, head, notes, explorer(job, documents, groupKey, actions, signal)));
    announce(`${count(job.clusters.length, "cluster")} found`);
  }
}
