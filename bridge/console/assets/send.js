// The form that sends a signal, now or later, to one player or to everyone.
import { post, randomHex } from "./api.js";
import { el, fill } from "./dom.js";
import { moment } from "./format.js";
import { actionForm, choice, confirmed, field, success } from "./widgets.js";

const doubleClickMs = 1500;
/** @type {Map<string, {dedupeKey: string, endsAt: number}>} */
const intents = new Map();

/** The same request keeps its dedupe key until it is answered, and a moment longer. So neither a retry nor a double
 * click sends twice. @param {string} path @param {object} body @returns {Promise<{duplicate: boolean}>} */
export async function sendOnce(path, body) {
  const request = JSON.stringify(body);
  let intent = intents.get(request);
  if (!intent || intent.endsAt < performance.now()) intent = { dedupeKey: randomHex(16), endsAt: Infinity };
  intents.set(request, intent);
  const answer = await post(path, { ...body, dedupeKey: intent.dedupeKey });
  intent.endsAt = Math.min(intent.endsAt, performance.now() + doubleClickMs);
  return answer;
}

/** @param {import("./api.js").DeclaredValue} declared */
function valueControl({ type, min, max, of = [], default: fallback }) {
  const placeholder = `${fallback ?? ""}`;
  if (type === "text") return el("input", { placeholder });
  if (type === "choice" || type === "boolean") return choice(type === "choice" ? of : ["true", "false"], placeholder || "None");
  return el("input", { type: "number", placeholder, step: type === "integer" ? 1 : "any", min: min ?? "", max: max ?? "" });
}

/** @param {string} text @param {import("./api.js").DeclaredValue} declared */
export function typedValue(text, { type }) {
  if (type === "boolean" && /^(true|false)$/.test(text)) return text === "true";
  return (type === "integer" || type === "number") && Number.isFinite(Number(text)) ? Number(text) : text;
}

/** @param {import("./api.js").DeclaredSignal[]} signals @param {string | undefined} playerId None means everyone.
 * @param {() => void} onSent */
export function sendForm(signals, playerId, onSent) {
  const signal = choice(signals.map(({ id }) => id));
  const when = el("input", { type: "datetime-local" });
  const valueFields = el("div", { class: "stack" });
  let readValues = () => ({});

  function showValues() {
    const declared = Object.entries(signals[signal.selectedIndex]?.values ?? {});
    const shown = declared.map(([name, value]) => ({ name, value, control: valueControl(value) }));
    fill(valueFields, ...shown.map(({ name, control }) => field(name, control)));
    const given = () => shown.filter(({ control }) => control.value !== "");
    readValues = () => Object.fromEntries(given().map(({ name, value, control }) => [name, typedValue(control.value, value)]));
  }

  async function submit() {
    const deliverAt = when.value ? new Date(when.value).getTime() : undefined;
    if (deliverAt !== undefined && deliverAt <= Date.now())
      throw new Error("That time has passed. Choose a later one, or clear it to send now.");
    const consequence = deliverAt ? `It goes out at ${moment(deliverAt)}, unless you cancel it.` : "It cannot be taken back.";
    if (!playerId && !(await confirmed("Broadcast", `Send ${signal.value} to every player?`, consequence))) return;
    const audience = playerId ? { playerId } : { everyone: true };
    const { duplicate } = await sendOnce("admin/signals", { signal: signal.value, values: readValues(), deliverAt, ...audience });
    onSent();
    const fate = deliverAt ? `is scheduled for ${moment(deliverAt)}` : "was accepted";
    return success(`${signal.value} ${fate}${duplicate ? ", once" : ""}.`);
  }

  signal.addEventListener("input", showValues);
  showValues();
  const label = playerId ? "Send signal" : "Send to everyone";
  return actionForm(label, submit, field("Signal", signal), valueFields, field("When (empty for now)", when));
}
