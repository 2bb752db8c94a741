import { badInput } from "../system/failure.ts";
import { nearNames } from "../system/near-names.ts";
import { excerpt } from "../system/text.ts";
import type { Scalar } from "./shapes.ts";

/** Where something stands in the manifest: its offset in the text, and its key, such as `clawas.workers[0].id`. */
export interface Place {
  offset: number;
  key: string;
}

type Finding = Place & { text: string };

/** Collects what is wrong or worth saying, so that the user sees all of it at once. */
export class Findings {
  readonly #manifest: string;
  readonly #fileName: string;
  readonly #errors: Finding[] = [];
  readonly #notices: Finding[] = [];
  readonly #otherErrors: string[] = [];
  readonly #otherNotices = new Set<string>();

  constructor(manifest: string, fileName = "claw.jsonc") {
    this.#fileName = fileName;
    this.#manifest = manifest;
  }

  error(place: Place, text: string): void {
    this.#errors.push({ ...place, text });
  }

  notice(place: Place, text: string): void {
    this.#notices.push({ ...place, text });
  }

  /** Adds advice to the errors of the keys named, where it needed more of the manifest than had been read. */
  advise(adviceByKey: Map<string, string>): void {
    for (const error of this.#errors) {
      const advice = adviceByKey.get(error.key);
      if (advice) error.text += `; ${advice}`;
    }
  }

  /** For claw.env and the environment. The line says where. */
  errorElsewhere(line: string): void {
    this.#otherErrors.push(line);
  }

  /** Said once, however many workers it concerns. */
  generalNotice(line: string): void {
    this.#otherNotices.add(line);
  }

  errors(): string[] {
    return [...this.#inFileOrder(this.#errors), ...this.#otherErrors];
  }

  throwIfErrors(): void {
    const lines = this.errors();
    if (lines.length > 0) throw badInput(lines.join("\n"));
  }

  notices(): string[] {
    return [...this.#inFileOrder(this.#notices), ...this.#otherNotices];
  }

  #inFileOrder(findings: Finding[]): string[] {
    const breaks = [...this.#manifest.matchAll(/\r\n?|\n/g)];
    const lineStarts = [0, ...breaks.map((found) => found.index + found[0].length)];
    let line = 1;
    return findings
      .toSorted((a, b) => a.offset - b.offset)
      .map(({ offset, key, text }) => {
        while ((lineStarts[line] ?? Infinity) <= offset) line++;
        const column = offset - (lineStarts[line - 1] ?? 0) + 1;
        return `${this.#fileName}:${line}:${column}: ${key && `${key}: `}${text}`;
      });
  }
}

/** A user's text, short and on one line. */
export const quoted = (text: string): string => JSON.stringify(text.length > 70 ? excerpt(text, 70) : text);

export function wrongValue({ allowed, secret }: Scalar, found: unknown): string {
  if (secret) return `must be ${allowed}`;
  return `is ${typeof found === "string" ? quoted(found) : found}, but must be ${allowed}`;
}

/** `names` has the main name for each spelling that is allowed. */
export function unknownKey(typed: string, names: Map<string, string>): string {
  const [nearest] = nearNames(typed, [...names.keys()]);
  if (nearest) return `unknown key; did you mean ${nearest}?`;
  return `unknown key; the keys here are ${[...new Set(names.values())].join(", ")}`;
}

/** For a name that the user chose elsewhere in the manifest, such as a profile's. */
export function unknownName(kind: string, typed: string, names: string[]): string {
  const near = nearNames(typed, names);
  const known = names.length > 0 ? `the ${kind}s are ${excerpt(names.join(", "), 300)}` : "the manifest has none";
  return `there is no ${kind} ${quoted(typed)}; ${near.length > 0 ? `did you mean ${near.join(" or ")}?` : known}`;
}
