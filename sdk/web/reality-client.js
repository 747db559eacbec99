// The Reality Bridge client for browsers and Node. In a browser it needs a secure context: HTTPS or loopback.
export { connect, endConnection, listConnections } from "./connections.js";
export { follow } from "./follow.js";
export { dropSender, linkCode, listSenders, pair, unlink } from "./pairing.js";
export { newReportBook, sendReports, withReport } from "./reports.js";
export { Refusal } from "./requests.js";
export { verify } from "./verify.js";

/** @typedef {import("./connections.js").Connection} Connection */
/** @typedef {import("./follow.js").Ending} Ending */
/** @typedef {import("./follow.js").FollowOptions} FollowOptions */
/** @typedef {import("./follow.js").News} News */
/** @typedef {import("./follow.js").Position} Position */
/** @typedef {import("./follow.js").Skipped} Skipped */
/** @typedef {import("./pairing.js").PendingPairing} PendingPairing */
/** @typedef {import("./pairing.js").Sender} Sender */
/** @typedef {import("./reports.js").ReportBook} ReportBook */
/** @typedef {import("./requests.js").Link} Link */
/** @typedef {import("./tabs.js").Status} Status */
/** @typedef {import("./verify.js").Declared} Declared */
/** @typedef {import("./verify.js").Key} Key */
/** @typedef {import("./verify.js").Signal} Signal */
/** @typedef {import("./verify.js").Values} Values */
