// A workspace's files of timed work, read by the path rules of the agent that works there.
import { constants, fstatSync, opendirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { JOBS, JOBS_FILE, jobsIn } from "../../policy/cron-jobs.ts";
import { HEARTBEAT, HEARTBEAT_FILE, heartbeatIn } from "../../policy/heartbeat.ts";
import { accessTo, refusalOf } from "../../policy/paths.ts";
import { PULSES_FOLDER, pulseIn, pulseNamed } from "../../policy/pulse.ts";
import { broken, MOST_FILE_SCHEDULES, orBroken, type Schedule } from "../../policy/schedule.ts";
import { inExactFolder, withExact } from "../../sandbox/exact.ts";
import { follow } from "../../sandbox/links.ts";
import { isConfined, RuleBook, type Site } from "../../sandbox/rules.ts";
import { Failure } from "../../system/failure.ts";

const MOST_PROMPT_KIB = 64;
const MOST_JOBS_KIB = 512;
/** Entries of `pulses/` that are looked at, whatever they are. */
const MOST_ENTRIES = 200;
const PULSES = { name: `${PULSES_FOLDER}/`, source: "pulse", file: PULSES_FOLDER } as const;

/** Changes whenever the file does. Empty if there is none. */
function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
  } catch {
    return "";
  }
}

export class Workspace {
  readonly site: Site;
  /** Kept, so that no symlink made later widens its grants. Most workspaces never need one. */
  #book: RuleBook | undefined;
  /** Each path that the latest reading looked for. */
  readonly #stamps = new Map<string, string>();

  constructor(site: Site) {
    this.site = site;
  }

  /** Since the latest reading. It opens nothing. */
  changed(): boolean {
    for (const [path, stamp] of this.#stamps) if (stampOf(path) !== stamp) return true;
    return false;
  }

  /** Reads afresh, and never throws: what can't be read becomes a schedule with a problem. */
  schedules(wanted: { heartbeatMinutes: number | undefined; jobs: boolean }): Schedule[] {
    const { heartbeatMinutes: minutes, jobs } = wanted;
    this.#stamps.clear();
    const found: Schedule[] = [];
    if (minutes && this.#has(HEARTBEAT_FILE)) {
      found.push(...orBroken(HEARTBEAT, () => [heartbeatIn(this.#text(HEARTBEAT_FILE, MOST_PROMPT_KIB), minutes)]));
    }
    if (jobs && this.#has(JOBS_FILE))
      found.push(...orBroken({ ...JOBS, unreadable: true }, () => jobsIn(this.#text(JOBS_FILE, MOST_JOBS_KIB))));
    if (this.#has(PULSES_FOLDER)) found.push(...orBroken({ ...PULSES, unreadable: true }, () => this.#pulses()));
    return found;
  }

  #pulses(): Schedule[] {
    const entries = this.#entries(PULSES_FOLDER);
    const present = entries.map(pulseNamed).filter(({ file }) => this.#has(file));
    const pulses = present
      .slice(0, MOST_FILE_SCHEDULES)
      .flatMap((pulse) => orBroken(pulse, () => [pulseIn(pulse.name, this.#text(pulse.file, MOST_PROMPT_KIB))]));
    if (present.length <= MOST_FILE_SCHEDULES && entries.length <= MOST_ENTRIES) return pulses;
    return [
      ...pulses,
      broken(PULSES, `At most ${MOST_FILE_SCHEDULES} pulses, among ${MOST_ENTRIES} entries, are read.`),
    ];
  }

  #has(name: string): boolean {
    const path = join(this.site.cwd, name);
    const stamp = stampOf(path);
    this.#stamps.set(path, stamp);
    return stamp !== "";
  }

  /** The real path, if the agent may read it. */
  #reach(name: string): string {
    const { real } = follow(join(this.site.cwd, name));
    if (!isConfined(this.site.paths)) return real;
    this.#book ??= new RuleBook(this.site, { runsOutside: [] });
    // Neighbours limit only writing.
    const verdict = accessTo(
      this.#book.rules({ folders: [], writable: [], extensions: [], keyVariables: [] }, "read"),
      real,
    );
    if (verdict.access === "none") throw new Failure(refusalOf(real, "read", verdict));
    return real;
  }

  /** Each file below is judged by itself when it is read. */
  #entries(name: string): string[] {
    const folder = inExactFolder(this.#reach(name), (pinned) => opendirSync(pinned));
    try {
      const names: string[] = [];
      for (let entry = folder.readSync(); entry && names.length <= MOST_ENTRIES; entry = folder.readSync()) {
        names.push(entry.name);
      }
      return names.sort();
    } finally {
      folder.closeSync();
    }
  }

  /** Without a BOM, and with LF for every line end. */
  #text(name: string, mostKib: number): string {
    return withExact(this.#reach(name), constants.O_RDONLY, (fd) => {
      const stats = fstatSync(fd);
      if (!stats.isFile()) throw new Failure("It is not a regular file.");
      if (stats.size > mostKib * 1024) throw new Failure(`It is larger than ${mostKib} KiB.`);
      const buffer = Buffer.alloc(stats.size);
      const bytes = buffer.subarray(0, readSync(fd, buffer));
      if (bytes.includes(0)) throw new Failure("It is not UTF-8 text. Save it as UTF-8.");
      return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
    });
  }
}
