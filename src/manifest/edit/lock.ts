import { mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Code, errnoOf, Failure } from "../../system/failure.ts";
import { identify } from "../../system/processes.ts";

const DEADLINE_MS = 90_000;
const PAUSE_MS = 15;

/** Names a running process, and no later one with its pid. */
function holderName(pid: number): string {
  return `${pid}-${encodeURIComponent(identify(pid)?.started ?? "")}`;
}

/** Runs `action`, and says whether it went through. It may fail with these codes alone. */
function attempt(action: () => void, ...expected: string[]): boolean {
  try {
    action();
    return true;
  } catch (error) {
    if (expected.includes(errnoOf(error) ?? "")) return false;
    throw error;
  }
}

function take(lock: string, holder: string): boolean {
  const draft = `${lock}-${holder}`;
  mkdirSync(draft);
  try {
    writeFileSync(join(draft, holder), "");
    return attempt(() => renameSync(draft, lock), "ENOTEMPTY", "EEXIST");
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function evictDead(lock: string): void {
  for (const holder of readdirSync(lock)) {
    if (holder !== holderName(Number.parseInt(holder, 10))) rmSync(join(lock, holder), { force: true });
  }
}

/**
 * Runs `use` while no other process holds `lock`. That is a folder with one file, named for its holder. A rename
 * replaces only an empty folder, and a dead holder is removed by name, so no two can both break a lock and take it.
 */
export async function withLock<Result>(lock: string, use: () => Promise<Result>): Promise<Result> {
  const holder = holderName(process.pid);
  const deadline = performance.now() + DEADLINE_MS;
  while (!take(lock, holder)) {
    attempt(() => evictDead(lock), "ENOENT");
    if (performance.now() > deadline) {
      throw new Failure(
        `Another command has held ${lock} for ${DEADLINE_MS / 1000} s. Is it suspended?`,
        Code.timedOut,
      );
    }
    await delay(PAUSE_MS);
  }
  try {
    return await use();
  } finally {
    rmSync(join(lock, holder), { force: true });
    attempt(() => rmdirSync(lock), "ENOTEMPTY", "EEXIST", "ENOENT");
  }
}
