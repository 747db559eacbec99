// Requests to the bridge. The token lives in this tab's session storage and travels only in a header.

const base = new URL("../v1/", import.meta.url);
const tokenKey = `operator token for ${base.pathname}`;
const patienceMs = 30_000;

/** @typedef {Record<string, string | number | undefined>} Query */

export const isSignedIn = () => sessionStorage.getItem(tokenKey) !== null;

/** @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token: it has spaces or unusual characters.");
  await send("GET", "admin/status", { token });
  sessionStorage.setItem(tokenKey, token);
}

export function signOut() {
  sessionStorage.removeItem(tokenKey);
  location.reload();
}

/** @param {string} method @param {string} path @param {{query?: Query, body?: object, token?: string}} options */
export async function send(method, path, { query = {}, body, token } = {}) {
  const url = new URL(path, base);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
  const response = await fetch(url, {
    method,
    headers: {
      authorization: `Bearer ${token ?? sessionStorage.getItem(tokenKey)}`,
      ...(body && { "content-type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => {
    throw new Error("The bridge does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    if (!token) signOut();
    throw new Error("This bridge does not know that operator token.");
  }
  const problem = await response.json().catch(() => ({}));
  throw new Error(`The bridge refused (${response.status}): ${problem.message ?? problem.error ?? "no reason given"}`);
}

/** @param {string} path @param {Query} [query] */
export const get = async (path, query) => (await send("GET", path, { query })).json();

/** @param {string} path @param {object} body */
export const post = async (path, body) => (await send("POST", path, { body })).json();

/** @typedef {{id: string, source: string, availability: string}} DeclaredSignal */
/** @type {{hash: string, manifest: {gameId: string, signals: DeclaredSignal[]}} | undefined} */
let known;

/** The manifest's route is rate-limited, so it is asked only when the hash has changed. */
export async function currentManifest() {
  const { manifestHash } = await get("admin/overview");
  if (known && known.hash === manifestHash) return known;
  known = await get("manifest");
  return /** @type {NonNullable<typeof known>} */ (known);
}
