import type { Worker } from "../../manifest/types.ts";
import type { LaneContext } from "../engine.ts";
import { finite, type ToolboxSettings, toolboxSettings } from "../toolbox/settings.ts";

type Taken =
  | "context"
  | "enableSelfCorrection"
  | "systemPromptFile"
  | "maxTokens"
  | "maxToolIterations"
  | "maxRepeatedCalls"
  | "outageTimeout"
  | "stallTimeout";

/** What the driver and its toolbox go by. */
export interface HostedSettings extends ToolboxSettings, Pick<Worker, Taken> {}

export function hostedSettings(context: LaneContext): HostedSettings {
  const { worker } = context;
  return {
    ...toolboxSettings(context),
    context: worker.context,
    enableSelfCorrection: worker.enableSelfCorrection,
    systemPromptFile: worker.systemPromptFile,
    maxTokens: finite(worker.maxTokens),
    maxToolIterations: finite(worker.maxToolIterations),
    maxRepeatedCalls: finite(worker.maxRepeatedCalls),
    outageTimeout: finite(worker.outageTimeout),
    stallTimeout: finite(worker.stallTimeout),
  };
}

/** The notice for the tuning settings that only Pi has, if the worker sets any. */
export function piOnlyNotices(worker: Worker): string[] {
  const isSet = {
    modelFallbacks: worker.modelFallbacks.length > 0,
    imageModel: worker.imageModels.length > 0,
    modelTiers: worker.tiers,
    consolidationModel: worker.consolidationModel,
    memoryWindow: worker.context.memoryWindow,
    semanticCacheEnabled: worker.cacheTtl,
    temperature: worker.temperature !== undefined,
    extensions: worker.extensions.length > 0,
  };
  const names = Object.entries(isSet).flatMap(([name, set]) => (set ? name : []));
  return names.length > 0 ? [`${worker.id} runs on ${worker.engine}, which ignores ${names.join(", ")}.`] : [];
}
