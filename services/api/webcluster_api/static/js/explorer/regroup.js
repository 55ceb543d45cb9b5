// The controls that change the number of clusters, showing what is in force.

import { h } from "../dom.js";
import { actionButton, ask, iconButton } from "../feedback.js";
import { sizeFields, valuesIn } from "../fields.js";
import { joined, number } from "../format.js";

const GRANULARITIES = { coarse: "Broad", normal: "Normal", fine: "Fine" };

function askForNumbers(job, regroup) {
  const fields = h("div.stack", {}, sizeFields(job));
  return ask(
    "Regroup",
    [h("p.muted", {}, "This makes a new job from the stored text. Your edits stay with this one."), fields],
    h("button.button.primary", {}, "Regroup"),
    () => regroup({ granularity: job.granularity, ...valuesIn(fields) }),
  );
}

export function regroupBar(job, regroup) {
  const presets = Object.entries(GRANULARITIES).map(([granularity, label]) => {
    const isInForce = !job.k && job.granularity === granularity;
    const button = actionButton(
      "",
      () => isInForce || regroup({ granularity, min_cluster_size: job.min_cluster_size }),
      label,
    );
    button.ariaPressed = String(isInForce);
    return button;
  });
  const bounds = joined(
    job.k && `Exactly ${number(job.k)}`,
    job.max_clusters && `At most ${number(job.max_clusters)}`,
    job.min_cluster_size && `None under ${number(job.min_cluster_size)} documents`,
  );
  return h(
    "div.panel-foot",
    {},
    bounds && h("p.muted", {}, bounds),
    h("div.segments", { role: "group", "aria-label": "Number of clusters" }, presets),
    iconButton("sliders", "Regroup by number or size", () => askForNumbers(job, regroup)),
  );
}
