import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { neutralEnv } from "../rig/environment.ts";
import { temporaryPath } from "../store/folder.ts";

export const git = (folder: string, ...args: string[]): string =>
  execFileSync("git", ["-C", folder, "-c", "user.name=tester", "-c", "user.email=tester@localhost", ...args], {
    env: neutralEnv,
    encoding: "utf8",
    stdio: "pipe",
  });

/** An empty bare repository, whose default branch has neither of the usual names. */
export function bareRemote() {
  const path = temporaryPath("remote.git");
  git("/", "init", "--bare", "--initial-branch=trunk", path);
  return {
    path,
    files: () => git(path, "ls-tree", "-r", "-z", "--name-only", "HEAD").split("\0").filter(Boolean),
    read: (file: string) => git(path, "show", `HEAD:${file}`),
    hook: (name: string, script: string) =>
      writeFileSync(join(path, "hooks", name), `#!/bin/sh\n${script}\n`, { mode: 0o755 }),
    /** Commits as a person would. `null` deletes. */
    edit(files: Record<string, string | Buffer | null>) {
      const work = temporaryPath("work");
      git("/", "clone", path, work);
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(join(work, name)), { recursive: true });
        if (content === null) rmSync(join(work, name));
        else writeFileSync(join(work, name), content);
      }
      git(work, "add", ".");
      git(work, "commit", "-m", "By hand");
      git(work, "push", "origin", "HEAD");
    },
  };
}
