// Every call to the service. Paths are relative, so the page also works under a proxy's prefix.

import { inPageWords } from "./fields.js";
import { askForKey, storedKey } from "./key.js";

const DOCUMENTS_A_REQUEST = 10_000;
const OTHERS_A_REQUEST = 1000;

/** `status` is 0 when the service did not answer. `problem` is the body of its refusal. */
class ApiError extends Error {
  constructor(status, message, problem = {}) {
    super(message);
    Object.assign(this, { status, problem });
  }
}

async function send(path, { method = "GET", query = {}, body, type, signal }) {
  const key = storedKey();
  const headers = new Headers(type ? { "Content-Type": type } : {});
  // A header holds bytes, and the service compares them with the key's UTF-8.
  if (key) headers.set("Authorization", `Bearer ${String.fromCharCode(...new TextEncoder().encode(key))}`);
  try {
    return await fetch(`${path}?${new URLSearchParams(query)}`, { method, headers, body, signal });
  } catch {
    signal?.throwIfAborted();
    throw new ApiError(0, "The service did not answer. Check that it is running, and try again.");
  }
}

async function request(path, options = {}) {
  const key = storedKey();
  const response = await send(path, options);
  if (response.ok) return response;
  if (response.status === 401) {
    const isKeyNewer = storedKey() !== null && storedKey() !== key;
    if (isKeyNewer || (await askForKey())) return request(path, options);
    throw new ApiError(401, "This service needs an API key.");
  }
  const isProblem = response.headers.get("Content-Type")?.includes("problem+json"); // a proxy's error is not
  if (!isProblem) throw new ApiError(response.status, `The service answered ${response.status}.`);
  const problem = await response.json();
  throw new ApiError(response.status, inPageWords(problem.detail), problem);
}

const json = async (path, options) => (await request(path, options)).json();

const withBody = (method, fields) => ({ method, body: JSON.stringify(fields), type: "application/json" });

const post = (path, fields, signal) => json(path, { ...withBody("POST", fields), signal });

const patch = (path, fields) => json(path, withBody("PATCH", fields));

/**
 * Starts a job or, with `parent`, an update of that job. The source is either among the `fields` or is
 * `list`: pasted text or a file's bytes, which the service reads as it reads any list.
 */
export function submit({ fields, list, parent }, signal) {
  const path = parent ? `jobs/${parent}/update` : "jobs";
  if (list === undefined) return post(path, fields, signal);
  return json(path, { method: "POST", body: list, query: fields, type: "application/octet-stream", signal });
}

export const example = (signal) => json("static/example.json", { signal });

export const gather = (id, fields, signal) => post(`jobs/${id}/gather`, fields, signal);

export const retry = (id, signal) => post(`jobs/${id}/retry`, {}, signal);

export const cancel = (id) => post(`jobs/${id}/cancel`, {});

export const erase = (id, descendants) => request(`jobs/${id}`, { method: "DELETE", query: { descendants } });

export const descendants = (id) => allPages(`jobs/${id}/descendants`, "jobs", OTHERS_A_REQUEST);

export const about = (signal) => json("me", { signal });

export const backends = async (signal) => (await json("backends", { signal })).backends;

export const jobs = (offset, limit, signal) => json("jobs", { query: { offset, limit }, signal });

export const job = (id, signal, wait = 0) => json(`jobs/${id}`, { query: { wait }, signal });

/** `documents` are positions; without them the export holds the whole job. */
export async function exported(id, format, documents) {
  const options = documents ? withBody("POST", { format, documents }) : { query: { format } };
  return (await request(`jobs/${id}/export`, options)).blob();
}

async function allPages(path, items, limit, signal) {
  let all = [];
  for (;;) {
    const page = await json(path, { query: { offset: all.length, limit }, signal });
    all = all.concat(page[items]);
    if (all.length >= page.total || !page[items].length) return all;
  }
}

export const documents = (id, signal) =>
  allPages(`jobs/${id}/documents`, "documents", DOCUMENTS_A_REQUEST, signal);

export const removedDocuments = (id, signal) =>
  allPages(`jobs/${id}/removed`, "documents", OTHERS_A_REQUEST, signal);

export const latestEdit = async (id, signal) =>
  (await json(`jobs/${id}/edits`, { query: { limit: 1 }, signal })).edits[0];

// Each edit names the revision that it was made on, and answers with the job as it then stands.

export const nameJob = ({ id, revision }, name) => patch(`jobs/${id}`, { name, revision });

export const labelCluster = ({ id, revision }, cluster, label) =>
  patch(`jobs/${id}/clusters/${cluster}`, { label, revision });

export const mergeClusters = ({ id, revision }, into, clusters) =>
  post(`jobs/${id}/clusters/${into}/merge`, { clusters, revision });

/** Without `to`, they become unclustered. */
export const moveDocuments = ({ id, revision }, to, documents) =>
  post(`jobs/${id}/${to === undefined ? "unclustered" : `clusters/${to}`}/documents`, {
    documents,
    revision,
  });

export const undo = ({ id, revision }) => post(`jobs/${id}/undo`, { revision });
