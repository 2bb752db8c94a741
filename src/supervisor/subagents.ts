import type { Caller } from "./api/agent.ts";
import type { Supervisor } from "./supervisor.ts";

export class Subagents {
  constructor(_supervisor: Supervisor) {}

  spawn(_caller: Caller, _task: string, _profile: string | undefined): string {
    return "";
  }
}
