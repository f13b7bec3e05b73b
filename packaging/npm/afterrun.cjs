#!/usr/bin/env node
// Runs the program from the package for this platform, as if it had been started directly.
"use strict";

const { spawn } = require("node:child_process");
const { accessSync, constants } = require("node:fs");
const { signals } = require("node:os").constants;
const { join } = require("node:path");
const { isatty } = require("node:tty");

/**
 * Exits with afterrun's status for an error. Node's own, 1, would mean findings.
 * @param {string} cause
 * @param {string} next
 * @returns {never}
 */
function fail(cause, next) {
  console.error(`error: ${cause}\n next: ${next}`);
  process.exit(2);
}

/** @returns {string} The path of the program for this platform. */
function findProgram() {
  /** @type {{version: string, optionalDependencies: Record<string, string>}} */
  const ours = require(join(__dirname, "package.json"));
  const platform = `${process.platform}-${process.arch}`;
  const name = `afterrun-${platform}`;
  if (!(name in ours.optionalDependencies)) {
    const known = Object.keys(ours.optionalDependencies).map((other) => other.replace("afterrun-", ""));
    fail(`afterrun is not built for ${platform}, only for ${known.join(", ")}`, "build it from its source, with cargo");
  }
  try {
    return require.resolve(`${name}/bin/afterrun${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(
      `the optional package ${name}, which holds the program, is not installed`,
      "install afterrun again with --include=optional; a node_modules or lock file from another system may lack it",
    );
  }
}

/**
 * @param {string} program
 * @param {unknown} error
 * @returns {never}
 */
function failToStart(program, error) {
  const { code } = /** @type {NodeJS.ErrnoException} */ (error);
  fail(`cannot start ${program} (${code})`, "install afterrun again, on a disk that allows programs to run");
}

/**
 * Runs the program as a child, passes signals on, and ends as it does.
 * @param {string} program
 * @param {string[]} args
 */
function supervise(program, args) {
  // A terminal signals the child too, and a second Ctrl-C would cut its cleaning up short.
  const fromKeyboard = [0, 1, 2].some(isatty) ? ["SIGINT", "SIGQUIT"] : [];
  for (const signal of /** @type {const} */ (["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"])) {
    // Windows tells every process on the console, and has no signal to send but a kill.
    const isHeardAlready = process.platform === "win32" || fromKeyboard.includes(signal);
    process.on(signal, () => isHeardAlready || child.kill(signal));
  }
  const child = spawn(program, args, { stdio: "inherit" });
  child.on("error", (error) => failToStart(program, error));
  child.on("exit", (status, signal) => {
    // Node ignores some signals, so the status that a shell would give stands by.
    process.exitCode = signal ? 128 + signals[signal] : (status ?? 2);
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
  });
}

const program = findProgram();
const args = process.argv.slice(2);
try {
  accessSync(program, constants.X_OK);
  // Node 22.15 and later can become the program, which leaves nothing to pass on.
  const { execve } = /** @type {{execve?: (file: string, args: string[], env: NodeJS.ProcessEnv) => never}} */ (process);
  if (execve && process.platform !== "win32") {
    execve(program, [program, ...args], process.env);
  }
  supervise(program, args);
} catch (error) {
  failToStart(program, error);
}
