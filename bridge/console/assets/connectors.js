import { get, ownUrl, readSettings } from "./api.js";
import { el, fill } from "./dom.js";
import { count, moment } from "./format.js";
import { newHookForm } from "./hooks.js";
import { live } from "./live.js";
import { trialForm } from "./trial.js";
import { badge, card, choice, facts, field, heading, muted, withAsides } from "./widgets.js";

/** @typedef {{name: string, type: string, url: string, remote?: boolean, rules: number, state?: string, trouble?: string,
 *   restarts?: number, lastEventAt?: number, lastError?: string, lastErrorAt?: number}} Connector */

/** @param {Connector} connector @param {boolean} isEditable */
function describe({ name, type, url, remote, rules, state, trouble, restarts, lastEventAt, lastError, lastErrorAt }, isEditable) {
  const activity = `#activity?connector=${name}`;
  return card(
    name,
    facts({
      State: badge(trouble ?? state ?? (remote ? "remote" : "ready")),
      Type: type,
      Rules: isEditable && el("a", { href: `#connectors/${name}`, "aria-label": `Edit the rules of ${name}` }, `${count(rules)}, edit`),
      "Last event": lastEventAt ? el("a", { href: activity }, moment(lastEventAt)) : "None yet",
      Restarts: restarts !== undefined && count(restarts),
    }),
    // Without publicUrl the bridge gives only a path, and the console's own address is the best guess.
    !state && facts({ "URL to give the provider": el("code", { class: "copy" }, url.startsWith("/") ? ownUrl + url : url) }),
    trouble === "rejecting" && el("p", { class: "notice bad" }, "Its latest inputs were all refused. ", el("a", { href: activity }, "See why")),
    lastError && el("p", { class: "notice bad" }, el("small", {}, "Last error, ", moment(lastErrorAt ?? 0)), lastError),
  );
}

/** @param {Record<string, import("./api.js").Entry>} entries */
function trial(entries) {
  const connector = choice(Object.keys(entries));
  const form = el("div");
  const show = () => fill(form, trialForm(connector.value, entries[connector.value]));
  connector.addEventListener("input", show);
  return card("Try a sample", muted("See which rule a payload hits. Nothing is sent."), field("Connector", connector), show());
}

export async function connectorsView() {
  const settings = await readSettings();
  /** @param {{connectors: Connector[]}} page */
  const draw = ({ connectors }) =>
    connectors.map((each) => describe(each, each.name in settings.connectors || settings.providers.some(({ type }) => type === each.type)));
  const list = live(() => get("admin/connectors"), draw, 2000);
  const tools = [card("Add a hook", newHookForm(settings, list.refresh)), Object.keys(settings.connectors).length > 0 && trial(settings.connectors)];
  return [heading("Connectors", "Where events come from, and how each source is doing."), withAsides(undefined, [list.node], tools)];
}
