// The editor of one connector's rules and replies.
import { post, readSettings, Refusal } from "./api.js";
import { el, fill } from "./dom.js";
import { hookManagement } from "./hooks.js";
import { bound, ruleFields } from "./rule-fields.js";
import { failInPageTerms, inPageTerms, trialForm } from "./trial.js";
import { button, card, choice, confirmed, field, heading, muted, outcomeBox, problem, success, withAsides } from "./widgets.js";

/** @typedef {import("./api.js").Rule} Rule */
/** @typedef {{version: string, rules: Rule[], replies: Record<string, string>}} Draft */

const toldOutcomes = `accepted broadcast scheduled duplicate linked unlinked link-code counted no-rule too-early exhausted cooling
  not-connected not-linked unknown-player claimed wrong-code throttled unverified`.split(/\s+/);
const trialPauseMs = 400;

/** Edits that are not saved outlast a look at another view. @type {Map<string, Draft>} */
const unsaved = new Map();
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

/** @param {Rule} rule */
function gist({ kind, command, words, equals, where, signal }) {
  const when = [kind, command, words?.join(" "), equals?.[0], ...Object.keys(where ?? {})].filter(Boolean).join(", ");
  return `${when || "Any event"} → ${signal ?? "a reply"}`;
}

/** @param {Draft} draft @param {import("./api.js").Manifest} manifest @param {() => void} onChange */
function ruleList({ rules }, manifest, onChange) {
  const node = el("div", { class: "stack" });
  /** @type {WeakSet<Rule>} */
  const opened = new WeakSet();

  /** @param {() => void} edit @param {Rule} [followed] The rule that keeps the focus. */
  function rearrange(edit, followed) {
    edit();
    onChange();
    draw();
    (followed ? node.children[rules.indexOf(followed)].querySelector("summary") : adding)?.focus();
  }

  /** @param {Rule} rule @param {number} index */
  function ruleBox(rule, index) {
    const text = el("span", {}, gist(rule));
    const box = el("details", { class: "card rule" }, el("summary", {}, el("strong", {}, `Rule ${index + 1}`), " ", text));
    /** @param {string} label @param {number} to */
    const moving = (label, to) => to in rules && button(label, () => rearrange(() => rules.splice(to, 0, ...rules.splice(index, 1)), rule));
    // A thousand rules have their fields made only as they are opened.
    function showFields() {
      if (box.open) opened.add(rule);
      else opened.delete(rule);
      if (!box.open || box.children.length > 1) return;
      const removing = button("Remove rule", () => rearrange(() => rules.splice(index, 1)), { class: "danger" });
      const buttons = el("div", { class: "buttons" }, moving("Move up", index - 1), moving("Move down", index + 1), removing);
      box.append(el("div", { class: "stack" }, ...ruleFields(rule, manifest, onChange), buttons));
    }
    box.addEventListener("toggle", showFields);
    box.addEventListener("input", () => fill(text, gist(rule)));
    box.open = opened.has(rule);
    showFields();
    return box;
  }

  const adding = button("Add a rule", () => {
    const rule = { signal: manifest.signals[0]?.id };
    opened.add(rule);
    rearrange(() => rules.push(rule), rule);
  });
  const draw = () => fill(node, ...rules.map(ruleBox), el("div", {}, adding));
  return draw();
}

/** @param {Draft} draft @param {() => void} onChange */
function replyList({ replies }, onChange) {
  const node = el("div", { class: "stack" });
  /** @param {() => void} edit */
  function change(edit) {
    edit();
    onChange();
    draw().querySelector("select")?.focus();
  }
  /** @param {string} outcome */
  const replyBox = (outcome) =>
    el(
      "div",
      { class: "spread" },
      field(`Reply to ${outcome}`, bound(el("textarea", { rows: 1, placeholder: "Empty is silence" }), replies[outcome], (text) => (replies[outcome] = text))),
      button("Remove", () => change(() => delete replies[outcome]), { "aria-label": `Remove the reply to ${outcome}` }),
    );
  function draw() {
    const outcome = choice(toldOutcomes.filter((each) => !(each in replies)));
    const adding = button("Add a reply", () => outcome.value && change(() => (replies[outcome.value] = "")));
    return fill(node, ...Object.keys(replies).map(replyBox), el("div", { class: "spread" }, field("Outcome", outcome), adding));
  }
  return draw();
}

/** @param {string} name */
export async function rulesView(name) {
  const settings = await readSettings();
  if (!Object.hasOwn(settings.connectors, name)) throw new Error("config.json has no connector of this name.");
  const entry = settings.connectors[name];
  const draft = unsaved.get(name) ?? { version: settings.version, rules: entry.rules, replies: entry.replies };
  const trial = trialForm(name, entry, () => ({ rules: draft.rules, replies: draft.replies }));
  const outcome = outcomeBox();
  const showUnsaved = () => fill(outcome.node, unsaved.has(name) && muted("Not saved yet."));
  let trialTimer = 0;

  function onChange() {
    unsaved.set(name, draft);
    showUnsaved();
    clearTimeout(trialTimer);
    trialTimer = window.setTimeout(() => trial.dispatchEvent(new Event("submit", { cancelable: true })), trialPauseMs);
  }

  function discard() {
    unsaved.delete(name);
    dispatchEvent(new HashChangeEvent("hashchange"));
  }

  async function overwrite() {
    if (!(await confirmed("Save mine", `Replace the rules of ${name}?`, "Whatever others have changed in them is lost."))) return;
    ({ version: draft.version } = await readSettings());
    return save();
  }

  /** @returns {Promise<Node>} */
  async function save() {
    try {
      /** @type {{version: string, warnings: string[]}} */
      const { version, warnings } = await post(`admin/connectors/${name}`, draft).catch(failInPageTerms);
      draft.version = version;
      unsaved.delete(name);
      return el("div", { class: "stack" }, success("Saved, and in force."), ...warnings.map((each) => el("p", { class: "notice warn" }, inPageTerms(each))));
    } catch (error) {
      if (!(error instanceof Refusal && error.code === "changed")) throw error;
      const choices = el("div", { class: "buttons" }, button("Show theirs", discard), button("Save mine anyway…", outcome.showing(overwrite)));
      return el("div", { class: "stack" }, problem(error), choices);
    }
  }

  const replies = card("Replies", muted("What a sender is told in place of the usual sentence."), replyList(draft, onChange));
  const editor = el("div", { class: "stack" }, ruleList(draft, settings.manifest, onChange), replies);
  editor.addEventListener("input", onChange);
  const buttons = el("div", { class: "buttons" }, button("Save", outcome.showing(save), { class: "primary" }), button("Discard", discard));
  const hook = hookManagement(name, settings, draft);
  showUnsaved();
  return [
    heading(name, `The rules of this ${entry.type} connector. The first that fits an event takes it.`),
    withAsides(undefined, [editor, el("div", { class: "card saving" }, outcome.node, buttons)], [
      card("Try a sample", muted("Against the rules as they stand here. Nothing is sent."), trial),
      hook.length > 0 && card("Hook", ...hook),
    ]),
  ];
}
