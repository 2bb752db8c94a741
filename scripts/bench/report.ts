import { execFileSync } from "node:child_process";
import { availableParallelism, cpus, loadavg, machine, release, totalmem, type } from "node:os";
import { builtCli, userNode } from "../../test/rig/paths.ts";
import { piVersion } from "./plain-pi.ts";
import { PM2_VERSION } from "./pm2.ts";
import type { Figure, Target } from "./row.ts";

const outputOf = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: "utf8" }).trim();

export const describeMachine = (): string =>
  [
    `${cpus()[0]?.model}, ${availableParallelism()} cores, ${Math.round(totalmem() / 2 ** 30)} GB, ` +
      `${type()} ${release()} ${machine()}, load ${loadavg()[0].toFixed(2)}`,
    `orchestrator ${outputOf(userNode, builtCli, "--version")}, Pi ${piVersion}, ${outputOf("tmux", "-V")}, pm2 ${PM2_VERSION}`,
    `Node ${outputOf(userNode, "--version")} for commands, ${process.version} for the supervisor and Pi`,
  ].join("\n");

function quantile(samples: number[], fraction: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * fraction;
  return (sorted[Math.floor(position)] + sorted[Math.ceil(position)]) / 2;
}

const median = (samples: number[] = []): number => quantile(samples, 0.5);
const rounded = (value: number): string => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });

function verdict({ samples, unit }: Figure, target: Target): string {
  const value = median(samples.ours) / (target.of ? median(samples[target.of]) : 1);
  const [sign, bound, met] =
    "atMost" in target ? ["≤", target.atMost, value <= target.atMost] : ["≥", target.atLeast, value >= target.atLeast];
  const scale = target.of ? `× ${target.of}` : unit;
  return `  ${rounded(value)} ${scale}, target ${sign} ${bound}: ${met ? "met" : "MISSED"}`;
}

export function describeFigure(figure: Figure): string {
  const { floor, peer, ours } = figure.samples;
  const side = (name: string, samples: number[]) => {
    const quartiles = `${rounded(quantile(samples, 0.25))}–${rounded(quantile(samples, 0.75))}`;
    const spread = samples.length > 1 ? ` (median of ${samples.length}, middle half ${quartiles})` : "";
    return `  ${name.padEnd(34)}${rounded(median(samples)).padStart(8)} ${figure.unit}${spread}`;
  };
  return [
    figure.title,
    side(`floor: ${figure.floor}`, floor),
    ...(peer ? [side("peer:  pm2", peer)] : []),
    side("ours", ours),
    ...figure.targets.map((target) => verdict(figure, target)),
  ].join("\n");
}
