// Channel points: rewards, and their redemptions.
import { randomUUID } from "node:crypto";
import { demand, named, timestamp } from "./common.mjs";

const limits = [
  ["max_per_stream_setting", "is_max_per_stream_enabled", "max_per_stream"],
  ["max_per_user_per_stream_setting", "is_max_per_user_per_stream_enabled", "max_per_user_per_stream"],
  ["global_cooldown_setting", "is_global_cooldown_enabled", "global_cooldown_seconds"],
];
const plainMembers = ["title", "cost", "prompt", "background_color", "is_enabled", "is_user_input_required", "should_redemptions_skip_request_queue"];

function change(user, reward, body, members) {
  const { title = reward.title, cost = reward.cost } = body;
  demand(typeof title === "string" && title.length >= 1 && title.length <= 45, 400, "The title must have 1 to 45 characters.");
  demand(Number.isInteger(cost) && cost >= 1 && cost <= 1e9, 400, "The cost is out of range.");
  const isTaken = user.rewards.some((other) => other !== reward && other.title.toLowerCase() === title.toLowerCase());
  demand(!isTaken, 400, "CREATE_CUSTOM_REWARD_DUPLICATE_REWARD");
  for (const [setting, flag, amount] of limits) {
    demand(!body[flag] || body[amount] >= 1, 400, `${amount} must be at least 1.`);
    if (flag in body || !reward[setting]) reward[setting] = { is_enabled: body[flag] ?? false, [amount]: body[amount] ?? 0 };
  }
  for (const member of members) if (member in body) reward[member] = body[member];
  return reward;
}

/** `isOurs` says whether the application made it. */
export function addReward(user, body, isOurs) {
  demand(user.rewards.length < 50, 400, "The channel has too many rewards.");
  const fresh = { ...named("broadcaster", user), id: randomUUID(), prompt: "", image: null, is_enabled: true, is_paused: false, is_in_stock: true };
  const reward = change(user, { ...fresh, is_user_input_required: false, should_redemptions_skip_request_queue: false }, body, plainMembers);
  user.rewards.push(Object.defineProperty(reward, "isOurs", { value: isOurs }));
  return reward;
}

/** Gives the redemption, and its event. */
export function redeem(user, title, viewer, input) {
  const reward = user.rewards.find((each) => each.title === title);
  demand(reward?.is_enabled && !reward.is_paused, 409, `${title} cannot be redeemed now`);
  const { id, prompt, cost } = reward;
  const shared = { id: randomUUID(), ...named("user", viewer), user_input: input, reward: { id, title, prompt, cost }, redeemed_at: timestamp() };
  const redemption = { ...shared, ...named("broadcaster", user), status: reward.should_redemptions_skip_request_queue ? "FULFILLED" : "UNFULFILLED" };
  user.redemptions.push(redemption);
  return [redemption, { ...shared, ...named("broadcaster_user", user), status: redemption.status.toLowerCase() }];
}

const forBroadcaster = (handle) => ({ token: { user, scopes }, query, body }) => {
  demand(scopes.includes("channel:manage:redemptions"), 401, "Missing scope: channel:manage:redemptions");
  demand(query.get("broadcaster_id") === user.id, 401, "The ID in broadcaster_id must match the user ID in the user access token.");
  demand(user.isAffiliate, 403, "The broadcaster must have partner or affiliate status.");
  return handle(user, query, body);
};

function ownReward(user, id) {
  const reward = user.rewards.find((each) => each.id === id);
  demand(reward, 404, "The custom reward was not found.");
  demand(reward.isOurs, 403, "The ID in the Client-Id header must match the client ID used to create the custom reward.");
  return reward;
}

const path = "/helix/channel_points/custom_rewards";
export const pointRoutes = {
  [`GET ${path}`]: forBroadcaster((user, query) => ({ data: user.rewards.filter(({ isOurs }) => isOurs || query.get("only_manageable_rewards") !== "true") })),
  [`POST ${path}`]: forBroadcaster((user, query, body) => ({ data: [addReward(user, body, true)] })),
  [`PATCH ${path}`]: forBroadcaster((user, query, body) => ({ data: [change(user, ownReward(user, query.get("id")), body, [...plainMembers, "is_paused"])] })),
  [`GET ${path}/redemptions`]: forBroadcaster((user, query) => {
    const [{ id }, first] = [ownReward(user, query.get("reward_id")), Number(query.get("first") ?? 20)];
    demand(["UNFULFILLED", "FULFILLED", "CANCELED"].includes(query.get("status")) && first >= 1 && first <= 50, 400, "The status or first is not valid.");
    const rest = user.redemptions.slice(Number(query.get("after")));
    const data = rest.filter(({ reward, status }) => reward.id === id && status === query.get("status")).slice(0, first);
    // Even the last page has a cursor.
    return { data, pagination: data.length > 0 ? { cursor: String(user.redemptions.indexOf(data.at(-1)) + 1) } : {} };
  }),
  [`PATCH ${path}/redemptions`]: forBroadcaster((user, query, body) => {
    const { id } = ownReward(user, query.get("reward_id"));
    demand(["FULFILLED", "CANCELED"].includes(body.status), 400, "The status must be CANCELED or FULFILLED.");
    const data = user.redemptions.filter((each) => each.reward.id === id && query.getAll("id").includes(each.id) && each.status === "UNFULFILLED");
    demand(data.length > 0, 404, "None of the redemptions were found among the UNFULFILLED ones.");
    for (const redemption of data) redemption.status = body.status;
    return { data };
  }),
};
