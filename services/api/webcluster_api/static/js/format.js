// Numbers, times, names and addresses as people read them.

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function duration(from, to) {
  const seconds = (new Date(to) - new Date(from)) / 1000;
  return seconds < 100 ? `${Math.max(seconds, 0.1).toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

export const languageName = (code) => new Intl.DisplayNames("en", { type: "language" }).of(code);

export const jobName = (job) => job.query?.trim() || `List of ${count(job.progress.total, "document")}`;

export const jobLink = (id, group) => `#/jobs/${id}${group ? `/${group}` : ""}`;

/** The address as a URL if it may be a link, which only http and https may. No scheme means https. */
export function webAddress(given) {
  const text = given?.trim();
  if (!text) return null;
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d)/i.test(text);
  if (!hasScheme && !/^[^\s/]+\.[^\s/]/.test(text)) return null;
  const url = URL.parse(hasScheme ? text : `https://${text}`);
  return ["http:", "https:"].includes(url?.protocol) ? url : null;
}
