// Turns text into the words that are indexed and searched for. No syntax of FTS5's gets through.
import { createHash } from "node:crypto";

/** Scripts that put no spaces between words, or join particles to them. */
const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => `\\p{scx=${script}}`)
  .join("");
const LETTER = "[\\p{L}\\p{N}\\p{M}]";
const PIECE = `((?:(?=${LETTER})[${UNSPACED}])+)|(\\p{Extended_Pictographic})|[\\p{L}\\p{N}](?:(?![${UNSPACED}])${LETTER})*`;
let pieces: RegExp | undefined;

const pairs = (characters: string[]): string[] => characters.slice(1).map((next, index) => characters[index] + next);

function wordsOf(text: string, split: (characters: string[]) => string[]): string[] {
  pieces ??= new RegExp(PIECE, "gu");
  const found = [...text.normalize("NFKC").toLowerCase().matchAll(pieces)].flatMap(([word, unspaced, emoji]) => {
    if (emoji) return `0emoji${emoji.codePointAt(0)}`;
    return unspaced ? split([...unspaced]) : word;
  });
  return [...new Set(found)];
}

/** One word that stands for exactly this tag. It ends in a digit, so that stemming leaves it alone. */
export const tagWord = (tag: string): string => `0tag${createHash("sha256").update(tag).digest("hex").slice(0, 16)}0`;

export const indexWords = (text: string, tags: string[]): string[] => [
  ...wordsOf([text, ...tags].join(" "), (characters) => [...characters, ...pairs(characters)]),
  ...tags.map(tagWord),
];

export const queryWords = (query: string): string[] =>
  wordsOf(query, (characters) => (characters.length === 1 ? characters : pairs(characters)));
