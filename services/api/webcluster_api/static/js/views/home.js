// The first screen: a form for a new job, the example and the latest jobs.

import { openJob } from "../address.js";
import * as api from "../api.js";
import { h, icon } from "../dom.js";
import { actionButton } from "../feedback.js";
import { jobForm } from "./job-form.js";
import { jobList } from "./job-list.js";
import { heading } from "./states.js";

const RECENT_JOBS = 5;

export async function homeView({ show, service, signal }) {
  const recent = () => api.jobs(0, RECENT_JOBS, signal);
  const [backends, { jobs }] = await Promise.all([api.backends(signal), recent()]);
  const tryExample = async () => openJob(await api.submit({ fields: await api.example(signal) }, signal));
  show(
    null,
    h(
      "div.narrow.stack",
      {},
      h(
        "div.hero",
        {},
        heading("Sort web pages into topics"),
        h(
          "p",
          {},
          "Give it a site, links or a search. It reads the pages, groups them by subject and names each group.",
        ),
        actionButton(".soft", tryExample, "Try the example", icon("arrow")),
      ),
      jobForm(service, backends, signal),
      jobs.length > 0 && [
        h("div.section-head", {}, h("h2", {}, "Recent jobs"), h("a", { href: "#/jobs" }, "All jobs")),
        jobList(jobs, recent, signal).element,
      ],
    ),
  );
}
