// Signing in, the frame, and the choice of a view by the URL's fragment.
import { activityView } from "./activity.js";
import { isSignedIn, signIn, signOut } from "./api.js";
import { connectorsView } from "./connectors.js";
import { el, fill } from "./dom.js";
import { overviewView } from "./overview.js";
import { playerView } from "./player.js";
import { playersView } from "./players.js";
import { signalsView } from "./signals.js";
import { actionForm, button, code, field, problem } from "./widgets.js";

/** @type {{name: string, open: (id: string, query: URLSearchParams) => Node[] | Promise<Node[]>}[]} */
const views = [
  { name: "Overview", open: overviewView },
  { name: "Activity", open: (_, query) => activityView(query) },
  { name: "Players", open: (id) => (id ? playerView(id) : playersView()) },
  { name: "Connectors", open: connectorsView },
  { name: "Signals", open: signalsView },
];

const icon = new URL("icon.svg", import.meta.url).href;
const brand = () => el("div", { class: "brand" }, el("img", { src: icon, alt: "" }), "Reality Bridge");

function showConsole() {
  const links = views.map(({ name }) => el("a", { href: `#${name.toLowerCase()}` }, name));
  const main = el("main", { tabindex: -1 });
  const menu = el("nav", { "aria-label": "Views" }, ...links);
  fill(document.body, el("header", { class: "bar" }, brand(), menu, button("Sign out", signOut)), main);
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

function showSignIn() {
  const token = el("input", { type: "password", required: "", autocomplete: "current-password" });
  const form = actionForm("Sign in", () => signIn(token.value.trim()).then(showConsole), field("Operator token", token));
  const hint = el("p", { class: "muted" }, "The token is in ", code("admin-token"), ", in the bridge's directory.");
  fill(document.body, el("main", { class: "card sign-in" }, brand(), el("h1", {}, "Sign in"), hint, form));
  token.focus();
}

if (isSignedIn()) showConsole();
else showSignIn();
