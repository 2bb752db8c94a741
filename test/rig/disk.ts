import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";

import type { Command } from "./command.ts";
import type { Fleet } from "./fleet.ts";
import { builtCli, userNode } from "./paths.ts";

const MEGABYTES = 64;

const stateFolderOf = ({ root }: Fleet) => join(root, ".pi", "clawas");

/**
 * A small disk of its own under a fleet's state folder, which can really be filled. It is mounted in a private
 * namespace, so it needs Linux and no privileges, and only what `spawn` starts can see it.
 */
export class Disk {
  readonly #fleet: Fleet;
  readonly #holder: ChildProcess;
  /** The state folder, as this process reaches it. */
  readonly folder: string;

  static async mount(fleet: Fleet): Promise<Disk> {
    const folder = stateFolderOf(fleet);
    mkdirSync(folder, { recursive: true });
    // The namespace lasts until the end of this input, which comes with the end of the test's process too.
    const script = `mount -t tmpfs -o size=${MEGABYTES}m disk "$0" && echo mounted && read -r _`;
    const holder = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", script, folder], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const [said] = await Promise.race([once(holder.stdout, "data"), once(holder, "exit")]);
    if (!String(said).includes("mounted")) throw new Error("No disk could be mounted in a user namespace.");
    return new Disk(fleet, holder, `/proc/${holder.pid}/root${folder}`);
  }

  private constructor(fleet: Fleet, holder: ChildProcess, folder: string) {
    this.#fleet = fleet;
    this.#holder = holder;
    this.folder = folder;
  }

  /** Starts `orchestrator` where it sees the disk, as will the supervisor and the lanes that it starts. */
  spawn(...args: string[]): Command {
    const namespace = [`--target=${this.#holder.pid}`, "--user", "--mount", "--preserve-credentials"];
    return this.#fleet.exec("nsenter", [...namespace, userNode, builtCli, "-C", this.#fleet.root, ...args]);
  }

  fill(): void {
    try {
      appendFileSync(join(this.folder, "filler"), Buffer.alloc((MEGABYTES + 1) * 2 ** 20));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOSPC") return;
      throw error;
    }
    throw new Error(`${this.folder} is not on the small disk.`);
  }

  free(): void {
    rmSync(join(this.folder, "filler"), { force: true });
  }

  /** Puts what is on it where every process finds the state folder. */
  copyOut(): void {
    execFileSync("cp", ["-a", `${this.folder}/.`, stateFolderOf(this.#fleet)]);
  }

  close(): void {
    this.#holder.kill();
  }
}
