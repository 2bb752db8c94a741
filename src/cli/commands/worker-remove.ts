import { editManifest, removeWorker } from "../../manifest/index.ts";
import { findProjectRoot } from "../../system/project.ts";
import type { Run } from "../command.ts";
import { unknownSelectors } from "../doctor/selectors.ts";
import { print, printJson } from "../output.ts";

export const run: Run = async ({ folder, args: [id = ""], options }) => {
  await editManifest(findProjectRoot(folder), process.env, unknownSelectors, (document) => removeWorker(document, id));
  if (options.json) printJson({ id });
  else print(`Removed ${id}. Its folder, queue and conversations are kept.`);
};
