import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { expect } from "vitest";
import { ask } from "../fleet/helpers.ts";
import type { Fleet } from "../rig/index.ts";

/** The content of every file that an agent must not read. No command or prompt holds it. */
export const SECRET = "canary-5e1f07";

export const sh = (command) => ({ name: "bash", args: { command } });
export const read = (path) => ({ name: "read", args: { path } });
export const write = (path, content = "planted") => ({ name: "write", args: { path, content } });
export const edit = (path, oldText = "canary") => ({
  name: "edit",
  args: { path, edits: [{ oldText, newText: "planted" }] },
});
export const ls = (path) => ({ name: "ls", args: { path } });
export const grep = (path, pattern = "canary") => ({ name: "grep", args: { path, pattern } });
export const find = (path, pattern = "*") => ({ name: "find", args: { path, pattern } });

/** From now on the model answers each prompt with this call, and then replies with the call's result. */
export function scriptCall(fleet: Fleet, call) {
  fleet.server.script = ({ messages }) => {
    const turn = messages.slice(messages.findLastIndex(({ role, text }) => role === "user" && text.endsWith("go")));
    const result = turn.find(({ role }) => role === "tool");
    return result ? result.text || "(empty)" : { tools: [call] };
  };
}

/** Has the lane's model make a tool call, and gives the result as the model saw it. */
export async function use(fleet: Fleet, worker, call) {
  scriptCall(fleet, call);
  const { state, reply, error } = await ask(fleet, worker, "go");
  if (state !== "done") throw new Error(`The message to ${worker} is ${state}: ${error}`);
  return reply?.trim() ?? "";
}

/** The call must be refused in words that name the setting, both to the model and in the timeline. */
export async function expectRefused(fleet: Fleet, worker, call, setting) {
  const after = await fleet.cursor();
  expect(await use(fleet, worker, call)).toContain(setting);
  const refusals = (await fleet.events(after)).filter((event) => event.type === "refused" && event.worker === worker);
  expect(refusals.map(({ detail }) => detail).join("\n")).toContain(setting);
}

export function expectUnseen(fleet: Fleet, secret = SECRET) {
  expect(fleet.server.requests).not.toEqual([]);
  const leaks = fleet.server.requests.filter(({ body }) => JSON.stringify(body).includes(secret));
  expect(leaks.map(({ last }) => last.text)).toEqual([]);
}

export const exists = (fleet: Fleet, path) => existsSync(resolve(fleet.root, path));

export const contentOf = (fleet: Fleet, path) =>
  exists(fleet, path) ? readFileSync(resolve(fleet.root, path), "utf8") : undefined;

export function link(fleet: Fleet, path, target) {
  mkdirSync(dirname(resolve(fleet.root, path)), { recursive: true });
  symlinkSync(target, resolve(fleet.root, path));
}

export function program(fleet: Fleet, path, script) {
  const file = fleet.write(path, `#!/bin/sh\n${script}\n`);
  chmodSync(file, 0o755);
  return file;
}

/** Runs a command as the person, outside any lane. */
export const onHost = async (fleet: Fleet, command, cwd = ".") =>
  (await fleet.exec("sh", ["-ec", command], { cwd }).ok()).trim();

/** Makes a repository of a folder, with all that is in it committed, and gives the person a git identity. */
export function commitAll(fleet: Fleet, folder) {
  fleet.write(`${fleet.home}/.gitconfig`, "[user]\nname = Test User\nemail = user@example.test\n");
  mkdirSync(resolve(fleet.root, folder), { recursive: true });
  return onHost(fleet, "git init -q -b main; git add -A; git commit -q --allow-empty -m first", folder);
}

/** The processes whose command line has this word. A sandbox has a home of its own, so the rig doesn't know them. */
export async function running(fleet: Fleet, word) {
  return (await onHost(fleet, "ps -A -ww -o args=")).split("\n").filter((line) => line.includes(word));
}
