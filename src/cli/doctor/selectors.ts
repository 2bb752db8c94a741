import type { Selector } from "../../manifest/index.ts";
import { nearAliasError } from "../../manifest/near-aliases.ts";
import { nearNames } from "../../system/near-names.ts";
import { findNode } from "../../system/node.ts";
import { excerpt } from "../../system/text.ts";
import { PiProbe } from "./pi.ts";

/**
 * An error line for each name that is neither an alias nor a model of Pi's, or that is a slip for an alias. With no
 * names, Pi is not started.
 */
export async function unknownSelectors(selectors: Selector[]): Promise<string[]> {
  if (selectors.length === 0) return [];
  const { unknown, ids } = await new PiProbe(findNode()).lookUp(selectors.map(({ selector }) => selector));
  return selectors.flatMap((one) => {
    const error = nearAliasError(one, ids) ?? (unknown.includes(one.selector) ? unknownError(one) : undefined);
    return error ? `${one.origin}: ${error}` : [];
  });
}

function unknownError({ selector, aliases }: Selector): string {
  const near = nearNames(selector, aliases);
  const hint = near.length > 0 ? `did you mean ${near.join(" or ")}?` : "add it there, or write provider/model";
  return `"${excerpt(selector, 70)}" is not a model that Pi knows, nor an alias in modelList; ${hint}`;
}
