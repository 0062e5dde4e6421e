// Requests to the server that the page came from.

import { byId } from "./dom.js";

/** A GET if there is no body. A refusal is thrown with the server's own words. */
export async function ask(path, body) {
  const token = byId("token")?.value.trim();
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  if (response.ok) return response.json();
  if (response.status === 401) byId("token-field").hidden = false;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `the server answered ${response.status}`);
}

/**
 * Makes `work` run one call at a time, and skip all but the last of those that wait. It is given
 * a test of whether a later call has overtaken it. Aborting a request would cost the server a worker.
 */
export function latestOnly(work) {
  let calls = 0;
  let queue = Promise.resolve();
  return (...values) => {
    const call = ++calls;
    const isStale = () => call !== calls;
    const run = queue.then(() => isStale() || work(isStale, ...values));
    queue = run.catch(() => {});
    return run;
  };
}
