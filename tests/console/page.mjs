// The console in Chromium. With REALITY_SCREENSHOTS set, pictures of each view go there.
import assert from "node:assert/strict";
import { join } from "node:path";

/** Collects what must never happen on the page. */
function watchForFaults(page, bridge) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (request.url().includes(bridge.token) || new URL(request.url()).origin !== bridge.url) faults.push(request.url());
  });
  return faults;
}

/** Checks that the view fits a desktop and a phone. */
export async function inspect(page, name) {
  for (const width of [390, 1280]) {
    await page.setViewportSize({ width, height: 720 });
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, `${name} scrolls sideways`);
    if (!process.env.REALITY_SCREENSHOTS) continue;
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme });
      const path = join(process.env.REALITY_SCREENSHOTS, `${name}-${width}-${colorScheme}.png`);
      await page.screenshot({ path, fullPage: true });
    }
  }
}

/** Opens a tab, which must show no fault by the end of the test. */
export async function openTab(t, browser, bridge) {
  const page = await browser.newPage();
  const faults = watchForFaults(page, bridge);
  t.after(() => assert.deepEqual(faults, []));
  return {
    page,
    see: (text) => page.getByText(text).first().waitFor(),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    row: (text) => page.getByRole("row").filter({ hasText: text }),
    card: (name) => page.locator("section").filter({ has: page.getByRole("heading", { name, exact: true }) }),
    async open(name) {
      await page.getByRole("navigation").getByRole("link", { name }).click();
      await page.getByRole("heading", { name, exact: true, level: 1 }).waitFor();
    },
    async signIn(token) {
      await page.goto(`${bridge.url}/console`);
      await page.getByLabel("Token").fill(token);
      await page.keyboard.press("Enter");
      await page.getByRole("button", { name: "Sign out" }).waitFor();
    },
    /** Types as a keyboard does, where a tab moves on. */
    async type(text) {
      for (const key of text) await (key === "\t" ? page.keyboard.press("Tab") : page.keyboard.type(key));
    },
    /** Presses Tab until the control has the focus. */
    async tabTo(control) {
      await control.waitFor();
      for (let presses = 0; !(await control.evaluate((node) => node === node.ownerDocument.activeElement)); presses++) {
        assert.ok(presses < 200, "the keyboard does not get there");
        await page.keyboard.press("Tab");
      }
    },
  };
}
