// EventSub: sessions on WebSockets, and their subscriptions.
import { randomUUID } from "node:crypto";
import { demand, timestamp } from "./common.mjs";

const broadcaster = ["broadcaster_user_id"];
const types = {
  "channel.cheer": { version: "1", condition: broadcaster, scopes: ["bits:read"] },
  "channel.chat.message": { version: "1", condition: [...broadcaster, "user_id"], scopes: ["user:read:chat"] },
  "channel.follow": { version: "2", condition: [...broadcaster, "moderator_user_id"], scopes: ["moderator:read:followers"] },
  "channel.raid": { version: "1", condition: ["to_broadcaster_user_id"] },
  "channel.channel_points_custom_reward_redemption.add": {
    version: "1",
    condition: broadcaster,
    scopes: ["channel:read:redemptions", "channel:manage:redemptions"],
  },
};

export function eventService({ keepaliveS, garble, socketUrl }) {
  const [sessions, retired] = [new Map(), new Set()];

  function send(socket, type, payload, more = {}) {
    const message = { metadata: { message_id: randomUUID(), message_type: type, message_timestamp: timestamp(), ...more }, payload };
    socket.send(JSON.stringify(garble(message, socket.session.user)));
    socket.keepalive.refresh();
  }

  const about = (subscription) => ({ subscription_type: subscription.type, subscription_version: subscription.version });
  const describe = (session, status, more) => ({ session: { id: session.id, status, connected_at: timestamp(), ...more } });

  function accept(socket, query) {
    const moved = query.get("move") && sessions.get(query.get("move"));
    socket.on("error", () => socket.terminate());
    if (query.has("move") && !moved) return socket.close(4007);
    const session = moved || { id: randomUUID(), subscriptions: new Map() };
    sessions.set(session.id, session);
    socket.session = session;
    const welcome = () => {
      session.socket = socket;
      send(socket, "session_welcome", describe(session, "connected", { keepalive_timeout_seconds: keepaliveS, reconnect_url: null }));
    };
    socket.keepalive = setInterval(() => {
      if (session.isSilent || session.socket !== socket) return;
      if (socket.owesPong) return socket.close(4002);
      socket.owesPong = true;
      socket.ping();
      send(socket, "session_keepalive", {});
    }, keepaliveS * 1000);
    const unused = setTimeout(() => session.subscriptions.size > 0 || socket.close(4003), 10_000);
    socket.on("pong", () => (socket.owesPong = false)).on("message", () => socket.close(4001));
    socket.on("close", () => {
      [socket.keepalive, unused, socket.grace].forEach(clearTimeout);
      if (session.socket !== socket) return;
      sessions.delete(session.id);
      session.user?.sessions.delete(session);
    });
    moved?.onMove ? moved.onMove(welcome) : welcome();
  }

  const routes = {
    "POST /helix/eventsub/subscriptions"({ token: { user, scopes }, body: { type, version, condition, transport }, response }) {
      const known = types[type];
      demand(known?.version === version, 400, "invalid subscription type and version");
      demand(!retired.has(type), 410, "the subscription type and version is no longer supported");
      demand(known.condition.every((key) => condition?.[key]), 400, "missing or unparseable subscription condition");
      const session = transport?.method === "websocket" && sessions.get(transport.session_id);
      demand(session, 400, "websocket transport session does not exist or has already disconnected");
      demand((session.user ?? user) === user, 400, "websocket transport cannot have subscriptions created by different users");
      const isAllowed = !known.scopes || (known.scopes.some((scope) => scopes.includes(scope)) && known.condition.every((key) => condition[key] === user.id));
      demand(isAllowed, 403, "subscription missing proper authorization");
      demand(!session.subscriptions.has(type), 409, "subscription already exists");
      demand(user.sessions.has(session) || user.sessions.size < 3, 429, "number of websocket transports limit exceeded");
      session.user = user;
      user.sessions.add(session);
      const subscription = { id: randomUUID(), status: "enabled", type, version, condition, created_at: timestamp(), transport, cost: 0 };
      session.subscriptions.set(type, subscription);
      response.statusCode = 202;
      return { data: [subscription], total: session.subscriptions.size, total_cost: 0, max_total_cost: 10 };
    },
    "DELETE /helix/eventsub/subscriptions"({ token, query, response }) {
      for (const { subscriptions } of token.user.sessions) {
        for (const { id, type } of subscriptions.values()) if (id === query.get("id") && subscriptions.delete(type)) response.statusCode = 204;
      }
      demand(response.statusCode === 204, 404, "subscription not found");
    },
  };

  return {
    routes,
    accept,
    /** Sends it to whoever has subscribed now. Nothing is kept for later. */
    notify(user, type, event, messageId = randomUUID()) {
      for (const { socket, subscriptions, isSilent } of user.sessions) {
        const subscription = subscriptions.get(type);
        if (subscription && !isSilent) send(socket, "notification", { subscription, event }, { ...about(subscription), message_id: messageId });
      }
    },
    revoke(user, status, onlyType) {
      if (status === "version_removed") retired.add(onlyType);
      for (const { socket, subscriptions } of user.sessions) {
        for (const subscription of [...subscriptions.values()].filter(({ type }) => type === (onlyType ?? type))) {
          subscriptions.delete(subscription.type);
          send(socket, "revocation", { subscription: { ...subscription, status } }, about(subscription));
        }
      }
    },
    /** Asks the user's sessions to move. `onMove` decides when the new socket gets its welcome. */
    move(user, onMove) {
      for (const session of user.sessions) {
        const { socket } = session;
        session.onMove = onMove;
        send(socket, "session_reconnect", describe(session, "reconnecting", { keepalive_timeout_seconds: null, reconnect_url: `${socketUrl()}?move=${session.id}` }));
        socket.grace ??= setTimeout(() => socket.close(4004), 30_000);
      }
    },
  };
}
