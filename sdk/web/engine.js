// The engine core and its client: the same code as in the native library, as WebAssembly.
import { Core } from "./core.js";
import { pause } from "./requests.js";
import { inOneTab, pageOrigin } from "./tabs.js";

/** @import { Ending } from "./follow.js" */
/** @import { Link } from "./requests.js" */
/** @import { OnStatus, Status } from "./tabs.js" */
/** @typedef {{id: string, name: string}} Named */
/** @typedef {[x: number, y: number]} Point */
/** @typedef {{type: "question", kind: "choice" | "talk" | "map" | "minigame" | "guide", subject: string, options: string[], detail: string}} Question */
/** @typedef {{type: "act", verb: string, a: string, b?: string} | {type: "answer", pick?: number, value?: string} | {type: "travel", place: string} | {type: "map"} | {type: "switch", player: string} | {type: "walk", to: Point}} Input */
/** @typedef {{type: "line", who: string, text: string} | {type: "room", room: string} | {type: "cue", name: string, command: unknown} | Question | {type: "ending", sealed: boolean} | {type: "changed"} | {type: "warning" | "session", text: string}} Effect */

/**
 * @typedef {object} View
 * @property {Named} room
 * @property {(Named & {kind: "actor" | "guest" | "prop" | "hotspot" | "exit", at?: Point, approach?: Point, polygon?: Point[]})[]} targets
 * @property {Point} position
 * @property {(Named & {character: string, at?: Point, facing?: string, pose?: string})[]} actors
 * @property {(Named & {used: boolean})[]} inventory
 * @property {(Named & {to: string, verb: string, open: boolean})[]} exits
 * @property {Named[]} places
 * @property {(Named & {room: string, active: boolean})[]} players
 * @property {(Named & {done: boolean, optional: boolean, parent?: string})[]} objectives
 * @property {Record<string, boolean | number | string>} flags
 * @property {Record<string, string>} props
 * @property {boolean} done
 * @property {Question} [question]
 * @property {{seed: string, mode: string}} [world]
 */

/**
 * @typedef {object} GameOptions
 * @property {boolean} [answersQuestions]
 * @property {boolean} [recordsSession]
 * @property {string} [seed] Of the random draws.
 * @property {Record<string, object>} [layouts] By the id of their room.
 * @property {{seed: string, mode?: string}} [world]
 * @property {{category: string, evidence?: object, fingerprint?: object, inputsUsed?: string[]}} [run]
 */

/** @typedef {{from: Point, waypoints: {at: Point, link?: string, mode?: string, ms?: number}[], arrives: boolean, blocked?: string, locked?: string}} Path */
/** @typedef {{verdict: string, code: string, reason: string, checked: string[], notChecked: string[]}} Judgement */
/** @typedef {"error" | "broken" | "unsolved" | "softlocks" | "truncated" | "solved"} ProofStatus */
/** @typedef {{kind: ProofStatus, message: string, session: string}} ProofFinding */
/** @typedef {{world: string, status: ProofStatus, states: number, softlocks: number, finished: boolean, findings: ProofFinding[], witness?: string, unproved?: string}} WorldProof */
/** @typedef {{status: ProofStatus, goal: "ending" | "objectives", runs: WorldProof[], problems: ProofFinding[], assumptions: string[]}} Solution */

/**
 * @typedef {object} GameFollowOptions
 * @property {Link} link
 * @property {(save: string) => Promise<void>} write Stores a save's text, and resolves once it is on disk.
 * @property {() => void} [onReset] The player was reset, and a new game has started.
 * @property {(line: string) => void} [onLog] Lines for your log, such as why a signal was skipped.
 * @property {OnStatus} [onStatus]
 * @property {AbortSignal} [stop]
 * @property {boolean} [relink] Gives another player's save to the link's player.
 * @property {boolean} [pollOnly]
 */

// Where reality_progress has these, in 32-bit words.
const [statusWord, pollingWord, settledWord] = [12, 13, 14];
const busyMs = 10;
const idleMs = 100;

export class Game {
  #core;
  #handle;
  #id;

  /** Use `createGame`. @param {Core} core @param {string} content @param {object} options */
  constructor(core, content, options) {
    this.#core = core;
    this.#handle = core.pointer("game_create", content, options);
    const { id, gameId } = JSON.parse(content.replace(/^\uFEFF/, ""));
    this.#id = /** @type {string} */ (id ?? gameId);
  }

  start() {
    this.#core.run("game_start", this.#handle);
  }

  /** @param {string} save */
  load(save) {
    this.#core.run("game_load", this.#handle, save);
  }

  /** Runs scripts and timers. @param {number} elapsedMs The game time that has passed. */
  update(elapsedMs) {
    this.#core.run("game_update", this.#handle, Math.round(elapsedMs));
  }

  /** It applies whole, or throws and changes nothing. @param {Input} input */
  input(input) {
    this.#core.run("game_input", this.#handle, input);
  }

  /** What there is to show since the last call. @returns {Effect[]} */
  takeEffects() {
    return this.#core.texts("game_next_effect", this.#handle).map((effect) => JSON.parse(effect));
  }

  /** @returns {View} */
  view() {
    return JSON.parse(this.#core.text("game_view", this.#handle));
  }

  /** The player's way to a point or a target. It moves nobody. @param {Point | string} to @returns {Path} */
  path(to) {
    return JSON.parse(this.#core.text("game_path", this.#handle, JSON.stringify(to)));
  }

  /** The id of the smallest target at a point. @param {number} x @param {number} y */
  targetAt(x, y) {
    return this.#core.text("game_target_at", this.#handle, x, y) || undefined;
  }

  /** The text of a save, position included. */
  save() {
    return this.#core.text("game_save", this.#handle);
  }

  /** For `pair`. Nothing until the game has taken a signal. */
  get playerId() {
    return this.#core.text("game_player_id", this.#handle) || undefined;
  }

  /** The game session so far. It needs `recordsSession`. */
  session() {
    return this.#core.text("game_session", this.#handle);
  }

  /** Plays a game session again, apart from the game in progress. @param {string} session @returns {{digest: string, difference?: string}} */
  replay(session) {
    return JSON.parse(this.#core.text("game_replay", this.#handle, session));
  }

  /** The sealed run. Nothing until its category's finish. It needs `run`. */
  run() {
    return this.#core.text("game_run", this.#handle) || undefined;
  }

  /** @param {string} run @param {{keys?: object, fingerprint?: object}} [options] @returns {Judgement} */
  verify(run, options = {}) {
    return JSON.parse(this.#core.text("game_verify", this.#handle, run, options));
  }

  /**
   * Searches for dead ends. It blocks, so a page should call it in a worker.
   * @param {{goal?: "ending" | "objectives", checkpoint?: string, scenarios?: Record<string, object>, maxStates?: number}} [options]
   * @returns {Solution}
   */
  solve(options = {}) {
    return JSON.parse(this.#core.text("game_solve", this.#handle, options));
  }

  /** Frees the game. Stop `follow` first. */
  destroy() {
    this.#core.call("game_destroy", this.#handle);
    this.#handle = 0;
  }

  /**
   * Applies the player's signals to the game, each once, and sends its reports, through any number of failures.
   * @param {GameFollowOptions} options @returns {Promise<Ending>}
   */
  follow(options) {
    const { link, pollOnly, stop = new AbortController().signal } = options;
    return inOneTab(this.#id, stop, options.onStatus, async (onStatus) => {
      const client = this.#core.pointer("client_create_for_game", link, this.#handle, { pollOnly, audience: pageOrigin() });
      try {
        return await this.#drive(client, { ...options, onStatus, stop });
      } finally {
        this.#core.call("client_destroy", client);
      }
    });
  }

  /** @param {number} client @param {GameFollowOptions & {onStatus: OnStatus, stop: AbortSignal}} options @returns {Promise<Ending>} */
  async #drive(client, { write, onReset, onLog, onStatus, relink, stop }) {
    const core = this.#core;
    let [told, lastLine] = ["", ""];
    const log = (/** @type {string} */ line) => {
      lastLine = line;
      onLog?.(line);
    };
    while (!stop.aborted) {
      core.run("client_update", client);
      if (core.run("client_take_reset", client)) {
        this.start();
        onReset?.();
      }
      core.texts("client_next_log", client).forEach(log);
      if (core.run("client_begin_save", client)) {
        let durable = 1;
        try {
          await write(this.save());
        } catch (error) {
          log(String(error));
          durable = 0;
        }
        core.run("client_end_save", client, durable);
      }

      const at = core.pointer("client_progress", client) / 4;
      const [number, polling, settled] = [statusWord, pollingWord, settledWord].map((word) => core.module.HEAP32[at + word]);
      const status = core.text("status_name", number);
      if (status === "mismatch" && relink) core.run("client_relink", client);
      else if (status === "mismatch" || (status === "revoked" && settled)) return status;
      else if (status !== "revoked" && told !== status + polling) {
        told = status + polling;
        const cause = status === "retrying" ? Object.assign(new Error(lastLine), { linkRejected: core.run("client_link_rejected", client) === 1 }) : undefined;
        onStatus(/** @type {Status} */ (status === "waiting" ? "connecting" : status), cause, { polling: polling === 1 });
      }

      // A hidden tab's timers are slowed, so the network wakes this too.
      const stirred = new AbortController();
      core.exchanges.events.addEventListener("stir", () => stirred.abort(), { signal: stirred.signal });
      await pause(settled ? idleMs : busyMs, stirred.signal);
      stirred.abort();
    }
    return "stopped";
  }
}

/**
 * Loads the WebAssembly, once. Call `start` or `load` on the game next.
 * @param {string | object} content The game's JSON, or its IR.
 * @param {GameOptions} [options]
 */
export async function createGame(content, options = {}) {
  return new Game(await Core.load(), typeof content === "string" ? content : JSON.stringify(content), options);
}

/**
 * Finds the mistakes in any file that `reality-game check` reads.
 * @param {string | object} document
 * @param {{name?: string, game?: object, layouts?: Record<string, object>, hashes?: Record<string, string>}} [options]
 * @returns {Promise<{description: string, errors: string[], warnings: string[]}>}
 */
export async function check(document, options = {}) {
  const core = await Core.load();
  const handle = core.pointer("check_create", document, options);
  try {
    return JSON.parse(core.text("check_result", handle));
  } finally {
    core.call("check_destroy", handle);
  }
}
