import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import type { Delivery } from "../../../protocol/lane-methods.ts";
import { Failure } from "../../../system/failure.ts";
import type { Pi } from "./pi.ts";

export type Content = string | (TextContent | ImageContent)[];

/** A delivery as the model gets it. Images go as images, scaled down as Pi does; other files by their paths. */
export async function contentOf(pi: Pi, { text, files }: Delivery, seenAs: (file: string) => string): Promise<Content> {
  const images: ImageContent[] = [];
  const notes: string[] = [];
  for (const path of files) {
    const mimeType = await pi.detectSupportedImageMimeTypeFromFile(path);
    const image = mimeType && (await pi.resizeImage(await readFile(path), mimeType));
    if (mimeType && !image) throw new Failure(`The attached image ${basename(path)} can't be read.`);
    if (image) images.push({ type: "image", data: image.data, mimeType: image.mimeType });
    notes.push(`[Attached ${image ? "image" : "file"}: ${seenAs(path)}]`);
  }
  return [{ type: "text", text: [text, notes.join("\n")].filter(Boolean).join("\n\n") }, ...images];
}
