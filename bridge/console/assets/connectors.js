import { get, post } from "./api.js";
import { el } from "./dom.js";
import { count, moment } from "./format.js";
import { live } from "./live.js";
import { actionForm, badge, card, choice, code, empty, facts, field, heading } from "./widgets.js";

/** @typedef {{name: string, type: string, url?: string, remote?: boolean, state?: string, restarts?: number,
 *   lastEventAt?: number, lastError?: string, lastErrorAt?: number}} Connector */

/** @returns {Promise<Connector[]>} */
const load = async () => (await get("admin/connectors")).connectors;

/** Without publicUrl the bridge gives only a path, and the console's own address is the best guess. @param {string} url */
const absolute = (url) => (url.startsWith("/") ? new URL(`..${url}`, import.meta.url).href : url);

/** @param {Connector} connector */
function describe({ name, type, url, remote, state, restarts, lastEventAt, lastError, lastErrorAt }) {
  const activity = `#activity?connector=${encodeURIComponent(name)}`;
  return card(
    name,
    facts({
      State: badge(state ?? (remote ? "remote" : "ready")),
      Type: type,
      "Last event": lastEventAt ? el("a", { href: activity }, moment(lastEventAt)) : "None yet",
      Restarts: restarts !== undefined && count(restarts),
    }),
    !state && url && facts({ "URL to give the provider": el("code", { class: "copy" }, absolute(url)) }),
    lastError &&
      el("p", { class: "notice bad" }, el("small", {}, "Last error, ", moment(lastErrorAt ?? 0)), lastError),
  );
}

/** @param {string[]} names */
function trial(names) {
  const connector = choice(names);
  const kind = el("input", { placeholder: "Such as release" });
  const sample = el("textarea", { rows: 6, required: "", spellcheck: "false", placeholder: '{"text": "open sesame"}' });

  async function submit() {
    const body = { sample: sample.value, kind: kind.value.trim() || undefined };
    /** @type {{steps: string[], signal?: string}} */
    const { steps, signal } = await post(`admin/connectors/${encodeURIComponent(connector.value)}/try`, body);
    return el(
      "div",
      { class: `notice ${signal ? "good" : "warn"}` },
      el("strong", {}, signal ? `This would send ${signal}.` : "This would send no signal."),
      el("ul", {}, ...steps.map((step) => el("li", {}, step))),
    );
  }

  const fields = [field("Connector", connector), field("Kind (optional)", kind), field("Sample", sample)];
  const note = el("p", { class: "muted" }, "See which rule a payload hits. Nothing is sent.");
  return card("Try a sample", note, actionForm("Try it", submit, ...fields));
}

export async function connectorsView() {
  const withRules = (await load()).filter(({ type }) => type !== "demo").map(({ name }) => name);
  const advice = () =>
    empty("Add a connector", "Run ", code("reality-bridge connector add"), ", then reload this page to try its rules.");
  const list = live(load, (connectors) => connectors.map(describe), 2000);
  return [
    heading("Connectors", "Where events come from, and how each source is doing."),
    el("div", { class: "with-aside" }, list.node, withRules.length > 0 ? trial(withRules) : advice()),
  ];
}
