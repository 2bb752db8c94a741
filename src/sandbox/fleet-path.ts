import type { Environment, Worker } from "../manifest/types.ts";
import { trustedPath } from "./programs.ts";

/** PATH without what these agents can write to, for the programs that we start outside any sandbox. */
export const pathBeyond = (workers: Worker[], { PATH }: Environment): string =>
  trustedPath(
    PATH,
    workers.flatMap(({ cwd, paths }) => (paths.restrictToWorkspace ? [cwd, ...paths.allowPaths] : [])),
  );
