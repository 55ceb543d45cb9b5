// Every call to the service. Paths are relative, so the page also works under a proxy's prefix.

import { askForKey, storedKey } from "./key.js";

const DOCUMENTS_A_REQUEST = 10_000;

/** `status` is 0 when the service did not answer. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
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
  const detail = isProblem ? (await response.json()).detail : `The service answered ${response.status}.`;
  throw new ApiError(response.status, detail);
}

const json = async (path, options) => (await request(path, options)).json();

const post = (path, fields, options) =>
  json(path, { method: "POST", body: JSON.stringify(fields), type: "application/json", ...options });

export const submit = (fields, signal) => post("jobs", fields, { signal });

/** Pasted text or a file, which the service reads as it reads any list. */
export const submitList = (body, query, signal) =>
  json("jobs", { method: "POST", body, query, type: "application/octet-stream", signal });

export const submitExample = async (signal) => submit(await json("static/example.json", { signal }), signal);

export const gather = (id, fields, signal) => post(`jobs/${id}/gather`, fields, { signal });

export const retry = (id, signal) => post(`jobs/${id}/retry`, {}, { signal });

export const cancel = (id) => post(`jobs/${id}/cancel`, {});

export const erase = (id) => request(`jobs/${id}`, { method: "DELETE" });

export const backends = async (signal) => (await json("backends", { signal })).backends;

export const jobs = (offset, limit, signal) => json("jobs", { query: { offset, limit }, signal });

export const job = (id, signal, wait = 0) => json(`jobs/${id}`, { query: { wait }, signal });

export const csv = async (id) => (await request(`jobs/${id}/export`, { query: { format: "csv" } })).blob();

export const documents = (id, offset, limit, signal) =>
  json(`jobs/${id}/documents`, { query: { offset, limit }, signal });

export async function allDocuments(id, signal) {
  let all = [];
  for (;;) {
    const page = await documents(id, all.length, DOCUMENTS_A_REQUEST, signal);
    all = all.concat(page.documents);
    if (all.length >= page.total || !page.documents.length) return all;
  }
}
