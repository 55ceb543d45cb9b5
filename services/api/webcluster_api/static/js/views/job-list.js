// Jobs as rows, which keep themselves up to date while any is unfinished.

import { jobLink } from "../address.js";
import { fill, h } from "../dom.js";
import { count, jobName, joined, moment, quoted } from "../format.js";
import { isUnfinished, sleep, tallyOf } from "./progress.js";

const REFRESH_MS = 1500;
const KINDS = { gather: "Gathered", retry: "Retried", assign: "Assigned", update: "Updated" };

function origin({ kind, gathered }) {
  if (kind !== "gather" || !gathered) return KINDS[kind];
  return gathered.length
    ? `Gathered from ${gathered.length > 1 ? count(gathered.length, "cluster") : quoted(gathered[0])}`
    : "Regrouped";
}

export const jobFacts = (job) =>
  joined(origin(job), tallyOf(job) ?? count(job.progress.total, "document"), moment(job.created_at));

function content(job) {
  const topics = job.topics.join(", ");
  return [
    h("span.job-name", {}, h("bdi", {}, jobName(job)), topics !== jobName(job) && h("bdi.muted", {}, topics)),
    h("span.muted.job-facts", {}, jobFacts(job)),
    job.status !== "succeeded" && h(`span.status.${job.status}`, {}, job.status),
  ];
}

/** `load` fetches the page of jobs anew. With `onTick`, each row has a tick box. */
export function jobList(jobs, load, signal, onTick) {
  const links = new Map(jobs.map((job) => [job.id, h("a", { href: jobLink(job.id) }, content(job))]));
  const boxes = jobs.map((job) =>
    h("input", { type: "checkbox", "aria-label": `Tick ${jobName(job)}`, onchange: onTick }),
  );
  const rows = jobs.map((job, at) =>
    h("li", {}, onTick && h("label.tick", {}, boxes[at]), links.get(job.id)),
  );

  async function keepFresh() {
    let watched = jobs.filter(isUnfinished);
    while (!signal.aborted && watched.length) {
      await sleep(REFRESH_MS);
      try {
        watched = (await load()).jobs.filter((job) => watched.some(({ id }) => id === job.id));
      } catch (error) {
        if (error.status === 401) return; // any other failure may pass
      }
      for (const job of watched) fill(links.get(job.id), content(job));
      watched = watched.filter(isUnfinished);
    }
  }

  keepFresh();
  return {
    element: h("ul.card.jobs", {}, rows),
    ticked: () => jobs.filter((_, at) => boxes[at].checked),
    tickAll: (isTicked) => boxes.forEach((box) => (box.checked = isTicked)),
  };
}
