// The forms beside the list of players: confirming a code, finding a sender, and signing a device in to the panel.
import { get, ownUrl, post } from "./api.js";
import { el, fill, svg } from "./dom.js";
import { moment } from "./format.js";
import { actionForm, choice, field, muted, playerLink, success } from "./widgets.js";

/** @param {string} prefix @returns {Promise<import("./players.js").Player[]>} */
const playersLike = async (prefix) => (await get("admin/players", { q: prefix, limit: 20 })).players;

/** @param {() => void} onPaired */
export function pairingForm(onPaired) {
  const code = el("input", { required: "", autocomplete: "off", autocapitalize: "characters", placeholder: "K7QX M2PD" });
  const who = el("input", { list: "known-players", autocomplete: "off", autocapitalize: "none", placeholder: "room1" });
  const isKnown = el("input", { type: "checkbox" });
  const known = el("datalist", { id: "known-players" });
  who.addEventListener("input", async () => {
    const players = await playersLike(who.value.trim()).catch(() => []);
    fill(known, ...players.map(({ name, playerId }) => el("option", { value: name ?? playerId })));
  });

  // To the bridge a name is both a new player and a known one, so a slip would join a stranger's save or split a room's.
  async function chosenPlayer() {
    const wanted = who.value.trim();
    const isWanted = (/** @type {string | undefined} */ text) => text?.toLowerCase() === wanted.toLowerCase();
    const alike = wanted ? (await playersLike(wanted)).filter((each) => each.link !== "revoked") : [];
    const found = alike.find(({ name }) => name === wanted) ?? alike.find(({ name, playerId }) => isWanted(name) || isWanted(playerId));
    if (isKnown.checked && !found) throw new Error("No player has that name or id.");
    if (!isKnown.checked && found) throw new Error("That player exists. Tick the box to add the device to them, or choose another name.");
    return found ? { playerId: found.playerId } : { name: wanted || undefined };
  }

  async function submit() {
    const typed = code.value.toUpperCase().replace(/[\s-]/g, "");
    if (!/^[A-Z0-9]{8}$/.test(typed)) throw new Error("A code has 8 letters and digits.");
    const { playerId } = await post(`admin/pairings/${typed}/confirm`, await chosenPlayer());
    const paired = success("Paired with ", playerLink(playerId, who.value.trim() || undefined), ".");
    form.reset();
    onPaired();
    return paired;
  }

  const fields = [field("Code", code), field("Name (optional)", who), known, field("Add the device to this known player", isKnown)];
  const form = actionForm("Confirm", submit, ...fields);
  return form;
}

/** @param {string[]} connectors */
export function senderSearch(connectors) {
  const connector = choice(connectors);
  const sender = el("input", { required: "", autocapitalize: "none", placeholder: "An address, a number or an id" });
  async function submit() {
    const { playerId, name } = await post(`admin/connectors/${connector.value}/sender`, { sender: sender.value.trim() });
    return success("That is ", playerLink(playerId, name), ".");
  }
  return actionForm("Find", submit, field("Connector", connector), field("Sender", sender));
}

/** @param {string[]} rows */
function qrCode(rows) {
  const squares = rows.flatMap((row, y) => [...row].map((cell, x) => (cell === "1" ? `M${x} ${y}h1v1h-1z` : "")));
  const attributes = { class: "qr", role: "img", "aria-label": "QR code", viewBox: `0 0 ${rows.length} ${rows.length}` };
  return svg("svg", attributes, svg("path", { d: squares.join("") }));
}

/** @param {string} [publicUrl] */
export function panelCodeForm(publicUrl) {
  const token = el("input", { type: "password", required: "", autocomplete: "off" });
  const address = el("input", { type: "url", required: "", value: publicUrl ?? ownUrl });
  async function submit() {
    const { url, qr, expiresAt } = await post("admin/panel-codes", { token: token.value.trim(), url: address.value });
    const note = muted(`It signs one device in, until ${moment(expiresAt)}.`);
    return el("div", { class: "stack" }, qrCode(qr), note, el("code", { class: "copy" }, url));
  }
  return actionForm("Show a QR code", submit, field("A token from grant --panel", token), field("The bridge, as the device reaches it", address));
}
