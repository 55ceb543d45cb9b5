// Past jobs, newest first.

import { currentAddress, link, pageIn } from "../address.js";
import * as api from "../api.js";
import { fill, h, icon } from "../dom.js";
import { actionButton } from "../feedback.js";
import { count } from "../format.js";
import { pager, validPage } from "../pager.js";
import { deleteJobs } from "./delete.js";
import { jobList } from "./job-list.js";
import { empty, heading } from "./states.js";

const PAGE_SIZE = 25;

const pageLink = (page) => link("/jobs", { page: page > 1 && page });

export async function historyView(context) {
  const { show, signal } = context;
  const page = pageIn(currentAddress().query);
  const load = () => api.jobs((page - 1) * PAGE_SIZE, PAGE_SIZE, signal);
  const { jobs, total } = await load();
  if (!total) {
    const start = h("a.button.primary", { href: "#/" }, "Start a job");
    const nothing = empty("No jobs yet", "Jobs stay here until you delete them.", start);
    return show("Jobs", h("div.narrow.stack", {}, heading("Jobs"), h("div.card", {}, nothing)));
  }
  if (!jobs.length) return location.replace(pageLink(validPage(page, PAGE_SIZE, total)));

  function onTick() {
    const ticked = list.ticked().length;
    erase.disabled = !ticked;
    fill(erase, icon("bin"), ticked ? `Delete ${count(ticked, "job")}` : "Delete");
    all.checked = ticked === jobs.length;
    all.indeterminate = ticked > 0 && !all.checked;
  }

  function onTickAll() {
    list.tickAll(all.checked);
    onTick();
  }

  const list = jobList(jobs, load, signal, onTick);
  const all = h("input", { type: "checkbox", onchange: onTickAll });
  const erase = actionButton("", async () => (await deleteJobs(list.ticked())) && historyView(context));
  onTick();
  show(
    "Jobs",
    h(
      "div.narrow.stack",
      {},
      heading("Jobs"),
      h("div.section-head", {}, h("label.check.tick-all", {}, all, "All on this page"), erase),
      list.element,
      pager({ page, size: PAGE_SIZE, total }, (to) => (location.hash = pageLink(to))),
    ),
  );
}
