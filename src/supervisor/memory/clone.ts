// The bare clone of the remote. It is only a cache: all that must last is in the database or at the remote.
// With no working tree, no link, filter or attribute in the repository can act on this machine.
import { rm } from "node:fs/promises";
import { Git, type GitOptions } from "./git.ts";
import { LARGEST_FILE_BYTES } from "./memory-file.ts";

const FETCHED = "refs/memory/fetched";
const OUTGOING = "refs/memory/outgoing";
/** Shorter than for a transfer, so that `memory sync` soon tells of a remote that is silent. */
const FIRST_CONTACT_MS = 20_000;

export interface RemoteHead {
  /** Unknown while the remote is empty. */
  branch?: string;
  commit?: string;
}

export interface ChangedFile {
  path: string;
  /** Nothing if there is no longer a plain file at that path. */
  blob: string | undefined;
}

export class Clone {
  readonly #git: Git;
  readonly #folder: string;

  constructor(options: GitOptions) {
    this.#git = new Git(options);
    this.#folder = options.folder;
  }

  /** The remote's default branch or, if that does not exist, the likeliest one that does. */
  async remoteHead(): Promise<RemoteHead> {
    const command = ["ls-remote", "--symref", "--", this.#git.url, "HEAD", "refs/heads/*"];
    const listing = await this.#git.text(command, "", FIRST_CONTACT_MS);
    const heads = new Map(
      [...listing.matchAll(/^(\w+)\t(refs\/heads\/.+)$/gm)].map(([, commit, ref]) => [ref, commit]),
    );
    const preferred = [/^ref: (.+)\tHEAD$/m.exec(listing)?.[1], "refs/heads/main", "refs/heads/master"];
    const branch = [...preferred, ...heads.keys()].find((ref) => heads.has(ref));
    return { branch, commit: heads.get(branch) };
  }

  /** Brings the clone up to date, making it if need be. `tip` is nothing for an empty remote. */
  async fetch({ branch }: RemoteHead): Promise<{ branch: string; tip?: string }> {
    const git = this.#git;
    const origin = await git.text(["config", "--local", "remote.origin.url"]).catch(() => undefined);
    // Only cloning tells which branch an empty remote expects.
    if (origin !== git.url || !branch) {
      await this.discard();
      await git.text([
        "clone",
        "--quiet",
        "--bare",
        "--no-local",
        "--template=",
        "--origin=origin",
        "--",
        git.url,
        this.#folder,
      ]);
    }
    if (!branch) return { branch: await git.text(["symbolic-ref", "HEAD"]) };
    await git.text(["fetch", "--quiet", "--no-tags", "--", git.url, `+${branch}:${FETCHED}`]);
    return { branch, tip: await git.text(["rev-parse", FETCHED]) };
  }

  discard(): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true });
  }

  /** Whether `commit` is `tip` or comes before it. */
  async leadsTo(commit: string | undefined, tip: string | undefined): Promise<boolean> {
    if (!commit || !tip) return false;
    if (commit === tip) return true;
    const kind = await this.#git.text(["cat-file", "--batch-check=%(objecttype)"], `${commit}\n`);
    return kind === "commit" && (await this.#git.text(["rev-list", "-1", commit, `^${tip}`])) === "";
  }

  async changes(from: string | undefined, to: string, folder: string): Promise<ChangedFile[]> {
    if (from === to) return [];
    const start = from ?? (await this.#git.text(["hash-object", "-t", "tree", "--stdin"]));
    const diff = await this.#git.text(["diff-tree", "-r", "-z", "--no-renames", start, to, "--", folder]);
    return [...diff.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]+)\0/g)].map(([, mode, blob, path = ""]) => ({
      path,
      blob: mode?.startsWith("100") ? blob : undefined,
    }));
  }

  /** The contents of these blobs, but for those that are too large. */
  async read(blobs: string[]): Promise<Map<string, Buffer>> {
    const contents = new Map<string, Buffer>();
    if (blobs.length === 0) return contents;
    const headers = await this.#git.text(["cat-file", "--batch-check"], `${blobs.join("\n")}\n`);
    const wanted = headers
      .split("\n")
      .map((header) => {
        const [blob = "", kind, size] = header.split(" ");
        if (kind !== "blob") throw new Error(`the clone has lost ${blob}`);
        return { header, blob, size: Number(size) };
      })
      .filter(({ size }) => size <= LARGEST_FILE_BYTES);
    const output = await this.#git.bytes(["cat-file", "--batch"], wanted.map(({ blob }) => `${blob}\n`).join(""));
    let offset = 0;
    for (const { header, blob, size } of wanted) {
      const start = offset + header.length + 1;
      contents.set(blob, output.subarray(start, start + size));
      offset = start + size + 1;
    }
    return contents;
  }

  /** Makes a commit that writes these files, or deletes those with no text, and leaves all others as they are. */
  async commit(parent: string | undefined, message: string, files: Map<string, string | undefined>): Promise<string> {
    const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}`;
    const script = [
      `commit ${OUTGOING}`,
      "committer orchestrator <orchestrator@localhost> now",
      data(message),
      ...(parent ? [`from ${parent}`] : []),
      ...[...files].map(([path, text]) =>
        text === undefined ? `D ${JSON.stringify(path)}` : `M 100644 inline ${JSON.stringify(path)}\n${data(text)}`,
      ),
      "done\n",
    ];
    await this.#git.text(["fast-import", "--quiet", "--force", "--done", "--date-format=now"], script.join("\n"));
    return this.#git.text(["rev-parse", OUTGOING]);
  }

  /** Rejects if the branch has moved on since the commit's parent. */
  async push(commit: string, branch: string): Promise<void> {
    await this.#git.text(["push", "--quiet", "--", this.#git.url, `${commit}:${branch}`]);
  }
}
