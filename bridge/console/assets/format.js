// Numbers and times in the operator's locale.

/** @param {number} value */
export const count = (value) => value.toLocaleString(undefined, { maximumFractionDigits: 1 });

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${count(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** The time of day for today, and the date as well for any other day. @param {number} at */
export const moment = (at) => (new Date(at).toDateString() === new Date().toDateString() ? clock : calendar).format(at);
