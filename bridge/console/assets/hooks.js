// Adding a hook, replacing its secret and removing it. A secret is made here or pasted, and the bridge never gives it back.
import { ownUrl, post, randomHex, readSettings, send } from "./api.js";
import { el, fill } from "./dom.js";
import { actionForm, button, choice, confirmed, facts, field, muted, outcomeBox, success } from "./widgets.js";

/** @typedef {import("./api.js").Settings} Settings */

/** @param {string} type */
const freshSecret = (type) => (type === "standard" ? `whsec_${btoa(randomHex(16))}` : randomHex(32));

/** @param {Settings} settings @param {string} type */
const providerOf = (settings, type) => settings.providers.find((provider) => provider.type === type);

const secretInput = () => el("input", { type: "password", autocomplete: "off" });

/** @param {HTMLInputElement} input @param {Settings} settings @param {string} type */
function askForSecret(input, settings, type) {
  input.required = !providerOf(settings, type)?.takesOurSecret;
  input.placeholder = input.required ? `The one that ${type} shows` : "Leave empty to have one made";
}

/** @param {string} secret */
const shownOnce = (secret) => facts({ "Secret, shown only now": el("code", { class: "copy" }, secret) });

/** @param {Settings} settings @param {() => void} onAdded */
export function newHookForm(settings, onAdded) {
  const type = choice(settings.providers.map((provider) => provider.type));
  const name = el("input", { required: "", pattern: "[\\w\\-]{1,64}", title: "Letters, digits, _ and -", autocapitalize: "none" });
  const secret = secretInput();
  const advice = muted();
  function showProvider() {
    askForSecret(secret, settings, type.value);
    fill(advice, providerOf(settings, type.value)?.setUp.replaceAll("in the secret file", "in as the secret"));
  }

  async function submit() {
    const made = secret.value ? undefined : freshSecret(type.value);
    // A new name overwrites nobody's edit, so any version will do.
    const { version, publicUrl = ownUrl } = await readSettings();
    await post("admin/connectors", { version, name: name.value, type: type.value, secret: made ?? secret.value });
    secret.value = "";
    onAdded();
    return el(
      "div",
      { class: "stack" },
      success("Added. It sends nothing until it has ", el("a", { href: `#connectors/${name.value}` }, "rules"), "."),
      facts({ "URL to give the provider": el("code", { class: "copy" }, `${publicUrl}/v1/hooks/${name.value}`) }),
      made && shownOnce(made),
    );
  }

  type.addEventListener("input", showProvider);
  showProvider();
  return actionForm("Add hook", submit, field("Provider", type), advice, field("Name", name), field("Secret", secret));
}

/** Nothing for a source. @param {string} name @param {Settings} settings @param {{version: string}} draft */
export function hookManagement(name, settings, draft) {
  const { type, takesSecret } = settings.connectors[name];
  if (!providerOf(settings, type)) return [];
  const outcome = outcomeBox();
  const secret = secretInput();
  askForSecret(secret, settings, type);

  async function replace() {
    if (!(await confirmed("Replace it", `Replace the secret of ${name}?`, "Requests that are signed with the old one are refused at once."))) return;
    const made = secret.value ? undefined : freshSecret(type);
    ({ version: draft.version } = await post(`admin/connectors/${name}`, { version: draft.version, secret: made ?? secret.value }));
    secret.value = "";
    return made ? shownOnce(made) : success("Replaced.");
  }
  async function remove() {
    if (!(await confirmed("Remove it", `Remove ${name}?`, "Its rules and its secret go, and its URL answers 404."))) return;
    await send("DELETE", `admin/connectors/${name}`, { query: { version: draft.version } });
    location.hash = "connectors";
  }

  return [
    takesSecret ? actionForm("Replace secret…", replace, field("New secret", secret)) : muted("config.json says where its secret is."),
    el("div", {}, button("Remove hook…", outcome.showing(remove), { class: "danger" })),
    outcome.node,
  ];
}
