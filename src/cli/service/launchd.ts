import { homedir } from "node:os";
import { join } from "node:path";
import { shellQuote } from "../../system/text.ts";
import { type Launch, MARK, type Service, serviceName } from "./service.ts";

const escaped = (text: string): string => text.replace(/[&<>\r]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const string = (text: string): string => `<string>${escaped(text)}</string>`;

// launchd can't tell one failing exit status from another, so it also retries a broken manifest, though slowly.
const agentText = (label: string, { command, env }: Launch): string => `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- ${MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key>
  <array>
    ${command.map(string).join("\n    ")}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
    ${Object.entries(env)
      .map(([name, value]) => `<key>${name}</key>${string(value)}`)
      .join("\n    ")}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>30</integer>
  <key>AbandonProcessGroup</key><true/>
</dict>
</plist>
`;

/** launchd loads whatever is in LaunchAgents at login, so writing the file is what enables it. */
export function launchdService(root: string): Service {
  const label = serviceName(root);
  const file = join(homedir(), "Library", "LaunchAgents", `${label}.plist`);
  return {
    file,
    render: (launch) => agentText(label, launch),
    enable: () => [
      `It starts at each login. To start it now, run:\n  launchctl bootstrap gui/$UID ${shellQuote(file)}`,
    ],
    disable: () => [`If it is loaded, it stays so until you log out, or run:\n  launchctl bootout gui/$UID/${label}`],
  };
}
