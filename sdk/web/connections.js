// The accounts, such as a Twitch channel, whose events go to a link's player.
import { poll, request } from "./requests.js";

/** @import { Link } from "./requests.js" */
/**
 * @typedef {object} Connection
 * @property {string} id
 * @property {string} connector
 * @property {"starting" | "waiting" | "connected" | "failed"} state
 * @property {string} [account] Its name.
 * @property {string} [code] While it is waiting, for the player to enter at `url`.
 * @property {string} [url]
 * @property {string} [problem] A sentence for the player. A connected one may have one too.
 */

/** Gives a function that follows a connection: it shows the code once, and throws when it has failed. @param {(code: string, url: string) => void} onCode */
export function watchLogin(onCode) {
  let hasShown = false;
  /** @param {Connection | undefined} connection */
  return (connection) => {
    if (!connection || connection.state === "failed") throw new Error(connection?.problem ?? "The connection has been ended.");
    const { code, url = "" } = connection;
    // A page makes a link of it, where another scheme could run a script.
    if (code && !hasShown) onCode(code, /^(https:\/\/|http:\/\/(127\.0\.0\.1|localhost):)/.test(url) ? url : "");
    hasShown ||= Boolean(code);
  };
}

/**
 * Hands `onCode` a code and where to enter it, and resolves once the account is connected.
 * @param {Link} link
 * @param {{connector: string, onCode: (code: string, url: string) => void, stop?: AbortSignal}} options
 * @returns {Promise<Connection>}
 */
export async function connect(link, { connector, onCode, stop = new AbortController().signal }) {
  const { id } = await (await request(link.bridge, "connections", { bearer: link.capability, body: { connector } })).json();
  const watch = watchLogin(onCode);
  return poll(link.bridge, "connections", link.capability, stop, (/** @type {{connections: Connection[]}} */ { connections }) => {
    const connection = connections.find((each) => each.id === id);
    watch(connection);
    return connection?.state === "connected" ? connection : undefined;
  });
}

/** @param {Link} link @returns {Promise<Connection[]>} */
export async function listConnections(link) {
  return (await (await request(link.bridge, "connections", { bearer: link.capability })).json()).connections;
}

/** The bridge revokes the account's token. @param {Link} link @param {string} id */
export async function endConnection(link, id) {
  await request(link.bridge, `connections/${encodeURIComponent(id)}`, { bearer: link.capability, method: "DELETE" });
}
