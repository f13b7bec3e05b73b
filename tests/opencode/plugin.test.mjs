// OpenCode's plugin, between a stand-in for the client and one for the program.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

const SOURCE = readFileSync(new URL("../../src/agents/clients/opencode/plugin.js", import.meta.url), "utf8");
const OBJECTS = `case $input in *'"stop_hook_active":false'*) echo '{"reason": "No."}' ;; esac`;

/** Loads the plugin, with a program that logs each call and then runs `script`. Without one the program is missing. */
async function load(context, script) {
  const folder = mkdtempSync(join(tmpdir(), "afterrun-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const [program, log] = [join(folder, "afterrun"), join(folder, "calls")];
  writeFileSync(log, "");
  if (script) writeFileSync(program, `#!/bin/sh\ninput=$(cat)\necho "$4 $input" >>'${log}'\n${script}\n`, { mode: 0o700 });
  const text = SOURCE.replace('const PROGRAM = "afterrun";', `const PROGRAM = ${JSON.stringify(program)};`);
  const { Afterrun } = await import(`data:text/javascript,${encodeURIComponent(text)}`);

  const prompts = [];
  const session = {
    get: async ({ path }) => ({ data: { parentID: path.id === "child" ? "main" : undefined } }),
    promptAsync: async ({ body }) => prompts.push(body),
  };
  const instance = { client: { session, tui: { showToast: async () => {} } }, directory: folder };
  const hooks = await Afterrun(instance);
  const turn = async (sessionID, ending = { finish: "stop" }, parts = []) => {
    await hooks["chat.message"]({ sessionID }, { message: { agent: "plan" }, parts });
    await hooks["tool.execute.after"]({ sessionID, tool: "bash", args: {} }, {});
    const info = { sessionID, role: "assistant", ...ending };
    await hooks.event({ event: { type: "message.updated", properties: { info } } });
    await hooks.event({ event: { type: "session.idle", properties: { sessionID } } });
  };
  const calls = () =>
    [...readFileSync(log, "utf8").matchAll(/^(\w+) .*"session_id":"(\w+)"/gm)].map((it) => `${it[1]} ${it[2]}`);
  return { hooks, turn, calls, prompts, loadAgain: () => Afterrun(instance) };
}

test("the agent is sent back once a turn, with no more rights than it had", async (context) => {
  const { hooks, turn, calls, prompts } = await load(context, OBJECTS);
  await turn("main");
  assert.deepEqual([prompts[0].agent, prompts[0].parts[0].text], ["plan", "No."]);
  await turn("main", undefined, prompts[0].parts);
  assert.equal(prompts.length, 1);
  await hooks.dispose();
  const events = ["start", "prompt", "tool", "stop", "tool", "stop", "end"];
  assert.deepEqual(calls(), events.map((event) => `${event} main`));
});

test("a turn that was interrupted or refused is not started again", async (context) => {
  const { turn, prompts } = await load(context, OBJECTS);
  await turn("main", { finish: "stop", error: {} });
  await turn("main", { finish: "tool-calls" });
  assert.deepEqual(prompts, []);
});

test("a subagent's tools count for the main session, and it begins and ends no turn", async (context) => {
  const { turn, calls } = await load(context, OBJECTS);
  await turn("child");
  assert.deepEqual(calls(), ["tool main"]);
});

test("a second copy does nothing", async (context) => {
  const { loadAgain } = await load(context, OBJECTS);
  assert.deepEqual(await loadAgain(), {});
});

test("the agent goes on if the program is missing or broken", async (context) => {
  for (const script of [undefined, "echo half an answer; exit 2"]) {
    const { turn, prompts } = await load(context, script);
    await turn("main");
    assert.deepEqual(prompts, []);
  }
});
