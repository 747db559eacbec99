// Requests to the bridge. A token travels only in a header.

const base = new URL("../v1/", import.meta.url);
const patienceMs = 30_000;
const farewellKey = "why signed out";

/** The operator's token lasts as long as the tab. A panel's can do little, and must outlast a tablet's sleep. */
const roles = {
  operator: { storage: sessionStorage, key: `operator token for ${base.pathname}`, probe: "admin/settings" },
  panel: { storage: localStorage, key: `panel token for ${base.pathname}`, probe: "panel" },
};

/** @typedef {Record<string, string | number | undefined>} Query */

export class Refusal extends Error {
  /** @param {number} status @param {string} code @param {string} message */
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

const held = () => Object.values(roles).find(({ storage, key }) => storage.getItem(key) !== null);
export const isSignedIn = () => held() !== undefined;
export const isPanel = () => held() === roles.panel;

/** @param {string} token */
export async function signIn(token) {
  if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token: it has spaces or unusual characters.");
  for (const { storage, key, probe } of Object.values(roles)) {
    try {
      await send("GET", probe, { token });
      return storage.setItem(key, token);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
    }
  }
  throw new Error("This bridge does not know that token, or it has expired.");
}

/** @param {string} code */
export async function enterPanel(code) {
  const { token } = await (await send("POST", "panel/sessions", { body: { code }, token: "" })).json();
  sessionStorage.removeItem(roles.operator.key);
  localStorage.setItem(roles.panel.key, token);
}

/** @param {string} [why] Shown on the next sign-in form. */
export function signOut(why = "") {
  for (const { storage, key } of Object.values(roles)) storage.removeItem(key);
  if (why) sessionStorage.setItem(farewellKey, why);
  location.reload();
}

export function takeFarewell() {
  const why = sessionStorage.getItem(farewellKey);
  sessionStorage.removeItem(farewellKey);
  return why;
}

/** @param {string} method @param {string} path @param {{query?: Query, body?: object, token?: string}} options */
export async function send(method, path, { query = {}, body, token } = {}) {
  const url = new URL(path, base);
  for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
  const role = held();
  const response = await fetch(url, {
    method,
    headers: {
      authorization: `Bearer ${token ?? role?.storage.getItem(role.key)}`,
      ...(body && { "content-type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => {
    throw new Error("The bridge does not answer. Check that it is running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && token === undefined && role)
    signOut("You were signed out: the token has been replaced or revoked, or has expired.");
  const problem = await response.json().catch(() => ({}));
  throw new Refusal(response.status, problem.error, problem.message ?? `The bridge answered ${response.status}.`);
}

/** @param {string} path @param {Query} [query] */
export const get = async (path, query) => (await send("GET", path, { query })).json();

/** @param {string} path @param {object} body */
export const post = async (path, body) => (await send("POST", path, { body })).json();

/** @param {string} path @param {string} name */
export async function download(path, name) {
  const href = URL.createObjectURL(await (await send("GET", path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** @typedef {{type: string, min?: number, max?: number, of?: string[], default?: unknown}} DeclaredValue */
/** @typedef {{id: string, source: string, availability: string, values?: Record<string, DeclaredValue>}} DeclaredSignal */
/** @typedef {{gameId: string, signals: DeclaredSignal[], reports?: {id: string}[]}} Manifest */
/** @typedef {Record<string, any>} Rule */
/** @typedef {{type: string, rules: Rule[], replies: Record<string, string>, takesSecret: boolean}} Entry */
/** @typedef {{version: string, manifest: Manifest, manifestHash: string, connectors: Record<string, Entry>,
 *   providers: {type: string, setUp: string, takesOurSecret: boolean}[], publicUrl?: string}} Settings */

/** A rule may compare with an id that is too long for a number here. As text, it compares the same.
 * @returns {Promise<Settings>} */
export async function readSettings() {
  const text = await (await send("GET", "admin/settings")).text();
  /** @param {string} token */
  const kept = (token) => (/^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token);
  return JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, kept));
}

/** Where this page found the bridge, without a final slash. */
export const ownUrl = new URL("..", base).href.slice(0, -1);

/** `randomUUID` is missing on a plain-HTTP LAN. @param {number} bytes */
export const randomHex = (bytes) =>
  Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) => byte.toString(16).padStart(2, "0")).join("");
