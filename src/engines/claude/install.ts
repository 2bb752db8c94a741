// The SDK and its program are large, so they are the user's to install.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Environment } from "../../manifest/types.ts";
import { claudeLogin } from "../../sandbox/logins.ts";
import { shellQuote } from "../../system/text.ts";
import { findPackage } from "../packages.ts";

const SDK = "@anthropic-ai/claude-agent-sdk";
/** The one that the tests run. We read its transcripts, whose format is not promised. */
export const SDK_VERSION = "0.3.358";
/** Any of these may stand in for a key: a token, or a cloud with credentials of its own. */
export const OTHER_ACCESS = /^(ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;

const REMEDY = `Run: npm install -g ${SDK}@${SDK_VERSION} (without -g if orchestrator is installed in a project)`;

export const NOT_INSTALLED = `The engine claude_sdk needs the Claude Agent SDK. ${REMEDY}`;

export interface Install {
  /** The package's. */
  folder: string;
  program: string;
}

export function findInstall(): Install | undefined {
  const folder = findPackage(SDK, import.meta.dirname);
  if (!folder) return undefined;
  // npm installs the one build that fits the machine's C library.
  const [build] = ["", "-musl"].flatMap(
    (libc) => findPackage(`${SDK}-${process.platform}-${process.arch}${libc}`, folder) ?? [],
  );
  return build ? { folder, program: join(build, "claude") } : undefined;
}

/** What to import. */
export const moduleOf = ({ folder }: Install): string =>
  pathToFileURL(createRequire(`${folder}/`).resolve(`${SDK}/core`)).href;

function versionOf({ folder }: Install) {
  const { version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return { version, order: String(version).localeCompare(SDK_VERSION, "en", { numeric: true }) };
}

/** An older one would silently ignore options that confine it, such as the one that keeps `@path` from reading a file. */
export function tooOld(install: Install): string | undefined {
  const { version, order } = versionOf(install);
  return order < 0 ? `The Claude Agent SDK ${version} is too old to be confined. ${REMEDY}` : undefined;
}

export function untested(install: Install): string[] {
  const { version, order } = versionOf(install);
  return order > 0 ? [`The Claude Agent SDK ${version} is untested, and may resume a turn wrongly. ${REMEDY}`] : [];
}

/** The folders that npm made for it, its dependencies among them. */
export const codeOf = ({ folder }: Install): string => join(folder, "..", "..");

export const loginRemedy = ({ program }: Install): string =>
  `Put ANTHROPIC_API_KEY in .pi/claw.env, or run: ${shellQuote(program)} auth login`;

export const notLoggedIn = (install: Install): string =>
  `Claude has no key and is not logged in. ${loginRemedy(install)}`;

/** macOS keeps the login in its keychain, so there only Claude itself can tell, as the lane starts. */
export const mayHaveAccess = (env: Environment): boolean =>
  Object.entries(env).some(([name, value]) => value && OTHER_ACCESS.test(name)) ||
  process.platform === "darwin" ||
  existsSync(claudeLogin(env));
