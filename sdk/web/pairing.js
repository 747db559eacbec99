// Getting a link, ending it, and the outside accounts that are tied to its player.
import { watchLogin } from "./connections.js";
import { hex, poll, request, sha256Hex, withTimeout } from "./requests.js";
import { identifier } from "./verify.js";

/** @import { Link } from "./requests.js" */
/** @typedef {{id: string, connector: string, linkedAt: number, expiresAt?: number}} Sender */
/** @typedef {{bridge: string, code: string, secret: string}} PendingPairing Whoever holds it can collect the link. */

/** @param {string} address @param {object} asked @param {AbortSignal} stop @returns {Promise<PendingPairing>} */
async function askForCode(address, asked, stop) {
  const url = new URL(address);
  const local = url.protocol === "http:" && ["127.0.0.1", "localhost", "[::1]"].includes(url.hostname);
  if (url.protocol !== "https:" && !local) throw new Error("A bridge on another machine needs an https:// address.");
  const bridge = url.origin + url.pathname.replace(/\/+$/, "");

  const secret = hex(crypto.getRandomValues(new Uint8Array(32)));
  const body = { ...asked, claimHash: await sha256Hex(secret) };
  const { code } = await (await request(bridge, "pairings", { body, stop: withTimeout(stop) })).json();
  return { bridge, code, secret };
}

/**
 * Starts a pairing, hands its code to `onCode`, and resolves once someone has confirmed it.
 * @param {object} options
 * @param {string} options.bridge
 * @param {string} options.gameId
 * @param {string} [options.playerId] That of the save: if one of its senders confirms the code, the link is that player's.
 * @param {string} [options.connector] Pairs by connecting an account there. `onCode` then also gets where to enter the code.
 * @param {(code: string, pending: PendingPairing, url?: string) => void} options.onCode
 * @param {PendingPairing} [options.resume] What `onCode` was given before a reload, to go on with the same code.
 * @param {AbortSignal} [options.stop]
 * @returns {Promise<Link>}
 */
export async function pair({ bridge: address, gameId, playerId: earlierPlayer, connector, onCode, resume, stop = new AbortController().signal }) {
  const pending = resume ?? (await askForCode(address, { gameId, playerId: identifier(earlierPlayer) ? earlierPlayer : undefined, connector }, stop));
  const { bridge, code, secret } = pending;
  const watch = connector ? watchLogin((shown, url) => onCode(shown, pending, url)) : undefined;
  if (!watch) onCode(code, pending);
  return poll(bridge, `pairings/${code}`, secret, stop, ({ status, playerId, capability, sessionId, connection }) => {
    if (status === "paired") return { bridge, playerId, capability, sessionId };
    watch?.(connection);
  });
}

/** Ends the link at the bridge. @param {Link} link */
export async function unlink(link) {
  await request(link.bridge, "unlink", { bearer: link.capability, body: {} });
}

/**
 * Gives a code that ties whoever sends it to a connector to the link's player.
 * @param {Link} link @returns {Promise<{code: string, expiresAt: number}>}
 */
export async function linkCode(link) {
  return (await request(link.bridge, "link-codes", { bearer: link.capability, body: {} })).json();
}

/** Gives the outside accounts that are tied to the link's player. @param {Link} link @returns {Promise<Sender[]>} */
export async function listSenders(link) {
  return (await (await request(link.bridge, "senders", { bearer: link.capability })).json()).senders;
}

/** @param {Link} link @param {string} id */
export async function dropSender(link, id) {
  await request(link.bridge, `senders/${encodeURIComponent(id)}`, { bearer: link.capability, method: "DELETE" });
}
