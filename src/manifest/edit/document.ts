import { getNodeValue, type Node } from "jsonc-parser";
import { badInput } from "../../system/failure.ts";
import { Findings } from "../findings.ts";
import { parseSyntax } from "../syntax.ts";
import { appendChild, render } from "./append.ts";
import { removeChild } from "./remove.ts";
import { hasLineBreak, isComment, spanOf, splice, tokensIn } from "./tokens.ts";

/** A value's place, as the position of each entry on the way to it. Unlike keys, these can't occur twice. */
export type Address = number[];

export interface Entry {
  /** Unset in a list. */
  key: string | undefined;
  value: unknown;
}

const valueIn = (child: Node | undefined) => (child?.type === "property" ? child.children?.[1] : child);

const entriesOf = (value: object): Entry[] =>
  Object.entries(value).map(([key, item]) => ({ key: Array.isArray(value) ? undefined : key, value: item }));

/** A manifest's text under edit. It must be sound JSONC, but its settings may be wrong. */
export class Document {
  readonly #bom: string;
  #text: string;

  constructor(text: string) {
    this.#bom = text.startsWith("\ufeff") ? "\ufeff" : "";
    this.#text = text.slice(this.#bom.length);
    if (this.typeAt([]) !== "object") throw badInput("claw.jsonc:1:1: the manifest must be one object in { }");
  }

  get text(): string {
    return this.#bom + this.#text;
  }

  typeAt(address: Address): Node["type"] {
    return this.#node(address).type;
  }

  entries(address: Address): Entry[] {
    return (this.#node(address).children ?? []).map((child) => ({
      key: child.type === "property" ? child.children?.[0]?.value : undefined,
      value: getNodeValue(valueIn(child) ?? child),
    }));
  }

  append(address: Address, { key, value }: Entry): void {
    this.#text = appendChild(this.#text, this.#node(address), key, value);
  }

  remove(address: Address, index: number): void {
    this.#text = removeChild(this.#text, this.#node(address), index);
  }

  replace(address: Address, value: unknown): void {
    const node = this.#node(address);
    if (JSON.stringify(getNodeValue(node)) === JSON.stringify(value)) return;
    const span = spanOf(node);
    const comments = tokensIn(this.#text, span).filter(isComment);
    const sameType = typeof value === "object" && node.type === (Array.isArray(value) ? "array" : "object");
    if (value && sameType && (comments.length > 0 || hasLineBreak(this.#text.slice(span.start, span.end)))) {
      this.#refill(address, entriesOf(value));
    } else if (comments.length > 0) {
      throw badInput("That would lose the comments inside the present value. Remove it first, by setting it to null.");
    } else {
      this.#text = splice(this.#text, span, render(value));
    }
  }

  /** Leaves the entries that stay where they are, beside their comments. */
  #refill(address: Address, wanted: Entry[]): void {
    let kept = 0;
    for (const entry of this.entries(address)) {
      if (JSON.stringify(entry) === JSON.stringify(wanted[kept])) kept++;
      else this.remove(address, kept);
    }
    for (const entry of wanted.slice(kept)) this.append(address, entry);
  }

  #node(address: Address): Node {
    const findings = new Findings(this.#text);
    const tree = parseSyntax(this.#text, findings);
    findings.throwIfErrors();
    const node = address.reduce((parent, index) => valueIn(parent?.children?.[index]), tree);
    if (!node) throw new Error(`The manifest has no value at ${address.join(".")}.`);
    return node;
  }
}
