// The manifest, broadcasts and the schedule.
import { readSettings } from "./api.js";
import { paged } from "./live.js";
import { pendingTables } from "./pending.js";
import { sendForm } from "./send.js";
import { badge, card, code, facts, heading, table, withAsides } from "./widgets.js";

export async function signalsView() {
  const { manifest, manifestHash } = await readSettings();
  const pending = pendingTables(() => schedule.restart());
  const schedule = paged("admin/schedule", "after", (/** @type {{scheduled: import("./pending.js").Scheduled[]}} */ page) => [
    pending.schedule(page.scheduled),
  ]);
  const declared = manifest.signals.map(({ id, source, availability }) => [code(id), source, badge(availability)]);
  return [
    heading("Signals", `What ${manifest.gameId} declares, and what is waiting to go out.`),
    withAsides(card("Broadcast", sendForm(manifest.signals, undefined, schedule.restart)), [
      card("Schedule", pending.outcome, schedule.node),
      card("Manifest", facts({ Hash: code(manifestHash) }), table(["Signal", "Source", "Availability"], declared)),
    ]),
  ];
}
