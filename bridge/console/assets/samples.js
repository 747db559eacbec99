// What each provider sends, cut down to what the bridge reads.

const text = "open sesame";

/** @type {Record<string, {sample: object | string, kind?: string}>} */
const byType = {
  standard: { sample: { type: "order.paid", data: { id: "1", text } } },
  github: { kind: "issue_comment", sample: { action: "created", sender: { id: 583231, login: "octocat" }, comment: { body: text } } },
  stripe: {
    sample: { id: "evt_1", type: "checkout.session.completed", data: { object: { id: "cs_1", amount_total: 500, payment_status: "paid" } } },
  },
  twitch: {
    sample: { subscription: { type: "channel.cheer" }, event: { broadcaster_user_id: "1", user_id: "2", user_name: "Moth", bits: 100, message: text } },
  },
  discord: { sample: { id: "1", type: 2, user: { id: "2" }, data: { name: "say", options: [{ name: "text", type: 3, value: text }] } } },
  slack: { sample: "command=%2Fsay&text=open+sesame&team_id=T1&user_id=U1&trigger_id=1" },
  twilio: { sample: "MessageSid=SM1&From=%2B15550100&To=%2B15550199&Body=open+sesame" },
  mailgun: { sample: "sender=ada%40example.org&from=ada%40example.org&recipient=door%40example.org&subject=Hello&body-plain=open+sesame" },
  kofi: { sample: { message_id: "1", kofi_transaction_id: "1", type: "Donation", amount: "3.00", email: "ada@example.org", message: text } },
};

/** @param {string} type @param {string} [kind] That of a source's event. */
export function sampleFor(type, kind = "message") {
  const known = byType[type === "twitch-live" ? "twitch" : type] ?? { sample: { kind, sender: "ada", text, data: {} } };
  return { kind: known.kind ?? "", sample: typeof known.sample === "string" ? known.sample : JSON.stringify(known.sample, null, 1) };
}
