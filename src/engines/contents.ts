import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import { cutToFit, tooLargeFor } from "../policy/context-fit.ts";
import type { Delivery } from "../protocol/lane-methods.ts";
import { Failure, messageOf } from "../system/failure.ts";
import type { Pi } from "./pi/lane/pi.ts";

export type Content = string | (TextContent | ImageContent)[];

/** For a turn that no queue knows of. */
export const plainDelivery = (id: string, text: string): Delivery => ({
  id,
  text,
  files: [],
  mayCut: false,
  steer: false,
  fresh: false,
  giveUp: null,
});

/** Deliveries as the model gets them. Images go as images, scaled down as Pi does; other files by their paths. */
export class Contents {
  readonly #loadPi: () => Promise<Pi>;
  readonly #seenAs: (file: string) => string;
  readonly #loaded = new Map<string, Content | Failure>();

  constructor(loadPi: () => Promise<Pi>, seenAs: (file: string) => string) {
    this.#loadPi = loadPi;
    this.#seenAs = seenAs;
  }

  needsLoading({ id, files }: Delivery): boolean {
    return files.length > 0 && !this.#loaded.has(id);
  }

  async load(delivery: Delivery): Promise<void> {
    this.#loaded.set(
      delivery.id,
      await this.#withAttachments(delivery).catch((error) => new Failure(messageOf(error))),
    );
  }

  /** The content, or why the model can't have it. */
  of({ id, text, mayCut }: Delivery, contextWindow = Number.POSITIVE_INFINITY): Content | Failure {
    if (mayCut) return cutToFit(contextWindow, text);
    const problem = tooLargeFor(contextWindow, text);
    return problem ? new Failure(problem) : (this.#loaded.get(id) ?? text);
  }

  forget(id: string): void {
    this.#loaded.delete(id);
  }

  async #withAttachments({ text, files }: Delivery): Promise<Content> {
    const pi = await this.#loadPi();
    const images: ImageContent[] = [];
    const notes: string[] = [];
    for (const path of files) {
      if (!existsSync(path)) throw new Failure(`Its attachment ${basename(path)} is no longer kept. Send it again.`);
      const mimeType = await pi.detectSupportedImageMimeTypeFromFile(path);
      const image = mimeType && (await pi.resizeImage(await readFile(path), mimeType));
      if (mimeType && !image) throw new Failure(`The attached image ${basename(path)} can't be read.`);
      if (image) images.push({ type: "image", data: image.data, mimeType: image.mimeType });
      notes.push(`[Attached ${image ? "image" : "file"}: ${this.#seenAs(path)}]`);
    }
    return [{ type: "text", text: [text, notes.join("\n")].filter(Boolean).join("\n\n") }, ...images];
  }
}
