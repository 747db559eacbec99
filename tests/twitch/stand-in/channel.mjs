// A user and their channel: what viewers do there, and what can go wrong for it.
import { randomUUID } from "node:crypto";
import { demand, named } from "./common.mjs";
import { addReward, redeem } from "./points.mjs";

export class Channel {
  isAffiliate = true;
  tokens = new Set();
  sessions = new Set();
  rewards = [];
  redemptions = [];
  /** What the application has said in its chat. */
  said = [];
  refreshes = 0;
  validations = 0;
  /** When set, it gets each of this user's API requests first, and may await, or throw a `Refusal`. */
  meddle;
  /** Its bucket is empty until then, in seconds since 1970. */
  limitedUntil = 0;
  callsWhileLimited = 0;
  #twitch;

  constructor(twitch, id, login) {
    this.#twitch = twitch;
    Object.assign(this, { id, login, name: login[0].toUpperCase() + login.slice(1) });
  }

  /** The types to which it is subscribed, sorted. */
  subscriptions() {
    return [...this.sessions].flatMap((session) => [...session.subscriptions.keys()]).sort();
  }

  notify(type, event, messageId) {
    this.#twitch.events.notify(this, type, { ...named("broadcaster_user", this), ...event }, messageId);
  }

  cheer(viewer, bits, messageId) {
    this.notify("channel.cheer", { is_anonymous: false, ...named("user", this.#twitch.channel(viewer)), message: `cheer${bits}`, bits }, messageId);
  }

  /** Gives the message's id. */
  chat(viewer, text) {
    const id = randomUUID();
    const message = { text, fragments: [{ type: "text", text, cheermote: null, emote: null, mention: null }] };
    const chatter = named("chatter_user", this.#twitch.channel(viewer));
    this.notify("channel.chat.message", { ...chatter, message_id: id, message, color: "", badges: [], message_type: "text", cheer: null, reply: null });
    return id;
  }

  /** Gives the redemption, whose `status` changes when it is settled. */
  redeem(title, viewer, input = "") {
    const [redemption, event] = redeem(this, title, this.#twitch.channel(viewer), input);
    this.notify("channel.channel_points_custom_reward_redemption.add", event);
    return redemption;
  }

  addOwnReward(title) {
    return addReward(this, { title, cost: 1 }, false);
  }

  /** The titles that a viewer could redeem now. */
  onOffer() {
    return this.rewards.filter((reward) => reward.is_enabled && !reward.is_paused).map((reward) => reward.title);
  }

  dropSockets() {
    for (const session of this.sessions) session.socket.terminate();
    this.sessions.clear();
  }

  expireTokens() {
    for (const token of this.tokens) token.expiresAt = 0;
  }

  /** As when the streamer disconnects the application in their settings. */
  withdrawConsent() {
    for (const token of this.tokens) this.#twitch.auth.forget(token);
    this.#twitch.events.revoke(this, "authorization_revoked");
  }
}

export const chatRoutes = {
  "POST /helix/chat/messages"({ token: { user, scopes }, query, body }) {
    // Twitch's page puts the two ids in the body, and Twurple puts them in the query.
    const ids = { ...Object.fromEntries(query), ...body };
    demand(scopes.includes("user:write:chat"), 401, "Missing scope: user:write:chat");
    demand(ids.sender_id === user.id && ids.broadcaster_id === user.id, 401, "The sender must be the token's user.");
    demand(body.message?.length > 0, 400, "The message is empty.");
    demand([...body.message].length <= 500, 422, "The message is too large.");
    user.said.push({ text: body.message, parent: body.reply_parent_message_id });
    const id = user.chat(user.login, body.reply_parent_message_id ? `@viewer ${body.message}` : body.message);
    return { data: [{ message_id: id, is_sent: true, drop_reason: null }] };
  },
};
