// The maintenance program: maintenance.cjs <job> <arguments as JSON>. It writes one answer to stdout.
import { DamagedDatabase } from "../store/database.ts";
import { Code, isFailure } from "../system/failure.ts";
import { explainError } from "../system/storage-error.ts";
import { type Answer, type Jobs, jobs } from "./jobs.ts";

async function carryOut(name: keyof Jobs, args: never[]): Promise<Answer> {
  try {
    return { result: await (jobs[name] as (...args: never[]) => unknown)(...args) };
  } catch (error) {
    const code = isFailure(error) ? error.code : Code.failed;
    return { error: explainError(error), code, damaged: error instanceof DamagedDatabase };
  }
}

process.umask(0o077);
// A handler runs between steps, so no swap of files is cut short, and exiting removes the drafts.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(Code.failed));
// Whoever asked may have left.
process.stdout.on("error", () => {});
const [, , name, args = "[]"] = process.argv;
void carryOut(name as keyof Jobs, JSON.parse(args)).then((answer) => process.stdout.write(JSON.stringify(answer)));
