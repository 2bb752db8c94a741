import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { APIAttachment } from "@discordjs/core";
import { badInput, Failure, isFailure } from "../../system/failure.ts";
import { storageProblem } from "../../system/storage-error.ts";
import { causeOf } from "../persist.ts";

const DOWNLOAD_MS = 120_000;
/** Of up to 4 bytes each, and a name may have 255. */
const NAME_CHARACTERS = 60;

interface Limits {
  maxMediaSize: number;
  /** Makes any failure a refusal. */
  lastTry: boolean;
  stop: AbortSignal;
}

/** The end is kept, for the extension. */
const fileName = ({ filename }: APIAttachment): string =>
  [...filename.replace(/[^\p{L}\p{N}._-]/gu, "_")].slice(-NAME_CHARACTERS).join("").replace(/^\.*$/, "file");

const tooLarge = (attachment: APIAttachment, most: number): Failure =>
  badInput(`${fileName(attachment)} is larger than the worker's maxMediaSize of ${most} bytes.`);

async function* bytesOf(attachment: APIAttachment, { maxMediaSize, stop }: Limits): AsyncIterable<Uint8Array> {
  const response = await fetch(attachment.url, { signal: AbortSignal.any([stop, AbortSignal.timeout(DOWNLOAD_MS)]) });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`HTTP ${response.status}`);
  }
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > maxMediaSize) throw tooLarge(attachment, maxMediaSize);
    yield chunk;
  }
}

/** Calls `use` with a temporary copy of each attachment. A `badInput` failure is final, and any other may pass. */
export async function withDownloads<Result>(
  attachments: APIAttachment[],
  limits: Limits,
  makeFolder: () => Promise<string>,
  use: (files: string[]) => Promise<Result>,
): Promise<Result> {
  if (attachments.length === 0) return use([]);
  const large = attachments.find(({ size }) => size > limits.maxMediaSize);
  if (large) throw tooLarge(large, limits.maxMediaSize);
  const folder = await makeFolder();
  try {
    const files: string[] = [];
    for (const attachment of attachments) {
      // A folder for each, since two may share a name.
      const file = join(folder, String(files.length), fileName(attachment));
      await mkdir(dirname(file));
      await writeFile(file, bytesOf(attachment, limits)).catch((error: unknown) => {
        if (isFailure(error)) throw error;
        const why =
          storageProblem(file, error) ?? `${fileName(attachment)} could not be downloaded: ${causeOf(error)}.`;
        throw limits.lastTry ? badInput(`${why} Send it again.`) : new Failure(why);
      });
      files.push(file);
    }
    return await use(files);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
