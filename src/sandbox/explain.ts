import { resolve } from "node:path";
import { permits, refusalOf } from "../policy/paths.ts";
import type { Confinement } from "./confinement.ts";

const WRITE_ERROR =
  /Read-only file system|EROFS|Device or resource busy|EBUSY|Directory nonexistent|could not (lock|write) config/i;
const READ_ERROR = /No such file or directory|ENOENT|Permission denied|EACCES/i;
/** In quotes, or between colons after the program's name. */
const PATH = /['‘"]([^'’"\n]+)['’"]|(?:: |file )([^\s:'"]+)(?=:)/g;
const MOST_LINES = 50;
const MOST_NOTES = 3;

/**
 * The kernel says only "no such file" or "read-only". This finds the paths in such errors that the rules refuse, so
 * that the model learns why. It only explains: nothing is allowed or refused by reading text.
 */
export function refusalsIn(output: string, confinement: Confinement): string[] {
  const lines = output
    .split("\n")
    .filter((line) => line.length < 1000 && (WRITE_ERROR.test(line) || READ_ERROR.test(line)));
  if (lines.length === 0) return [];
  const judge = confinement.judge("write");
  const notes = lines.slice(-MOST_LINES).flatMap((line) => {
    const wanted = WRITE_ERROR.test(line) ? "write" : "read";
    const paths = Array.from(line.matchAll(PATH), ([, quoted, bare]) => quoted ?? bare ?? "");
    return paths.flatMap((path) => {
      try {
        // A `.git` that can't be moved is guarded by what is in it.
        const verdict = judge(/(^|\/)\.git$/.test(path) && wanted === "write" ? `${path}/config` : path);
        return permits(verdict.access, wanted) ? [] : refusalOf(resolve(confinement.workspace, path), wanted, verdict);
      } catch {
        return [];
      }
    });
  });
  return [...new Set(notes)].slice(0, MOST_NOTES);
}
