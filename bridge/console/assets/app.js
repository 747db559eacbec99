// Signing in, the frame, and the choice of a view by the URL's fragment.
import { activityView } from "./activity.js";
import { enterPanel, isPanel, isSignedIn, signIn, signOut, takeFarewell } from "./api.js";
import { connectorsView } from "./connectors.js";
import { el, fill } from "./dom.js";
import { overviewView } from "./overview.js";
import { panelView } from "./panel.js";
import { playerView } from "./player.js";
import { playersView } from "./players.js";
import { progressView } from "./progress.js";
import { rulesView } from "./rules.js";
import { signalsView } from "./signals.js";
import { actionForm, button, code, field, problem } from "./widgets.js";

/** @type {{name: string, open: (id: string, query: URLSearchParams) => Node[] | Promise<Node[]>}[]} */
const views = [
  { name: "Overview", open: overviewView },
  { name: "Activity", open: (_, query) => activityView(query) },
  { name: "Players", open: (id, query) => (id ? playerView(id) : playersView(query)) },
  { name: "Progress", open: progressView },
  { name: "Connectors", open: (name) => (name ? rulesView(name) : connectorsView()) },
  { name: "Signals", open: signalsView },
];

const icon = new URL("icon.svg", import.meta.url).href;
const brand = () => el("div", { class: "brand" }, el("img", { src: icon, alt: "" }), "Reality Bridge");

const leaveButton = () => button("Sign out", () => signOut());

function showPanel() {
  document.title = "Panel · Reality Bridge";
  fill(document.body, el("header", { class: "bar" }, brand(), leaveButton()), el("main", {}, ...panelView()));
}

function showConsole() {
  const links = views.map(({ name }) => el("a", { href: `#${name.toLowerCase()}` }, name));
  const main = el("main", { tabindex: -1 });
  const menu = el("nav", { "aria-label": "Views" }, ...links);
  fill(document.body, el("header", { class: "bar" }, brand(), menu, leaveButton()), main);
  let latest = 0;

  async function route() {
    const turn = ++latest;
    const [path, query] = location.hash.split("?");
    const [section, id = ""] = path.split("/");
    const chosen = links.find((link) => link.hash === section) ?? links[0];
    const view = views[links.indexOf(chosen)];
    for (const link of links) link.ariaCurrent = link === chosen ? "page" : null;
    document.title = `${view.name} · Reality Bridge`;
    const open = async () => view.open(id, new URLSearchParams(query));
    fill(main);
    const content = await open().catch((error) => [problem(error), el("div", {}, button("Try again", route))]);
    if (turn === latest) fill(main, ...content).focus({ preventScroll: true });
  }

  addEventListener("hashchange", route);
  route();
}

const showSignedIn = () => (isPanel() ? showPanel() : showConsole());

/** @param {unknown} why */
function showSignIn(why) {
  const token = el("input", { type: "password", required: "", autocomplete: "current-password" });
  const form = actionForm("Sign in", () => signIn(token.value.trim()).then(showSignedIn), field("Token", token));
  const hint = el("p", { class: "muted" }, "The operator's is in ", code("admin-token"), ", in the bridge's directory. ");
  hint.append("A game master's comes from ", el("code", {}, "grant --panel"), ".");
  const notice = why ? el("div", { role: "alert" }, problem(why)) : undefined;
  fill(document.body, el("main", { class: "card sign-in" }, brand(), el("h1", {}, "Sign in"), notice, hint, form));
  token.focus();
}

const entering = "#enter/";
addEventListener("hashchange", () => location.hash.startsWith(entering) && location.reload());

let why = takeFarewell();
if (location.hash.startsWith(entering)) {
  why = await enterPanel(location.hash.slice(entering.length)).then(() => null, (error) => error.message);
  history.replaceState(null, "", location.pathname);
}
if (isSignedIn()) showSignedIn();
else showSignIn(why);
