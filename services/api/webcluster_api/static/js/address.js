// The page's addresses: a path and a query after the "#", so that a link restores what was in view.

export function currentAddress() {
  const [path, query] = location.hash.slice(1).split("?");
  return { path: path || "/", query: new URLSearchParams(query) };
}

/** Empty values are left out of the query. */
export function link(path, query = {}) {
  const given = `${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`;
  return `#${path}${given && `?${given}`}`;
}

export const jobLink = (id, cluster, query) => link(`/jobs/${id}${cluster ? `/${cluster}` : ""}`, query);

export function openJob(job) {
  location.hash = jobLink(job.id);
}

/** Pages count from 1. */
export const pageIn = (query) => Math.max(Number.parseInt(query.get("page")) || 1, 1);
