// A stand-in for Twitch on loopback, written from its developer pages: id.twitch.tv, Helix and EventSub at one address.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { WebSocketServer } from "ws";
import { authService } from "./auth.mjs";
import { Channel, chatRoutes } from "./channel.mjs";
import { demand, Refusal } from "./common.mjs";
import { eventService } from "./eventsub.mjs";
import { pointRoutes } from "./points.mjs";

/** `tls` has a `key` and a `cert`. `moreRoutes(twitch)` gives handlers by method and path. */
export async function startTwitch({ keepaliveS = 10, port = 0, tls, clientSecret, moreRoutes } = {}) {
  const channels = new Map();
  const twitch = {
    clientId: "standin",
    /** While set, no socket is accepted. */
    refusesSockets: false,
    /** Gets each answer and each socket's message, with its user if there is one, and gives what goes out. It may be replaced. */
    garble: (json) => json,
    /** The user of that name, who exists from then on. */
    channel(login) {
      if (!channels.has(login)) channels.set(login, new Channel(twitch, String(1000 + channels.size), login));
      return channels.get(login);
    },
  };
  twitch.auth = authService({ clientId: twitch.clientId, clientSecret, url: () => twitch.url, channel: twitch.channel });
  twitch.events = eventService({ keepaliveS, garble: (json, user) => twitch.garble(json, user), socketUrl: () => `${twitch.url.replace("http", "ws")}/ws` });
  const routes = { ...twitch.auth.routes, ...twitch.events.routes, ...pointRoutes, ...chatRoutes, ...moreRoutes?.(twitch) };

  async function admit(request, response, route) {
    const token = twitch.auth.tokenOf(request);
    const { user } = token;
    demand(request.headers["client-id"] === twitch.clientId, 401, "Client ID and OAuth token do not match");
    const isLimited = Date.now() / 1000 < user.limitedUntil;
    response.setHeader("Ratelimit-Limit", 800).setHeader("Ratelimit-Remaining", isLimited ? 0 : 799);
    response.setHeader("Ratelimit-Reset", isLimited ? user.limitedUntil : Math.ceil(Date.now() / 1000));
    user.callsWhileLimited += Number(isLimited);
    demand(!isLimited, 429, "Too Many Requests");
    await user.meddle?.(route);
    return token;
  }

  async function serve(request, response) {
    const { pathname, searchParams: query } = new URL(request.url, twitch.url);
    const route = `${request.method} ${pathname}`;
    let answer, token;
    try {
      const content = await text(request);
      demand(routes[route], 404, "");
      if (pathname.startsWith("/helix/")) token = await admit(request, response, route);
      const isJson = request.headers["content-type"]?.startsWith("application/json");
      const form = new URLSearchParams([...query, ...new URLSearchParams(isJson ? "" : content)]);
      answer = routes[route]({ request, response, token, query, form, body: isJson && content ? JSON.parse(content) : {} });
    } catch (error) {
      response.statusCode = error instanceof Refusal ? error.status : 400;
      answer = { error: http.STATUS_CODES[response.statusCode], status: response.statusCode, message: error.message };
    }
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(twitch.garble(answer, token?.user)));
  }

  const server = tls ? https.createServer(tls, serve) : http.createServer(serve);
  const sockets = new WebSocketServer({ server, path: "/ws", verifyClient: () => !twitch.refusesSockets });
  sockets.on("connection", (socket, request) => twitch.events.accept(socket, new URL(request.url, twitch.url).searchParams));
  await once(server.listen(port, "127.0.0.1"), "listening");
  return Object.assign(twitch, {
    url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`,
    authorise: twitch.auth.authorise,
    waitingCodes: twitch.auth.waitingCodes,
    decline: twitch.auth.decline,
    sockets: () => sockets.clients,
    socketCount: () => sockets.clients.size,
    stop() {
      for (const socket of sockets.clients) socket.terminate();
      server.close().closeAllConnections();
    },
  });
}
