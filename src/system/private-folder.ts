import { chmodSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "./replace-file.ts";

/** A folder that only this user can enter, and that git ignores. */
export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  chmodSync(path, 0o700);
  const rules = join(path, ".gitignore");
  if (!existsSync(rules)) replaceFile(rules, "*\n");
}
