// Past jobs, newest first.

import * as api from "../api.js";
import { h } from "../dom.js";
import { count, jobLink, jobName, moment } from "../format.js";
import { pager } from "../pager.js";
import { empty, heading } from "./states.js";

const PAGE_SIZE = 25;
const KINDS = { gather: "Gathered", retry: "Retried", assign: "Assigned" };

function row(job) {
  const facts = [KINDS[job.kind], count(job.progress.total, "document"), moment(job.created_at)];
  return h(
    "li",
    {},
    h(
      "a",
      { href: jobLink(job.id) },
      h("bdi.job-name", {}, jobName(job)),
      h("span.muted", {}, facts.filter(Boolean).join(" · ")),
      h(`span.status.${job.status}`, {}, job.status),
    ),
  );
}

export const jobList = (jobs) => h("ul.card.jobs", {}, jobs.map(row));

export async function historyView({ show, signal }, offset = 0) {
  const { jobs, total } = await api.jobs(Number(offset), PAGE_SIZE, signal);
  const start = h("a.button.primary", { href: "#/" }, "Start a job");
  show(
    "Jobs",
    h(
      "div.narrow.stack",
      {},
      heading("Jobs"),
      total
        ? jobList(jobs)
        : h("div.card", {}, empty("No jobs yet", "Jobs stay here until you delete them.", start)),
      pager(
        { offset: Number(offset), size: PAGE_SIZE, total },
        (to) => (location.hash = `#/jobs?offset=${to}`),
      ),
    ),
  );
}
