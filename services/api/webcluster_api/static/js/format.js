// Numbers, times, names and addresses as people read them.

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export function duration(from, to) {
  const seconds = (new Date(to) - new Date(from)) / 1000;
  return seconds < 100 ? `${Math.max(seconds, 0.1).toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
}

const RIGHT_TO_LEFT_SCRIPTS = ["Arab", "Hebr", "Thaa"];

export const directionOf = (language) =>
  language && RIGHT_TO_LEFT_SCRIPTS.includes(new Intl.Locale(language).maximize().script) ? "rtl" : "ltr";

export const languageName = (code) => new Intl.DisplayNames("en", { type: "language" }).of(code);

/** Quotes a user's or a page's text, and keeps its direction from reordering the words around it. */
export const quoted = (text) => `“\u2068${text}\u2069”`;

export const joined = (...parts) => parts.flat().filter(Boolean).join(" · ");

export function fileSize(bytes) {
  const [unit, size] = bytes < 1e6 ? ["kB", 1e3] : ["MB", 1e6];
  return `${number(Math.ceil(bytes / size))} ${unit}`;
}

export const shortAddress = (url) => url.replace(/^https?:\/\//, "").replace(/\/$/, "");

export const documentName = (doc) =>
  doc.title || doc.url || doc.snippet || `Document ${(doc.index ?? doc.parent_index) + 1}`;

/** What tells a job from others, where its owner has given it no name. */
export const jobName = (job) =>
  job.name ||
  job.query?.trim() ||
  (job.site && shortAddress(job.site.url)) ||
  job.topics.join(", ") ||
  `List of ${count(job.progress.total, "document")}`;

/** The address as a URL if it may be a link, which only http and https may. No scheme means https. */
export function webAddress(given) {
  const text = given?.trim();
  if (!text) return null;
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d)/i.test(text);
  if (!hasScheme && !/^[^\s/]+\.[^\s/]/.test(text)) return null;
  const url = URL.parse(hasScheme ? text : `https://${text}`);
  return ["http:", "https:"].includes(url?.protocol) ? url : null;
}
