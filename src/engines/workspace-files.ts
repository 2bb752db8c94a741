// The workspace's own documents, as one section of the system prompt. They are read again for each turn.
import { constants, fstatSync, readSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "../policy/paths.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { withExact } from "../sandbox/exact.ts";
import { entryAt, followOrKeep } from "../sandbox/links.ts";
import { isSecret } from "../sandbox/secret-paths.ts";

const DOCUMENT_CHARACTERS = 8000;
const LIVING = { names: ["CLAW.md", "HUMAN.md", "CLAWAS.md", "CURIOUS.md", "TOOLS.md"], characters: 24_000 };
const PERSONAL = { names: ["IDENTITY.md", "USER.md", "memory/MEMORY.md"], characters: 16_000 };
const DAYS_OF_NOTES = 3;
/** Every lane may read the project root's. */
const SHARED = ["HUMAN.md", "CLAWAS.md"];

/** Gives a document's real path. If the agent may not have it, it throws or gives nothing. */
type Locate = (name: string) => string | undefined;

function dailyNote(daysAgo: number): string {
  const day = new Date();
  day.setDate(day.getDate() - daysAgo);
  const stamp = String(day.getFullYear() * 10_000 + (day.getMonth() + 1) * 100 + day.getDate());
  return `memory/${stamp.slice(0, 6)}/${stamp}.md`;
}

/** Enough of a regular file to tell whether it is over the limit, however large it is. Empty if it can't be read. */
function readStart(locate: Locate, name: string): string {
  try {
    const path = locate(name);
    if (path === undefined) return "";
    return withExact(path, constants.O_RDONLY, (file) => {
      if (!fstatSync(file).isFile()) return "";
      const start = Buffer.alloc(4 * DOCUMENT_CHARACTERS);
      return new TextDecoder().decode(start.subarray(0, readSync(file, start, 0, start.length, 0))).trim();
    });
  } catch {
    return "";
  }
}

function documentsWithin(locate: Locate, names: string[], characters: number): string[] {
  let room = characters;
  return names.flatMap((name) => {
    const text = readStart(locate, name);
    if (text === "") return [];
    const shown = text.slice(0, Math.min(room, DOCUMENT_CHARACTERS)).toWellFormed();
    room -= shown.length;
    const note = shown === "" ? "[Left out for lack of room.]" : `\n[Cut after ${shown.length} characters.]`;
    return `<file name="${name}">\n${shown}${shown.length < text.length ? note : ""}\n</file>`;
  });
}

function section(locate: Locate): string {
  const notes = Array.from({ length: DAYS_OF_NOTES }, (_, daysAgo) => dailyNote(daysAgo));
  const documents = [
    ...documentsWithin(locate, LIVING.names, LIVING.characters),
    ...documentsWithin(locate, [...PERSONAL.names, ...notes], PERSONAL.characters),
  ];
  return documents.length > 0 ? ["Your standing documents, as they are now:", ...documents].join("\n\n") : "";
}

export const workspaceSection = (confinement: Confinement, root: string): string =>
  section((name) => {
    // Most are missing, which is far quicker to learn than whether they may be read.
    const own = entryAt(join(confinement.workspace, name));
    if (!SHARED.includes(name)) return own && confinement.reach(name, "read");
    const shared = join(root, name);
    if (!own && !entryAt(shared)) return undefined;
    const path = own ? name : shared;
    const { seen, limit } = confinement.judge("read")(path);
    // `seen` has no symlink in it, so this is the root's own file and not wherever a link there leads.
    return seen === shared && limit === "outside" ? shared : confinement.reach(path, "read");
  });

/** For an agent with no confinement. A lane may work in the same folder, so a symlink still leads nowhere else. */
export const unconfinedWorkspaceSection = (workspace: string, root: string, blockPaths: string[]): string =>
  section((name) => {
    const path = realpathSync(join(workspace, name));
    const closed = isSecret(root, path) || blockPaths.some((folder) => isWithin(path, followOrKeep(folder).real));
    return isWithin(path, realpathSync(workspace)) && !closed ? path : undefined;
  });
