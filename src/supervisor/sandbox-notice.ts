import type { Environment, Worker } from "../manifest/types.ts";
import { probeSandbox } from "../sandbox/probe.ts";
import { trustedPath } from "../sandbox/programs.ts";
import { isConfined } from "../sandbox/rules.ts";

/** PATH without what these agents can write to, for the programs that the supervisor itself starts. */
export const pathBeyond = (workers: Worker[], { PATH }: Environment): string =>
  trustedPath(
    PATH,
    workers.flatMap(({ cwd, paths }) => (paths.restrictToWorkspace ? [cwd, ...paths.allowPaths] : [])),
  );

/** What to tell a person who starts these agents, if they should be sandboxed and can't be. */
export async function sandboxNotice(workers: Worker[], env: Environment): Promise<string[]> {
  if (!workers.some(({ paths }) => isConfined(paths))) return [];
  const { problem } = await probeSandbox(pathBeyond(workers, env));
  return problem ? [`There is no sandbox, so no command runs without your approval. ${problem}`] : [];
}
