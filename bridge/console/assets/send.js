// The form that sends a signal, now or later, to one player or to everyone.
import { post } from "./api.js";
import { el } from "./dom.js";
import { moment } from "./format.js";
import { actionForm, choice, confirmed, field } from "./widgets.js";

/** @param {import("./api.js").DeclaredSignal[]} signals @param {string | undefined} playerId None means everyone.
 * @param {() => void} onSent */
export function sendForm(signals, playerId, onSent) {
  const signal = choice(signals.map(({ id }) => id));
  const when = el("input", { type: "datetime-local" });

  async function submit() {
    const deliverAt = when.value ? new Date(when.value).getTime() : undefined;
    if (deliverAt !== undefined && deliverAt <= Date.now())
      throw new Error("That time has passed. Choose a later one, or clear it to send now.");
    const question = `Send ${signal.value} to every player?`;
    if (!playerId && !deliverAt && !(await confirmed("Broadcast", question, "It cannot be taken back."))) return;
    await post("admin/signals", { signal: signal.value, deliverAt, ...(playerId ? { playerId } : { everyone: true }) });
    onSent();
    const fate = deliverAt ? `is scheduled for ${moment(deliverAt)}` : "was accepted";
    return el("p", { class: "notice good" }, `${signal.value} ${fate}.`);
  }

  const label = playerId ? "Send signal" : "Send to everyone";
  return actionForm(label, submit, field("Signal", signal), field("When (empty for now)", when));
}
