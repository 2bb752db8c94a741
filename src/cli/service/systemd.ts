import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { Code } from "../../system/failure.ts";
import { type Launch, MARK, type Service, serviceName } from "./service.ts";

/** One word of a unit file, where `%` starts a specifier and quotes take C's escapes. */
function quote(text: string): string {
  const escaped = text
    .replace(/["\\]/g, "\\$&")
    .replace(/\p{Cc}/gu, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .replaceAll("%", "%%");
  return `"${escaped}"`;
}

/** In a command line, and only there, `$` starts a variable. */
function commandLine(command: string[]): string {
  // systemd refuses quotes and backslashes in the program's own path, and does not read `$$` there.
  const words = /["'\\$\p{Cc}]/u.test(command[0] ?? "") ? ["/usr/bin/env", ...command] : command;
  return words.map((word) => quote(word.replaceAll("$", () => "$$"))).join(" ");
}

const unitText = (root: string, { command, env }: Launch): string => `# ${MARK}
[Unit]
Description=The orchestrator fleet in ${quote(root)}

[Service]
ExecStart=${commandLine(command)}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`)
  .join("\n")}
SyslogIdentifier=orchestrator
# Stopping the unit ends only the supervisor. The lanes carry on until \`orchestrator down\`.
KillMode=process
Restart=on-failure
RestartSec=2
# A broken manifest is not mended by trying again.
RestartPreventExitStatus=${Code.badInput}

[Install]
WantedBy=default.target
`;

/** Returns why it failed, if it did. */
function systemctl(...args: string[]): string | undefined {
  const { status, stderr, error } = spawnSync("systemctl", ["--user", ...args], { encoding: "utf8", timeout: 30_000 });
  if (status === 0) return undefined;
  return error?.message ?? (stderr.trim().split("\n")[0] || `exit status ${status}`);
}

export function systemdService(root: string): Service {
  const unit = `${serviceName(root)}.service`;
  const config = process.env.XDG_CONFIG_HOME;
  return {
    file: join(config && isAbsolute(config) ? config : join(homedir(), ".config"), "systemd", "user", unit),
    render: (launch) => unitText(root, launch),
    enable() {
      const problem = systemctl("daemon-reload") ?? systemctl("enable", unit);
      return [
        problem
          ? `It is not enabled yet, as systemctl failed (${problem}). In a login session, run:\n` +
            `  systemctl --user daemon-reload && systemctl --user enable ${unit}`
          : `It is enabled. To start it now, run:\n  systemctl --user start ${unit}`,
        "A user's units start at login. To start them at boot and keep them after logout, run:\n  loginctl enable-linger",
      ];
    },
    disable() {
      const problem = systemctl("disable", unit);
      return problem
        ? [`systemctl failed (${problem}). If it was enabled, run:\n  systemctl --user disable ${unit}`]
        : [];
    },
  };
}
