// One request to a bridge, and the waits between tries.

/** @typedef {{bridge: string, playerId: string, capability: string, sessionId?: string}} Link Keep it out of saves. */

const requestMs = 15_000;
const dayMs = 86_400_000;

/** The bridge answered with an error. */
export class Refusal extends Error {
  /** @param {Response} response @param {{error?: string, message?: string, reason?: string, expiredAt?: number} | null} body */
  constructor(response, body) {
    super(body?.message ?? `The bridge answered ${response.status}.`);
    this.status = response.status;
    this.code = body?.error;
    this.retryAfterMs = 1000 * Number(response.headers.get("Retry-After")) || 0;
    // Any other 401 is some proxy's. A bridge whose clock runs ahead takes the link again once that is put right.
    const aboutLink = this.status === 401 && this.code === "capability";
    const reason = body?.reason ?? "ended";
    const hasExpired = reason === "expired" && (body?.expiredAt ?? Infinity) <= Date.now() + dayMs;
    /** The link is over. */
    this.linkEnded = aboutLink && (reason === "ended" || hasExpired);
    /** The bridge refuses the link, as before a restore, and may yet take it again. */
    this.linkRejected = aboutLink && !this.linkEnded;
  }
}

/** @param {string} bridge @param {string} path @param {{bearer?: string, body?: object, method?: string, stop?: AbortSignal}} options */
export async function request(bridge, path, { bearer, body, method = body ? "POST" : "GET", stop = AbortSignal.timeout(requestMs) }) {
  const response = await fetch(`${bridge.replace(/\/$/, "")}/v1/${path}`, {
    method,
    headers: bearer ? { Authorization: `Bearer ${bearer}` } : {},
    body: JSON.stringify(body),
    // With the cache in play, a browser queues requests for the same URL behind each other.
    cache: "no-store",
    redirect: "error",
    signal: stop,
  });
  if (!response.ok) throw new Refusal(response, await response.json().catch(() => null));
  return response;
}

/** @param {AbortSignal} stop @param {number} [moreMs] */
export const withTimeout = (stop, moreMs = 0) => AbortSignal.any([stop, AbortSignal.timeout(requestMs + moreMs)]);

/** Resolves after `ms`, or as soon as `stop` aborts. @param {number} ms @param {AbortSignal} stop */
export function pause(ms, stop) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      stop.removeEventListener("abort", wake);
      resolve(undefined);
    };
    const timer = setTimeout(wake, stop.aborted ? 0 : ms);
    stop.addEventListener("abort", wake);
  });
}

/**
 * Asks again and again, through outages, until `take` makes something of the answer. Only the bridge's refusal ends the
 * wait, so a wrong local clock cannot.
 * @template T
 * @param {string} bridge @param {string} path @param {string} bearer @param {AbortSignal} stop @param {(body: any) => T | undefined} take
 * @returns {Promise<T>}
 */
export async function poll(bridge, path, bearer, stop, take) {
  for (let waitMs = 500; ; ) {
    await pause(waitMs, stop);
    stop.throwIfAborted();
    waitMs = 2000;
    let body;
    try {
      body = await (await request(bridge, path, { bearer, stop: withTimeout(stop) })).json();
    } catch (error) {
      if (error instanceof Refusal && error.status < 500 && error.status !== 429) throw error;
      if (error instanceof Refusal) waitMs = Math.max(waitMs, error.retryAfterMs);
      continue;
    }
    const result = take(body);
    if (result) return result;
  }
}

/** @param {number} failures @param {unknown} error */
export function backOffMs(failures, error) {
  const ceilingMs = Math.min(60_000, 1000 * 2 ** failures);
  return (error instanceof Refusal ? error.retryAfterMs : 0) + (ceilingMs * (1 + Math.random())) / 2;
}

/** @param {ArrayBuffer | Uint8Array} bytes */
export const hex = (bytes) => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {string} text */
export const sha256Hex = async (text) => hex(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
