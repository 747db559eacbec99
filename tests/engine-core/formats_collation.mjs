// Sorts a JSON list of strings as a browser in English does. Strings that tie keep their order.
import process from "node:process";
import { json } from "node:stream/consumers";

const keys = await json(process.stdin);
process.stdout.write(JSON.stringify(keys.sort(new Intl.Collator("en").compare)));
