import type { Selector } from "../../manifest/index.ts";
import { nearNames } from "../../system/near-names.ts";
import { findNode } from "../../system/node.ts";
import { excerpt } from "../../system/text.ts";
import { PiProbe } from "./pi.ts";

/** An error line for each name that is neither an alias nor a model of Pi's. With no names, Pi is not started. */
export async function unknownSelectors(selectors: Selector[]): Promise<string[]> {
  if (selectors.length === 0) return [];
  const unknown = await new PiProbe(findNode()).unknownAmong(selectors.map(({ selector }) => selector));
  return selectors
    .filter(({ selector }) => unknown.includes(selector))
    .map(({ selector, origin, aliases }) => {
      const near = nearNames(selector, aliases);
      const hint = near.length > 0 ? `did you mean ${near.join(" or ")}?` : "add it there, or write provider/model";
      return `${origin}: "${excerpt(selector, 70)}" is not a model that Pi knows, nor an alias in modelList; ${hint}`;
    });
}
