import { probeSandbox } from "../../sandbox/probe.ts";
import { findProgram } from "../../sandbox/programs.ts";
import { type Finding, ok, warning } from "./check.ts";

/** Neither is a fault: the fleet runs without them, with more questions or fewer tools. */
export async function checkSandbox(): Promise<Finding[]> {
  const { program, problem } = await probeSandbox(process.env.PATH);
  const sandbox = program
    ? ok(`${program} works, and confines the commands of restricted lanes`)
    : warning(`Each command will wait for approval. ${problem}`);
  if (findProgram("rg", process.env.PATH)) return [sandbox];
  return [sandbox, warning("Agents have no grep and find tools. Install ripgrep, as with `sudo apt install ripgrep`.")];
}
