// The form that tries a sample against a connector's rules.
import { post } from "./api.js";
import { el } from "./dom.js";
import { sampleFor } from "./samples.js";
import { actionForm, field } from "./widgets.js";

/** The bridge counts rules from 0, as JSON does, and the page from 1. @param {string} sentence */
export const inPageTerms = (sentence) =>
  sentence.replace(/(?:connectors\.[\w-]+\.)?rules\[(\d+)\](\.?)/g, (_, index, dot) => `rule ${Number(index) + 1}${dot && ", "}`);

/** @param {unknown} error @returns {never} */
export function failInPageTerms(error) {
  if (error instanceof Error) error.message = inPageTerms(error.message);
  throw error;
}

/** @param {string} name @param {import("./api.js").Entry} entry @param {() => object} draft Rules that are not saved yet. */
export function trialForm(name, { type, rules }, draft = () => ({})) {
  const example = sampleFor(type, rules[0]?.kind);
  const kind = el("input", { value: example.kind, autocapitalize: "none" });
  const sample = el("textarea", { rows: 9, required: "", spellcheck: "false", placeholder: example.sample }, example.sample);

  async function submit() {
    const body = { sample: sample.value, kind: kind.value.trim() || undefined, ...draft() };
    /** @type {{steps: string[], signal?: string}} */
    const { steps, signal } = await post(`admin/connectors/${name}/try`, body).catch(failInPageTerms);
    return el(
      "div",
      { class: `notice ${signal ? "good" : "warn"}` },
      el("strong", {}, signal ? `This would send ${signal}.` : "This would send no signal."),
      el("ul", {}, ...steps.map((step) => el("li", {}, inPageTerms(step)))),
    );
  }

  return actionForm("Try it", submit, field("Sample", sample), field("Kind (optional)", kind));
}
