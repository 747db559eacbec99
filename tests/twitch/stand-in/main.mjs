// The stand-in as a program: `node main.mjs [PORT]`. docs/sources/twitch-live.md lists what can be asked of it.
import { demand } from "./common.mjs";
import { startTwitch } from "./stand-in.mjs";

function controls(twitch) {
  const onChannel = (act) => ({ form }) => {
    demand(form.get("channel"), 400, "channel is missing");
    const channel = twitch.channel(form.get("channel"));
    act(channel, form.get("viewer") || "viewer", form);
    const redemptions = channel.redemptions.map(({ reward, user_login: viewer, status }) => ({ reward: reward.title, viewer, status }));
    return { subscriptions: channel.subscriptions(), onOffer: channel.onOffer(), redemptions, chat: channel.said.map(({ text }) => text) };
  };
  return {
    "GET /activate"({ form }) {
      twitch.authorise(form.get("device-code"), form.get("channel") || "streamer");
      return { authorised: form.get("channel") || "streamer" };
    },
    "GET /channel": onChannel(() => {}),
    "POST /cheer": onChannel((channel, viewer, form) => channel.cheer(viewer, Number(form.get("bits")))),
    "POST /chat": onChannel((channel, viewer, form) => channel.chat(viewer, form.get("text") ?? "")),
    "POST /redeem": onChannel((channel, viewer, form) => channel.redeem(form.get("reward"), viewer, form.get("text") ?? "")),
    "POST /drop": onChannel((channel) => channel.dropSockets()),
  };
}

const twitch = await startTwitch({ port: Number(process.argv[2] ?? 0), moreRoutes: controls });
console.log(JSON.stringify({ standIn: twitch.url, clientId: twitch.clientId }));
