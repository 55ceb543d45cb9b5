// The line above a job: its name, which can be changed in place, its trail, and what can be done with it.

import { fill, h, icon } from "../dom.js";
import { iconButton, whileBusy } from "../feedback.js";
import { jobName } from "../format.js";
import { renameInPlace } from "../rename.js";
import { deleteJobs } from "./delete.js";
import { headline, showDetails } from "./job-facts.js";
import { heading, setTitle } from "./states.js";
import { trail } from "./trail.js";

/** A button whose words give way to its symbol on a narrow screen. */
export const headButton = (symbol, label, onclick) =>
  h("button.button", { type: "button", onclick }, icon(symbol), h("span.wide-only", {}, label));

/** `editor` is absent while the job runs. `actions` are more buttons. */
export function jobHead(job, signal, editor, actions) {
  const title = heading();
  const facts = h("p.muted");

  function render(latest) {
    job = latest;
    fill(title, h("bdi", {}, jobName(job)));
    fill(facts, headline(job));
    setTitle(jobName(job));
  }

  const rename = () =>
    renameInPlace(title, { label: "Name of the job", value: jobName(job), save: editor.nameJob });
  const erase = iconButton("bin", "Delete", () =>
    whileBusy(erase, async () => (await deleteJobs([job])) && location.replace("#/jobs")),
  );
  if (editor) title.addEventListener("dblclick", rename);
  editor?.onChange(render);
  render(job);
  return h(
    "div.job-head",
    {},
    h("div.job-name-line", {}, title, editor && iconButton("pencil", "Rename the job", rename)),
    h("div.job-context", {}, trail(job, signal), facts),
    editor &&
      h(
        "div.actions",
        {},
        actions,
        iconButton("info", "Details", () => showDetails(job)),
        erase,
      ),
  );
}
