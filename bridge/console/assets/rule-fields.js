// The fields of one rule. Each writes only its own member, and only when it is edited, so the rest stays as it was written.
import { el, fill } from "./dom.js";
import { typedValue } from "./send.js";
import { button, choice, field } from "./widgets.js";

/** @typedef {import("./api.js").Rule} Rule */

/** Sets a member by a path such as `limit.count`. Nothing removes it, and its section if that is left empty.
 * @param {Rule} rule @param {string} path @param {unknown} value */
function put(rule, path, value) {
  const [key, inner] = path.split(".");
  if (inner) put((rule[key] ??= {}), inner, value);
  else rule[key] = value;
  if (rule[key] === undefined || (inner && Object.keys(rule[key]).length === 0)) delete rule[key];
}

/** @template {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} T
 * @param {T} control @param {unknown} shown @param {(text: string) => void} onEdit */
export function bound(control, shown, onEdit) {
  control.value = `${shown ?? ""}`;
  control.addEventListener("input", () => onEdit(control.value));
  return control;
}

const input = (placeholder = "") => el("input", { placeholder, autocapitalize: "none" });

/** @param {string} legend @param {import("./dom.js").Child[]} fields */
const group = (legend, ...fields) => el("fieldset", {}, el("legend", {}, legend), el("div", { class: "fields" }, ...fields));

/** @param {Rule} rule */
function fieldsOf(rule) {
  /** @param {string} path @returns {any} */
  const at = (path) => path.split(".").reduce((part, key) => part?.[key], rule);
  /** @param {string} path @param {(text: string) => unknown} read */
  const writing = (path, read = (text) => text) => (/** @type {string} */ text) => put(rule, path, text.trim() ? read(text.trim()) : undefined);
  /** @param {string} separator */
  const splitting = (separator) => (/** @type {string} */ text) => text.split(separator).map((item) => item.trim()).filter(Boolean);
  /** @param {string} label @param {string} path */
  const numeric = (label, path, unit = 1) => {
    const read = (/** @type {string} */ text) => (unit === 1 ? Number(text) : Math.round(Number(text) * unit));
    return field(label, bound(el("input", { type: "number", min: 0, step: "any" }), at(path) && at(path) / unit, writing(path, read)));
  };
  return {
    number: numeric,
    /** @param {string} label @param {string} path */
    seconds: (label, path) => numeric(`${label} (s)`, path, 1000),
    /** @param {string} label @param {string} path @param {string} [example] */
    text: (label, path, example) => field(label, bound(input(example), at(path), writing(path))),
    /** @param {string} label @param {string} path @param {string} example */
    list: (label, path, example) => field(label, bound(input(example), at(path)?.join(", "), writing(path, splitting(",")))),
    /** @param {string} label @param {string} path */
    lines: (label, path) => field(label, bound(el("textarea", { rows: 2 }), at(path)?.join("\n"), writing(path, splitting("\n")))),
    /** @param {string} label @param {string} path */
    prose: (label, path) => field(label, bound(el("textarea", { rows: 2 }), at(path), writing(path))),
    /** @param {string} label @param {string} path */
    per: (label, path) => field(label, bound(choice(["sender", "everyone"], "player"), at(path) === "player" ? "" : at(path), writing(path))),
    /** @param {string} label @param {string} path @param {unknown} on */
    flag(label, path, on = true) {
      const box = Object.assign(el("input", { type: "checkbox" }), { checked: at(path) === on });
      box.addEventListener("input", () => put(rule, path, box.checked ? on : undefined));
      return field(label, box);
    },
  };
}

const operators = ["not", "in", "gt", "gte", "lt", "lte", "same"];

/** What reads as JSON is JSON, and the rest is text. @param {string} text @returns {unknown} */
function operandOf(text) {
  try {
    return /^\s*-?\d{16,}\s*$/.test(text) ? text.trim() : JSON.parse(text);
  } catch {
    return text;
  }
}

/** @param {Rule} rule @param {() => void} onChange */
function whereFields(rule, onChange) {
  const isComparison = (/** @type {any} */ wanted) => operators.some((name) => Object.hasOwn(Object(wanted), name));
  /** @type {{pointer: string, operator: string, operand: unknown}[]} */
  const rows = Object.entries(rule.where ?? {}).flatMap(([pointer, wanted]) =>
    (isComparison(wanted) ? Object.entries(wanted) : [["", wanted]]).map(([operator, operand]) => ({ pointer, operator, operand })),
  );
  const node = el("div", { class: "stack whole" });

  function write() {
    put(rule, "where", rows.length > 0 ? {} : undefined);
    for (const { pointer, operator, operand } of rows) {
      const isAlone = rows.filter((row) => row.pointer === pointer).length === 1;
      const comparison = operator ? { [operator]: operand } : { in: [operand] };
      rule.where[pointer] = isAlone && !operator ? operand : { ...rule.where[pointer], ...comparison };
    }
    onChange();
  }
  /** @param {typeof rows[number]} row */
  function rowFields(row) {
    const edit = (/** @type {object} */ change) => Object.assign(row, change) && write();
    const shown = typeof row.operand === "string" && operandOf(row.operand) === row.operand ? row.operand : JSON.stringify(row.operand);
    return el(
      "div",
      { class: "fields" },
      field("Pointer", bound(input("/event/bits"), row.pointer, (pointer) => edit({ pointer }))),
      field("Comparison", bound(choice(operators, "is"), row.operator, (operator) => edit({ operator }))),
      field("Value", bound(input("100"), shown, (text) => edit({ operand: operandOf(text) }))),
      button("Remove condition", () => change(() => rows.splice(rows.indexOf(row), 1))),
    );
  }
  /** @param {() => void} edit */
  function change(edit) {
    edit();
    write();
    draw();
    (node.children[rows.length - 1]?.querySelector("input") ?? adding).focus();
  }
  const adding = button("Add a condition on the data", () => change(() => rows.push({ pointer: "", operator: "", operand: "" })));
  const draw = () => fill(node, ...rows.map(rowFields), el("div", {}, adding));
  return draw();
}

const recipients = { "": "The default", sender: "The sender's player", everyone: "Everyone", player: "The player named",
  pointer: "The player at the pointer", linked: "The player of the sender at the pointer" };

/** @param {Rule} rule */
function recipientFields(rule) {
  const [kind, argument] = typeof rule.to === "object" ? Object.entries(rule.to)[0] : [rule.to];
  const options = Object.entries(recipients).map(([value, label]) => el("option", { value }, label));
  const who = bound(el("select", {}, ...options), kind, write);
  const which = bound(input("room1, or /data/room"), argument, write);
  const whichField = field("Name or pointer", which);
  const takesArgument = () => ["player", "pointer", "linked"].includes(who.value);
  function write() {
    whichField.hidden = !takesArgument();
    put(rule, "to", takesArgument() ? { [who.value]: which.value.trim() } : who.value || undefined);
  }
  whichField.hidden = !takesArgument();
  return [field("To", who), whichField];
}

/** @param {Rule} rule @param {string} name @param {import("./api.js").DeclaredValue} declared */
function valueFields(rule, name, declared) {
  const present = rule.values?.[name];
  const from = bound(input(`${declared.default ?? "A value"}, or a /pointer`), present?.pointer ?? present, write);
  const divisor = bound(el("input", { type: "number", min: 0, step: "any" }), present?.divide, write);
  function write() {
    const text = from.value.trim();
    const taken = { pointer: text, divide: Number(divisor.value) || undefined };
    put(rule, `values.${name}`, text.startsWith("/") ? taken : text ? typedValue(text, declared) : undefined);
  }
  return [field(`Value ${name}`, from), ["integer", "number"].includes(declared.type) && field(`Divide ${name} by`, divisor)];
}

/** `onChange` hears of the edits that send no `input` event.
 * @param {Rule} rule @param {import("./api.js").Manifest} manifest @param {() => void} onChange */
export function ruleFields(rule, manifest, onChange) {
  const { text, list, lines, prose, number, seconds, per, flag } = fieldsOf(rule);
  const values = el("div", { class: "fields whole" });
  const declared = () => manifest.signals.find(({ id }) => id === rule.signal)?.values ?? {};
  const showValues = () => fill(values, ...Object.entries(declared()).flatMap(([name, value]) => valueFields(rule, name, value)));
  const signal = bound(choice(manifest.signals.map(({ id }) => id), "None, only a reply"), rule.signal, (id) => {
    put(rule, "signal", id || undefined);
    for (const name of Object.keys(rule.values ?? {})) if (!(name in declared())) put(rule, `values.${name}`, undefined);
    showValues();
  });

  const state = el(
    "details",
    ["after", "whileConnected", "limit", "cooldown", "goal", "vote"].some((key) => key in rule) ? { open: "" } : {},
    el("summary", {}, "Stages, limits, goals and votes"),
    group("State", text("Id, under which it is kept", "id"), list("Only after", "after", "signals or reports"), flag("Only while the game listens", "whileConnected")),
    group("Limit", number("At most", "limit.count"), per("Limit for each", "limit.per"), flag("Each sender once", "limit.distinct", "sender")),
    group("Cooldown", seconds("Pause", "cooldown.ms"), per("Pause for each", "cooldown.per")),
    group("Goal", number("Reach", "goal.reach"), per("Goal for each", "goal.per"), text("Sum of", "goal.sum", "/event/bits"),
      text("Once for each", "goal.distinct", "sender, or a /pointer"), seconds("Within", "goal.withinMs")),
    group("Vote", text("Vote's name", "vote.name"), seconds("Open for", "vote.ms"), per("Vote for each", "vote.per")),
  );
  return [
    group("When", text("Kind", "kind"), text("Command", "command", "!open"), list("All these words", "words", "open, sesame"),
      text("Changed", "changed", "/payload"), lines("The whole text is one of these lines", "equals"), whereFields(rule, onChange)),
    group("Then", field("Signal", signal), ...recipientFields(rule), showValues(), seconds("Delay", "delayMs"), seconds("Expires after", "ttlMs"),
      prose("Reply", "reply"), flag("Also to players who pair later", "retain"), flag("Go on to the next rules", "continue")),
    state,
  ];
}
