export interface Check {
  /** What was looked at: `node`, `tmux`, `sandbox`, `manifest`, `cluster`, `web`, `git`, `fleet`, or `worker <id>`. */
  name: string;
  status: "ok" | "warning" | "fault";
  /** What was found and, unless all is well, how to mend it. Never a secret. */
  detail: string;
}

export type Finding = Omit<Check, "name">;

export const ok = (detail: string): Finding => ({ status: "ok", detail });
export const warning = (detail: string): Finding => ({ status: "warning", detail });
export const fault = (detail: string): Finding => ({ status: "fault", detail });
export const unconfined = (id: string, why: string): Finding => warning(`${id} is unconfined: ${why}.`);
