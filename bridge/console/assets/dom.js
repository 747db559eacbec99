// The only place that makes elements. Strings become text nodes, so nothing is ever parsed as markup.

/** @typedef {Node | string | undefined | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/** @template {Element} T @param {T} node @param {Child[]} children */
export function fill(node, ...children) {
  node.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
  return node;
}

/** @template {Element} T @param {T} node @param {Attributes} attributes @param {Child[]} children */
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return fill(node, ...children);
}

/** @template {keyof HTMLElementTagNameMap} K @param {K} tag @param {Attributes} attributes @param {Child[]} children */
export const el = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Brings `target` to the given content, touching only what differs: a refresh keeps focus and selected text.
 * @param {Element} target @param {Child[]} children */
export function update(target, ...children) {
  patchChildren(target, fill(el("div"), ...children));
}

/** @param {Node} target @param {Node} wanted */
function patchChildren(target, wanted) {
  const present = [...target.childNodes];
  const next = [...wanted.childNodes];
  for (const surplus of present.slice(next.length)) surplus.remove();
  next.forEach((node, index) => {
    const old = present[index];
    if (!old) target.appendChild(node);
    else if (old.cloneNode().isEqualNode(node.cloneNode())) patchChildren(old, node);
    else old.replaceWith(node);
  });
}
