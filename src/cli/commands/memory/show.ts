import type { Memory } from "../../../protocol/memory-methods.ts";
import { paint, print, printPainted } from "../../output.ts";

export function printMemory(title: string, { text, tags, author, at }: Memory, note?: string): void {
  const labels = tags.map((tag) => `#${tag.replace(/\s/g, " ")}`);
  const about = [at.slice(0, 10), author, ...labels, ...(note ? [`(${note})`] : [])].join("  ");
  printPainted(`${paint(title, "bold")}  ${paint(about, "dim")}`);
  print(`  ${text.replaceAll("\n", "\n  ")}`);
}
