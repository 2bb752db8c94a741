// Notices a turn that goes round in circles: it makes calls that it has made before, and gets what it got before.
import { createHash } from "node:crypto";
import type { ToolCall } from "./tools.ts";

/** A command that says that it waits has waited if it took this long, and any other call if it took the longer time. */
const WAITED_MS = { announced: 100, any: 30_000 };
const ANNOUNCES_WAIT = /sleep|\b(wait|watch)\b/i;

type AnsweredCall = ToolCall & { result: string };

/** `warn` comes two rounds before `stop`, so that a model which is polling can begin to sleep between its tries. */
export type RepeatVerdict = "warn" | "stop" | undefined;

const waited = (calls: ToolCall[], tookMs: number): boolean =>
  tookMs >= WAITED_MS.any ||
  (tookMs >= WAITED_MS.announced &&
    calls.some(({ name, args }) => ANNOUNCES_WAIT.test(name === "bash" ? String(args.command) : name)));

const digestOf = ({ name, args, result }: AnsweredCall): string =>
  createHash("sha256")
    .update(JSON.stringify([name, Object.entries(args).sort(), result]))
    .digest("base64");

/** For one turn. A round that brings a new call or a new result, or that waits, starts every count again. */
export class Repeats {
  readonly #limit: number;
  readonly #seen = new Set<string>();
  readonly #counts = new Map<string, number>();
  readonly #round: AnsweredCall[] = [];
  #startedAt: number | undefined;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** The round begins with its first call. */
  called(now: number): void {
    this.#startedAt ??= now;
  }

  answered(call: AnsweredCall): void {
    this.#round.push(call);
  }

  roundEnded(now: number): RepeatVerdict {
    const [calls, tookMs] = [this.#round.splice(0), now - (this.#startedAt ?? now)];
    this.#startedAt = undefined;
    // Codex refuses a tool that does not exist by itself, and tells of no call. Such rounds count as one call.
    const digests = new Set(calls.length > 0 ? calls.map(digestOf) : [""]);
    if ([...digests].some((digest) => !this.#seen.has(digest)) || waited(calls, tookMs)) this.#counts.clear();
    let most = 0;
    for (const digest of digests) {
      const count = (this.#counts.get(digest) ?? 0) + 1;
      this.#seen.add(digest);
      this.#counts.set(digest, count);
      most = Math.max(most, count);
    }
    if (most >= this.#limit) return "stop";
    return most > 1 && most === this.#limit - 2 ? "warn" : undefined;
  }
}
