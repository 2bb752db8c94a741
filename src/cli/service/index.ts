import { launchdService } from "./launchd.ts";
import type { Service } from "./service.ts";
import { systemdService } from "./systemd.ts";

export const serviceFor = (root: string): Service =>
  process.platform === "darwin" ? launchdService(root) : systemdService(root);
