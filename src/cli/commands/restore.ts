import { basename, resolve } from "node:path";
import { listCopies, makeCopiesFolder } from "../../maintenance/copies.ts";
import { makeDraftFolder } from "../../maintenance/drafts.ts";
import type { Staged } from "../../maintenance/restore.ts";
import { runJob } from "../../maintenance/run-job.ts";
import { readAddress } from "../../protocol/address.ts";
import { makeStateFolder } from "../../supervisor/setup/place.ts";
import { badInput, Code, Failure, isFailure, messageOf } from "../../system/failure.ts";
import { makePrivateFolder } from "../../system/private-folder.ts";
import { controlFolder } from "../../system/project.ts";
import { plural } from "../../system/text.ts";
import { prepareComeback } from "../comeback.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { timestamp } from "../history.ts";
import { print, printJson, say } from "../output.ts";
import { findStateFolder } from "../state-folder.ts";
import { takeDown } from "../supervisor-process.ts";
import { canAsk, confirm } from "../terminal.ts";

/** Checks the named file or the newest automatic copy, and makes it ready in `staging`. */
async function stage(named: string | undefined, stateFolder: string, staging: string) {
  const [newest, ...older] = listCopies(stateFolder).map(({ path }) => path);
  const file = named === undefined ? newest : resolve(named);
  if (!file) throw new Failure("There is no automatic copy to restore. Name a backup: `orchestrator restore FILE`.");
  try {
    return { file, ...(await runJob("stage", file, staging)) };
  } catch (error) {
    if (!isFailure(error)) throw error;
    const others = named === undefined ? older.map((path) => `\nAn older copy: ${path}`) : [];
    throw new Failure(
      `${error.message.replace(/ Nothing was changed\.$/, "")} Nothing was changed.${others.join("")}`,
      error.code,
    );
  }
}

/** Resolves only if the user agrees. */
async function approve(root: string, staged: Staged & { file: string }, yes: boolean | undefined): Promise<void> {
  const what = staged.withConversations ? "the database and all conversations" : "the database";
  say(`This replaces ${what} with the state of ${timestamp(staged.savedAt)}, from ${staged.file}.`);
  say(`What it replaces is kept.${readAddress(root) ? " The fleet is taken down meanwhile." : ""}`);
  if (yes) return;
  if (!canAsk()) throw badInput("Nothing was restored: there is no terminal to ask on. Add --yes.");
  if (!(await confirm("Go ahead?"))) throw new Failure("Nothing was restored.");
}

export const run: Run<{ yes?: boolean; json?: boolean }> = ({ folder, args: [named], options }) =>
  withFleet(folder, async (client) => {
    const { root } = client;
    const stateFolder = await findStateFolder(root);
    makePrivateFolder(controlFolder(root));
    makeStateFolder({ root, stateFolder: basename(stateFolder) });
    const staging = makeDraftFolder(makeCopiesFolder(stateFolder));
    const staged = await stage(named, stateFolder, staging.path);
    await approve(root, staged, options.yes);
    const comeBack = await prepareComeback(client);
    await takeDown(root);
    const restored = await runJob("replaceState", root, stateFolder, staging.path, staged).catch(async (error) => {
      staging.remove();
      // If the failure came in the middle of the swap, there is no database, and no fleet starts.
      if (!readAddress(root)) await comeBack?.().catch(() => {});
      const fleet = readAddress(root) ? "up again" : "down";
      throw new Failure(`Not restored. ${messageOf(error)} The fleet is ${fleet}.`);
    });
    staging.remove();
    const failure = await comeBack?.().catch(messageOf);

    const { file, savedAt, held } = staged;
    const up = comeBack !== undefined && !failure;
    if (options.json) {
      printJson({ file, savedAt, held, ...restored, up });
    } else {
      print(
        `Restored the state of ${timestamp(savedAt)}. ${up ? "The fleet is up again." : "`orchestrator up` starts the fleet."}`,
      );
      if (held > 0) {
        print(
          `Held, as the work may have been done since: ${plural(held, "message")}. See \`orchestrator queue\`, then \`resume\` or \`cancel\`.`,
        );
      }
      if (!restored.keptSpending)
        print("The replaced database could not be read, so what was spent since its last copy is not counted.");
      if (restored.replaced) print(`What it replaced is kept in ${restored.replaced}.`);
    }
    if (failure) say(`The fleet did not start again: ${failure}`);
    return failure ? Code.failed : undefined;
  });
