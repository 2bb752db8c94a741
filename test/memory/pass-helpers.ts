import type { Fleet, ModelRequest, Reply } from "../rig/index.ts";

export const isPass = ({ last }: ModelRequest) => last.text.startsWith("[Memory pass]");
export const isSummary = ({ tools }: ModelRequest) => tools.length === 0;

/** What the model was asked for, in order. Pi may write one summary in two requests. */
export const kinds = (fleet: Fleet) =>
  fleet.server.requests
    .map((request) => (isSummary(request) ? "summary" : isPass(request) ? "pass" : "turn"))
    .filter((kind, index, all) => kind !== "summary" || all[index - 1] !== "summary");

export const withWindow = (contextWindow: number, sections = {}, defaults = {}) => ({
  workers: ["coder"],
  modelList: [{ modelName: "sized", model: "local/m", contextWindow }],
  agents: { defaults: { model: "sized", ...defaults } },
  ...sections,
});

/** A reply after which Pi takes the context to hold so many tokens. */
export const filling = (tokens: number, reply: Exclude<Reply, string> = { text: "ok" }): Reply => ({
  ...reply,
  usage: { input: Math.round(tokens), output: 1 },
});

/** Enough for Pi to have something to summarise beyond the tokens that it keeps. */
export const bulk = (window: number) => "lorem ".repeat(Math.min(20_000, window / 4) * 0.7);
