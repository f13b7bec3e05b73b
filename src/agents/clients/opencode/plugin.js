// afterrun plugin, version 1. `afterrun hooks` replaces or removes any file that begins so.
//
// It passes OpenCode's events to `afterrun hooks run`, and lets the agent go on whatever happens there.

import { execFile } from "node:child_process";

const PROGRAM = "afterrun";
const TIMEOUT_MS = 30_000;

/**
 * @typedef {{ agent?: string, model?: { providerID: string, modelID: string, variant?: string } }} Prompt
 * @typedef {{ prompt: Prompt, isSentBack: boolean, hasEnded: boolean }} Turn
 * @typedef {{ reason?: string, warning?: string }} Answer
 * @typedef {{ sessionID: string, role: string, finish?: string, error?: unknown }} Message
 * @typedef {{ type: string, properties: { sessionID: string, info: Message } }} BusEvent
 * @typedef {{ path: { id: string }, body?: object }} SessionRequest
 * @typedef {object} Client
 * @property {{ get(request: SessionRequest): Promise<{ data?: { parentID?: string } }>,
 *   promptAsync(request: SessionRequest): Promise<unknown> }} session
 * @property {{ showToast(request: { body: object }): Promise<unknown> }} tui
 */

/** @param {{ client: Client, directory: string }} instance */
export const Afterrun = async ({ client, directory }) => {
  // The user's copy of this file and a project's are both loaded.
  const shared = /** @type {{ afterrunClients?: WeakSet<Client> }} */ (globalThis);
  shared.afterrunClients ??= new WeakSet();
  if (shared.afterrunClients.has(client)) return {};
  shared.afterrunClients.add(client);

  /** @type {Set<string>} */
  const started = new Set();
  /** @type {Map<string, Turn>} */
  const turns = new Map();
  /** @type {Set<Promise<unknown>>} */
  const stops = new Set();
  let isClosing = false;

  /** @type {(event: string, session: string, fields?: object) => Promise<Answer>} */
  const call = (event, session, fields) =>
    new Promise((resolve) => {
      // Only a shell finds npm's afterrun.cmd by its bare name.
      const shell = process.platform === "win32" && !/[\\/]/.test(PROGRAM);
      const options = { timeout: TIMEOUT_MS, windowsHide: true, shell };
      const child = execFile(PROGRAM, ["hooks", "run", "opencode", event], options, (_, stdout) => resolve(stdout));
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ session_id: session, cwd: directory, ...fields }));
    })
      .then((stdout) => JSON.parse(stdout))
      .catch(() => ({}));

  /** @type {(message: string) => Promise<unknown>} */
  const tell = (message) => client.tui.showToast({ body: { message, variant: "warning" } }).catch(() => {});

  /**
   * A subagent has a session of its own.
   * @type {(id: string) => Promise<string>}
   */
  const mainSession = async (id) => {
    const found = started.has(id) ? undefined : await client.session.get({ path: { id } }).catch(() => undefined);
    return found?.data?.parentID ? mainSession(found.data.parentID) : id;
  };

  /** @type {(id: string, turn: Turn) => Promise<void>} */
  const stop = async (id, { prompt, isSentBack }) => {
    const { reason } = await call("stop", id, { stop_hook_active: isSentBack });
    // The user may have begun the next turn.
    if (!reason || turns.has(id)) return;
    // `opencode run` leaves without waiting for us.
    if (isClosing) return console.error(reason);
    await tell(reason);
    // Without these, the turn would run as the default agent, which may be allowed more.
    const { agent, model } = prompt;
    const parts = [{ type: "text", text: reason, synthetic: true, metadata: { afterrun: true } }];
    await client.session.promptAsync({ path: { id }, body: { agent, model, variant: model?.variant, parts } });
  };

  return {
    /** @type {(input: { sessionID: string }, output: { message: Prompt, parts: { metadata?: { afterrun?: boolean } }[] }) => Promise<void>} */
    "chat.message": async ({ sessionID: id }, { message, parts }) => {
      if ((await mainSession(id)) !== id) return;
      const isSentBack = parts.some((part) => part.metadata?.afterrun);
      turns.set(id, { prompt: message, isSentBack, hasEnded: false });
      // No event marks the start of a session that is resumed.
      if (!started.has(id)) {
        started.add(id);
        await call("start", id);
      }
      if (!isSentBack) await call("prompt", id);
    },

    /** @type {(input: { sessionID: string, tool: string, args?: object }, result?: object) => Promise<void>} */
    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const fields = { tool_name: tool, tool_input: args, tool_response: result };
      const { warning } = await call("tool", await mainSession(sessionID), fields);
      if (warning) await tell(warning);
    },

    /** @type {(input: { event: BusEvent }) => Promise<void>} */
    event: async ({ event: { type, properties } }) => {
      if (type === "message.updated" && properties.info.role === "assistant") {
        const { sessionID, finish, error } = properties.info;
        const turn = turns.get(sessionID);
        // One that was interrupted, or whose call the user refused, must not be started again.
        if (turn) turn.hasEnded = !error && finish !== undefined && finish !== "tool-calls";
      }
      const turn = type === "session.idle" && turns.get(properties.sessionID);
      if (!turn) return;
      turns.delete(properties.sessionID);
      if (!turn.hasEnded) return;
      const pending = stop(properties.sessionID, turn).catch(() => {});
      stops.add(pending);
      await pending;
      stops.delete(pending);
    },

    /** @type {() => Promise<void>} */
    dispose: async () => {
      isClosing = true;
      shared.afterrunClients?.delete(client);
      await Promise.all(stops);
      await Promise.all([...started].map((id) => call("end", id)));
    },
  };
};
