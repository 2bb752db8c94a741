// The ways to reach a person. An agent's text travels as data in each: never as syntax of a shell, script or markup.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:fs";
import { writeFile } from "node:fs/promises";
import { unescape as percentDecoded } from "node:querystring";
import type { NotifyTarget } from "../../manifest/bridge-types.ts";
import type { Environment } from "../../manifest/types.ts";
import { errnoOf } from "../../system/failure.ts";
import { splitMessage } from "../discord/split.ts";
import { verbatim } from "../discord/verbatim.ts";
import type { NotifyHost } from "../host.ts";
import type { Notification } from "./wording.ts";

const DEADLINE_MS = 10_000;

const APPLE_SCRIPT = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

const withEntities = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** `notify-send` reads backslash escapes in a body, and the desktop reads tags. */
const desktopBody = (text: string): string => withEntities(text.replaceAll("\\", "\\\\"));

const ZERO_WIDTH_SPACE = "\u200b";

/**
 * Slack and Google Chat read mentions and links in angle brackets. Mattermost, Rocket.Chat and Discord take the same
 * JSON, and read `@all` and Markdown's links and images, for which they have no escape in common.
 */
const chatText = (text: string): string =>
  withEntities(text).replace(/(?<![a-z\d])@(?=\w)|@(?=everyone|here)|\](?=\()/gi, `$&${ZERO_WIDTH_SPACE}`);

/** A chat shows `title` and `text`, and `items` is for programs. A preview would fetch an agent's address. */
const webhookBody = ({ title, text, items }: Notification) => ({
  title: chatText(title),
  text: chatText(text),
  items,
  mrkdwn: false,
  unfurl_links: false,
  unfurl_media: false,
});

export const desktopCommand = (platform: string, { title, text }: Notification): [string, ...string[]] =>
  platform === "darwin"
    ? ["osascript", "-e", APPLE_SCRIPT, "--", title, text]
    : ["notify-send", "--app-name=orchestrator", "--", title, desktopBody(text)];

/** In a process group of its own, all of which ends when `signal` aborts. What it prints may hold a secret. */
async function run(
  [program, ...args]: [string, ...string[]],
  options: { cwd: string; env: Environment },
  input: string,
  signal: AbortSignal,
): Promise<void> {
  const child = spawn(program, args, { ...options, detached: true, stdio: ["pipe", "ignore", "ignore"] });
  child.stdin.on("error", () => {}).end(input);
  const end = () => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {}
  };
  signal.addEventListener("abort", end);
  try {
    const [code, killedBy] = await once(child, "exit");
    signal.throwIfAborted();
    if (code !== 0) throw new Error(killedBy ? `it was killed by ${killedBy}` : `it exited with ${code}`);
  } catch (error) {
    throw errnoOf(error) === "ENOENT" ? new Error(`${program} is not installed`) : error;
  } finally {
    signal.removeEventListener("abort", end);
  }
}

async function post(address: string, notification: Notification, signal: AbortSignal): Promise<void> {
  // `fetch` refuses a URL that holds a password, in words that quote it.
  const url = new URL(address);
  const login = Buffer.from(percentDecoded(`${url.username}:${url.password}`)).toString("base64");
  const authorization = url.username || url.password ? { authorization: `Basic ${login}` } : undefined;
  url.username = url.password = "";
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...authorization },
    body: JSON.stringify(webhookBody(notification)),
    redirect: "manual",
    signal,
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered ${response.status}`);
}

/** Rejects with words that hold no secret. */
export async function deliver(
  host: NotifyHost,
  to: NotifyTarget,
  notification: Notification,
  stop: AbortSignal,
): Promise<void> {
  const { title, text, items } = notification;
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new Error(`it took over ${DEADLINE_MS / 1000} s`)), DEADLINE_MS);
  const signal = AbortSignal.any([stop, late.signal]);
  try {
    switch (to.kind) {
      case "bell": {
        // A terminal that has just gone, or takes no output, is one that nobody hears.
        const flag = constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK;
        await Promise.allSettled((await host.terminals()).map((device) => writeFile(device, "\x07", { flag })));
        return;
      }
      case "desktop":
        return await run(desktopCommand(process.platform, notification), host.surroundings(), "", signal);
      case "command": {
        const { cwd, env } = host.surroundings();
        const each = (field: "on" | "worker") => [...new Set(items.map((item) => item[field]))].join(",");
        const told = { NOTIFY_TITLE: title, NOTIFY_TEXT: text, NOTIFY_ON: each("on"), NOTIFY_WORKER: each("worker") };
        const input = `${JSON.stringify(notification)}\n`;
        return await run(["/bin/sh", "-c", to.command], { cwd, env: { ...env, ...told } }, input, signal);
      }
      case "webhook":
        return await post(to.url, notification, signal);
      case "discord":
        return await host.commit(() => {
          for (const [index, part] of splitMessage(`${title}\n${verbatim(text)}`).entries()) {
            host.outbox.add(to.channel, `${JSON.stringify(items)} ${index}`, part);
          }
        });
    }
  } finally {
    clearTimeout(timer);
  }
}
