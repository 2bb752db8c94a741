// What a restricted agent may read besides its workspace: the system's programs and libraries, and toolchains on PATH.
import { readdirSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { isWithin } from "../policy/paths.ts";
import { entryAt, followOrKeep, isBent } from "./links.ts";

const PROGRAMS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store"],
  ...["/System", "/Library/Developer", "/Library/Frameworks", "/Applications/Xcode.app", "/opt/homebrew"],
];

/** Without these no program starts, no name resolves or no certificate is trusted, so blocking `/etc` spares them. */
export const ESSENTIAL_FILES = [
  ...["alternatives", "ld.so.cache", "resolv.conf", "nsswitch.conf", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf"],
  ...["ca-certificates/extracted", "pki/ca-trust/extracted", "pki/tls/certs", "crypto-policies"],
].map((name) => `/etc/${name}`);

/** The rest of `/etc` that programs need and that tells nothing private. */
const SYSTEM_SETTINGS =
  /^(hosts|localtime|timezone|os-release|services|protocols|mime\.types|gai\.conf|gitconfig|fonts|terminfo|perl|R|python[\d.]*|java.*)$/;

/** The parts of an installation beside its `bin`. Never the whole: `~/.cargo`, for one, also holds a login. */
const BESIDE_BIN =
  /^(s?bin|shims|lib|lib64|libexec|include|share|versions?|plugins|installs|pkg|conf|jmods|release|ssl|pyvenv\.cfg|go\.env|VERSION|\w+-(conda-)?linux-gnu)$/;

const CERTIFICATE_VARIABLES = [
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "REQUESTS_CA_BUNDLE",
  "GIT_SSL_CAINFO",
];

function namesIn(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

function installationOf(bin: string, home: string): string[] {
  const prefix = dirname(bin);
  // Its programs need one another, and one mount costs far less than one for each.
  if (bin.endsWith("/node_modules/.bin")) return [prefix];
  if (!/^(s?bin|shims)$/.test(basename(bin)) || isWithin(home, prefix)) return [bin];
  // Its `share` holds other programs' data, keyrings among them.
  if (prefix === join(home, ".local")) return [bin, join(prefix, "lib")];
  const names = namesIn(prefix).map(({ name }) => name);
  const parts = names.filter((name) => BESIDE_BIN.test(name) || (name === "src" && names.includes("go.env")));
  const rustup =
    names.includes("bin") && entryAt(join(bin, "rustup")) ? [process.env.RUSTUP_HOME ?? join(home, ".rustup")] : [];
  return [...parts.map((name) => join(prefix, name)), ...rustup];
}

/** `path` must hold no folder that the agent can write to. */
function toolchains(path: string, home: string, writable: string[]): string[] {
  const isSystem = (place: string) => PROGRAMS.some((folder) => isWithin(place, folder));
  const usable = (place: string) => !isSystem(place) && !isWithin(home, place);
  const bins = path.split(delimiter).flatMap((folder) => (folder ? followOrKeep(folder).real : []));
  // A link such as ~/.local/bin/tool or /usr/local/bin/node leads to an installation elsewhere.
  const linked = bins
    .filter((bin) => usable(bin) || bin === "/usr/local/bin")
    .flatMap((bin) => namesIn(bin).flatMap((entry) => (entry.isSymbolicLink() ? join(bin, entry.name) : [])))
    .filter((link) => !isBent(link, writable))
    .map((link) => followOrKeep(link).real)
    .filter((program) => usable(program) && entryAt(program)?.isFile());
  const folders = [...bins.filter(usable), ...linked.map(dirname).filter((folder) => basename(folder) === "bin")];
  const all = [...new Set([...[...new Set(folders)].flatMap((bin) => installationOf(bin, home)), ...linked])];
  return all.filter((place) => !all.some((outer) => outer !== place && isWithin(place, outer)));
}

export function systemPaths(trustedPath: string, home: string, writable: string[]): string[] {
  const { env } = process;
  const settings = namesIn("/etc").flatMap(({ name }) => (SYSTEM_SETTINGS.test(name) ? `/etc/${name}` : []));
  const certificates = CERTIFICATE_VARIABLES.flatMap((name) => (env[name]?.startsWith("/") ? env[name] : []));
  return [...PROGRAMS, ...settings, ...certificates, ...toolchains(trustedPath, home, writable)];
}
