// The rules as a profile for macOS's sandbox-exec, in which the last rule that matches decides.
import { accessTo, type PathRules } from "../policy/paths.ts";

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-sem ipc-posix-shm system-socket file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow network* (local ip) (remote ip))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"
  "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd" "com.apple.bsd.dirhelper"))
(allow file-read* (literal "/") (subpath "/private/var/db/dyld") (subpath "/private/var/db/timezone"))`;

const DEVICES = `(allow file-read* file-write-data file-ioctl (subpath "/dev/fd")
  (literal "/dev/null" "/dev/zero" "/dev/random" "/dev/urandom" "/dev/stdout" "/dev/stderr"))`;

const quoted = (path: string): string => `"${path.replace(/["\\]/g, "\\$&")}"`;

export function seatbeltProfile(rules: PathRules): string {
  const paths = [...new Set([...rules.grants, ...rules.guards].map(({ path }) => path))];
  const lines = paths
    .toSorted((a, b) => a.length - b.length)
    .flatMap((path) => {
      const { access } = accessTo(rules, path);
      const rule = (allowed: boolean, operations: string) =>
        `(${allowed ? "allow" : "deny"} ${operations} (subpath ${quoted(path)}))`;
      return [
        rule(access !== "none", "file-read*"),
        rule(access === "write", "file-write* network-bind network-outbound"),
      ];
    });
  // Moving a folder would take what is guarded in it out from under its rule.
  const above = rules.guards.flatMap(({ path }) =>
    [...path.matchAll(/(?!^)\//g)].map(({ index }) => path.slice(0, index)),
  );
  const pins = [...new Set(above)].map((folder) => `(deny file-write-unlink (literal ${quoted(folder)}))`);
  return [BASE, ...lines, ...pins, DEVICES].join("\n");
}
