// The files that Pi would leave in the host's temporary folder go among the lane's saved output.
import { constants, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, extname, join } from "node:path";
import type { ExtensionAPI, ExtensionFactory, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { withExact } from "../../../../sandbox/exact.ts";
import { followOrKeep } from "../../../../sandbox/links.ts";
import { makeScratch, removeScratch, withTmpdir } from "../../../../sandbox/scratch.ts";
import { messageOf } from "../../../../system/failure.ts";
import { Capture } from "../../../toolbox/capture.ts";
import type { SavedOutput } from "../../../toolbox/saved-output.ts";
import { extended } from "./extended.ts";

type Result = Awaited<ReturnType<ToolDefinition["execute"]>>;

const PASTED_IMAGE = /pi-clipboard-[\da-f-]{36}\.\w+/g;

function replaced(result: Result, from: string, to: string): Result {
  const content = result.content.map((part) =>
    part.type === "text" ? { ...part, text: part.text.replaceAll(from, () => to) } : part,
  );
  return { ...result, content };
}

/** Saves one file that Pi wrote for a result, and corrects what the result says of it. */
function adopt(result: Result, file: string, saved: SavedOutput): Result {
  const details = result.details as { fullOutputPath?: string } | undefined;
  if (details?.fullOutputPath === file) {
    const { note, file: fullOutputPath } = saved.saveText(Capture.of(readFileSync(file)));
    return { ...replaced(result, `Full output: ${file}`, note), details: { ...details, fullOutputPath } };
  }
  const claim = `saved to ${file}`;
  // Pi names no file that it failed to finish.
  if (!result.content.some((part) => part.type === "text" && part.text.includes(claim))) return result;
  try {
    return replaced(result, claim, `saved to ${saved.seenAs(saved.saveWhole(readFileSync(file), extname(file)))}`);
  } catch (error) {
    return replaced(result, claim, `not saved: ${messageOf(error)}`);
  }
}

function savingTool(tool: ToolDefinition, laneFolder: string, saved: SavedOutput): ToolDefinition {
  const execute: ToolDefinition["execute"] = async (id, args, signal, onUpdate, context) => {
    let scratch: string | undefined;
    // A tool that a script calls may be an extension's, whose files are its own affair.
    const executeTool: typeof context.executeTool = (...call) =>
      withTmpdir(undefined, () => context.executeTool(...call));
    try {
      let result = await withTmpdir(
        () => (scratch ??= makeScratch(laneFolder)),
        () => tool.execute(id, args, signal, onUpdate, extended(context, { executeTool })),
      );
      if (scratch) for (const name of readdirSync(scratch)) result = adopt(result, join(scratch, name), saved);
      return result;
    } finally {
      if (scratch) await removeScratch(scratch);
    }
  };
  return { ...tool, execute };
}

/** One of Pi's own extensions, whose tools keep long results, images and binary resources in files. */
export const savingOutput =
  (extension: ExtensionFactory, laneFolder: string, saved: SavedOutput): ExtensionFactory =>
  (api) => {
    const registerTool = (tool: ToolDefinition) => api.registerTool(savingTool(tool, laneFolder, saved));
    return extension(extended(api, { registerTool: registerTool as ExtensionAPI["registerTool"] }));
  };

/** Pi puts an image that the user pastes in a file, and its path in the prompt. */
export function savePastedImages(api: ExtensionAPI, saved: SavedOutput): void {
  api.on("input", ({ source, text, images }, { ui }) => {
    if (source !== "interactive") return undefined;
    let moved = text;
    for (const name of new Set(text.match(PASTED_IMAGE))) {
      const pasted = join(tmpdir(), name);
      if (!text.includes(pasted)) continue;
      try {
        const real = join(followOrKeep(tmpdir()).real, name);
        const image = withExact(real, constants.O_RDONLY, (fd) => readFileSync(fd));
        const path = saved.seenAs(saved.saveWhole(image, extname(name)));
        moved = moved.replaceAll(pasted, () => path);
        rmSync(pasted);
      } catch (error) {
        ui.notify(`The image ${basename(pasted)} was not saved for the lane: ${messageOf(error)}`, "warning");
      }
    }
    return moved === text ? undefined : { action: "transform", text: moved, images };
  });
}
