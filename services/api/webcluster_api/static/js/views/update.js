// The dialog that brings a result up to date.

import { openJob } from "../address.js";
import { h } from "../dom.js";
import { ask } from "../feedback.js";
import { quoted, shortAddress } from "../format.js";
import { sourceTabs } from "./source-tabs.js";
import { pasted, uploaded } from "./sources.js";

function sameSource(job) {
  const [title, action] = job.site
    ? ["Same site", `Crawls ${quoted(shortAddress(job.site.url))} again.`]
    : job.search
      ? ["Same search", `Searches for ${quoted(job.query)} again.`]
      : ["Same list", "Reads the same pages again."];
  return { title, symbol: "again", fields: h("p", {}, action), request: async () => ({ fields: {} }) };
}

export async function updateJob(job, service) {
  const closing = new AbortController();
  const choices = [sameSource(job), pasted(service, { takesSite: false }), uploaded(service)];
  const sources = sourceTabs(choices, closing.signal);
  const promise =
    "This makes a new job with your clusters, names and moves, and marks what is new and what has gone. " +
    "A list that you give must be today's whole list.";
  await ask(
    "Update",
    [h("p.muted", {}, promise), sources.element],
    h("button.button.primary", {}, "Update"),
    async () => openJob(await sources.submit({}, job.id)),
  );
  closing.abort();
}
