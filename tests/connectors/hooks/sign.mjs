// Signs the body on stdin with a provider's own library, and prints the headers as JSON.
// Usage: node sign.mjs TYPE SECRET ID
import { text } from "node:stream/consumers";

const [type, secret, id] = process.argv.slice(2);
const body = await text(process.stdin);

const signers = {
  async standard() {
    const { Webhook } = await import("standardwebhooks");
    const now = new Date();
    return {
      "webhook-id": id,
      "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
      "webhook-signature": new Webhook(secret).sign(id, now, body),
    };
  },
  async github() {
    const { sign } = await import("@octokit/webhooks-methods");
    return {
      "X-GitHub-Event": "issue_comment",
      "X-GitHub-Delivery": id,
      "X-Hub-Signature-256": await sign(secret, body),
    };
  },
  async stripe() {
    const { default: Stripe } = await import("stripe");
    return { "Stripe-Signature": Stripe.webhooks.generateTestHeaderString({ payload: body, secret }) };
  },
};

console.log(JSON.stringify(await signers[type]()));
