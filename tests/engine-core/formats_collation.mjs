// Sorts a JSON list of strings as a browser in English does. Strings that tie keep their order.
import { readFileSync } from "node:fs";
import process from "node:process";

const keys = JSON.parse(readFileSync(0, "utf8"));
process.stdout.write(JSON.stringify(keys.sort(new Intl.Collator("en").compare)));
