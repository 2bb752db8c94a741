// Runs git for the sync: with a deadline, with no way to ask a question, and with credentials kept out of sight.
import { unescape as percentDecoded } from "node:querystring";
import { execa } from "execa";
import type { Environment } from "../../manifest/types.ts";
import { findProgram } from "../../sandbox/programs.ts";
import { badInput, Failure } from "../../system/failure.ts";
import { excerpt } from "../../system/text.ts";

const DEADLINE_MS = 120_000;

/** These would point git at another repository, as they do inside a hook. */
const REPOSITORY_VARIABLE =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|QUARANTINE_PATH)$/;
const NEVER_ASK = { GIT_TERMINAL_PROMPT: "0", GIT_ASKPASS: "", SSH_ASKPASS_REQUIRE: "never", GCM_INTERACTIVE: "never" };
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "init.defaultBranch=main",
  "gc.autoDetach=false",
  "maintenance.autoDetach=false",
  "push.gpgSign=false",
];
const LOGIN_HELPER = `credential.helper=!f() { printf 'username=%s\\npassword=%s\\n' "$MEMORY_GIT_USER" "$MEMORY_GIT_PASSWORD"; }; f`;

export interface GitOptions {
  remote: string;
  /** Where the bare clone is, or will be. */
  folder: string;
  env: Environment;
  signal: AbortSignal;
}

const WITH_LOGIN = /^([a-z+]+:\/\/)([^/:]*)(?::([^/]*))?@([^/@]*(?:\/.*)?)$/is;
/** A token in base64 may hold a slash, and comes out of a variable unescaped. */
const WITH_SLASH_IN_PASSWORD = /^(https?:\/\/)([^/:[]*):(.*)@([^/@]*(?:\/[^@]*)?)$/is;
const PORT_OR_PASSWORD = /^https?:\/\/[^/:@[]*:\d+\/.*@/is;

/** Git would pass a URL's credentials on in argv, and keep them in the clone's config. */
function splitLogin(remote: string): { url: string; user?: string; password?: string } {
  if (PORT_OR_PASSWORD.test(remote))
    throw badInput("knowledge.remote can be read in two ways. Write / in a password as %2F, and @ in a path as %40.");
  const [, scheme, user = "", password, rest] = WITH_LOGIN.exec(remote) ?? WITH_SLASH_IN_PASSWORD.exec(remote) ?? [];
  if (!scheme) return { url: remote };
  if (!/^(http|ftp)/i.test(scheme)) return { url: `${scheme}${user}@${rest}` };
  return { url: scheme + rest, user: percentDecoded(user), password: password && percentDecoded(password) };
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, "SIGKILL");
  } catch {
    // It has just ended.
  }
}

export class Git {
  /** The remote, without credentials. It goes after `--` on a command line. */
  readonly url: string;
  readonly #options: GitOptions;
  readonly #settings: string[];
  readonly #env: Environment;
  readonly #secret: string | undefined;

  constructor(options: GitOptions) {
    const { url, user, password } = splitLogin(options.remote);
    this.url = url;
    this.#options = options;
    // A token often stands in the place of the user.
    this.#secret = password || user;
    // The empty helper turns the person's own off, which would otherwise answer first and store this password.
    const login = password ? ["credential.helper=", LOGIN_HELPER] : user ? [LOGIN_HELPER] : [];
    this.#settings = [...SETTINGS, ...login].flatMap((setting) => ["-c", setting]);
    const inherited = Object.entries(options.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
    this.#env = {
      ...Object.fromEntries(inherited),
      ...NEVER_ASK,
      MEMORY_GIT_USER: user,
      MEMORY_GIT_PASSWORD: password,
    };
  }

  /** The command's output, trimmed. Rejects with git's own words. */
  async text(args: string[], input?: string, deadlineMs?: number): Promise<string> {
    return (await this.bytes(args, input, deadlineMs)).toString().trim();
  }

  async bytes(args: string[], input = "", deadlineMs = DEADLINE_MS): Promise<Buffer> {
    const { folder, signal } = this.#options;
    signal.throwIfAborted();
    const program = findProgram("git", this.#env.PATH);
    if (!program) throw new Failure("git is not on the PATH. Install it.");
    // Detached, it has no terminal for ssh to ask on, and its helpers are in a group that can be ended with it.
    const git = execa(program, [...this.#settings, `--git-dir=${folder}`, ...args], {
      cwd: "/",
      env: this.#env,
      extendEnv: false,
      detached: true,
      input,
      encoding: "buffer",
      stripFinalNewline: false,
      reject: false,
    });
    let late = false;
    const end = () => killGroup(git.pid);
    const deadline = setTimeout(() => {
      late = true;
      end();
    }, deadlineMs);
    signal.addEventListener("abort", end);
    const { failed, stdout, stderr, exitCode, code } = await git;
    clearTimeout(deadline);
    signal.removeEventListener("abort", end);
    signal.throwIfAborted();
    if (!failed) return Buffer.from(stdout);
    const said = Buffer.from(stderr ?? []).toString() || `it ended with ${exitCode ?? code ?? "a signal"}`;
    const why = late ? `no answer in ${deadlineMs / 1000} s` : said;
    throw new Failure(`git ${args[0]}: ${excerpt(this.#secret ? why.replaceAll(this.#secret, "***") : why, 500)}`);
  }
}
