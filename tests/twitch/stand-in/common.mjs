/** An answer other than success. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function demand(condition, status, message) {
  if (!condition) throw new Refusal(status, message);
}

/** With nanoseconds, as EventSub writes times. */
export const timestamp = () => new Date().toISOString().replace("Z", "000000Z");

/** The three members by which Twitch names a user in some role. */
export const named = (role, user) => ({ [`${role}_id`]: user.id, [`${role}_login`]: user.login, [`${role}_name`]: user.name });
