// The table's game, on the web client, which CLIENT names. table.mjs describes it.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const client = await import(process.env.CLIENT);
const [verb, folder, argument] = process.argv.slice(2);
const read = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : undefined);
const link = JSON.parse(read("link.json") ?? "null");

let saved = { sum: 0, cursor: 0, book: client.newReportBook() };
if (read("saves/save.txt")) {
  const [head, rest] = read("saves/save.txt").split("\n");
  const [sum, cursor, playerId] = head.split(" ");
  saved = { ...JSON.parse(rest), sum: Number(sum), cursor: Number(cursor), playerId: playerId || undefined };
}

function write(next) {
  const { sum, cursor, playerId = "", book, declined } = next;
  writeFileSync(join(folder, "saves/draft"), `${sum} ${cursor} ${playerId}\n${JSON.stringify({ book, declined })}`);
  renameSync(join(folder, "saves/draft"), join(folder, "saves/save.txt"));
  saved = next;
}

async function play() {
  let [status, skipped] = ["", 0];
  const tell = (now = status) => console.log(`status ${(status = now)}, skipped ${skipped}`);
  const withBook = async (change) => {
    if (change) write({ ...saved, book: change(saved.book) });
    return saved.book;
  };
  client.sendReports({ link, withBook });
  const ending = await client.follow({
    link,
    gameId: "vault",
    signals: JSON.parse(read("manifest.json")).signals,
    relink: argument === "relink",
    onStatus: (name, cause, details) => tell(`${name}${details?.polling ? " polling" : ""}${cause?.linkRejected ? " rejected" : ""}`),
    load: async () => saved,
    async save(position, signals, news) {
      let { sum, book } = saved;
      for (const signal of signals) {
        const { count = 0, who = "nobody" } = signal.values;
        console.log(`signal ${count} ${who}`);
        sum += count;
        if (count === 0) news.decline(signal);
        if (count >= 100) book = client.withReport(book, "opened", { count });
      }
      write({ sum: news.reset ? 0 : sum, book, ...position });
      skipped += news.skipped.length;
      tell();
      client.sendReports({ link, withBook });
    },
  });
  tell(ending);
}

const onCode = (code) => console.log(`code ${code}`);
const onLogin = (code, url) => console.log(`code ${code} ${url}`);
const showConnection = ({ id, connector, state, account, problem = "" }) => console.log(`connection ${id} ${connector} ${state} ${account} ${problem}`);
const pair = async (options) => writeFileSync(join(folder, "link.json"), JSON.stringify(await client.pair({ bridge: argument, gameId: "vault", ...options })));
const verbs = {
  play,
  pair: () => pair({ playerId: saved.playerId, onCode }),
  "pair-by": () => pair({ connector: "twitch", onCode: (code, pending, url) => onLogin(code, url) }),
  connect: async () => showConnection(await client.connect(link, { connector: argument, onCode: onLogin })),
  connections: async () => (await client.listConnections(link)).forEach(showConnection),
  end: () => client.endConnection(link, argument),
  "link-code": async () => onCode((await client.linkCode(link)).code),
  senders: async () => (await client.listSenders(link)).forEach(({ id, connector }) => console.log(`sender ${id} ${connector}`)),
  drop: () => client.dropSender(link, argument),
};
await verbs[verb]().catch((error) => {
  console.log(`failed ${error.message}: ${error.cause?.message}`);
  process.exit(1);
});
