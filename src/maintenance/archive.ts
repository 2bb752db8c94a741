// A backup is a gzipped tar file of paths within the state folder, the database first.
import { closeSync, createReadStream, createWriteStream, openSync, readSync } from "node:fs";
import { basename, normalize } from "node:path";
import { pipeline } from "node:stream/promises";
import { constants, createGunzip, createGzip, gunzipSync } from "node:zlib";
import { isConversationFile } from "../engines/conversation-files.ts";
import { badInput, messageOf } from "../system/failure.ts";
import { DATABASE, DATABASE_FILES } from "../system/state-files.ts";
import { fileProblem } from "../system/storage-error.ts";
import { excerpt } from "../system/text.ts";

const CHUNK_BYTES = 2 ** 20;
const TAR_MAGIC_OFFSET = 257;
/** What macOS adds to a folder that it shows or packs. */
const FINDER_FILE = /^(\._|\.DS_Store$)/;

function firstBytes(path: string): Buffer {
  const [file, bytes] = [openSync(path, "r"), Buffer.alloc(4096)];
  try {
    return bytes.subarray(0, readSync(file, bytes));
  } finally {
    closeSync(file);
  }
}

export function formatOf(path: string): "sqlite" | "gzip" | "tar" | undefined {
  const start = firstBytes(path).toString("latin1");
  if (start.startsWith("SQLite format 3\0")) return "sqlite";
  if (start.startsWith("\x1f\x8b")) return "gzip";
  return start.startsWith("ustar", TAR_MAGIC_OFFSET) ? "tar" : undefined;
}

/** Judges by its start alone. */
export function isBackup(path: string): boolean {
  try {
    const start = gunzipSync(firstBytes(path), { finishFlush: constants.Z_SYNC_FLUSH });
    return start.toString("latin1").startsWith(`${DATABASE}\0`);
  } catch {
    return false;
  }
}

/** The files must not change meanwhile. */
export async function pack(folder: string, files: string[], to: string): Promise<void> {
  const { create } = await import("tar");
  // With this cache, a second name of a file is stored as a file too.
  const linkCache = Object.assign(new Map(), { get: () => undefined });
  const tar = create({ cwd: folder, portable: true, strict: true, linkCache }, files);
  // Compressing is most of the time that a backup takes, and for which a restore keeps the fleet down.
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
  await pipeline(tar, gzip, createWriteStream(to, { mode: 0o600 }));
}

const isStateFile = (path: string): boolean => DATABASE_FILES.includes(path) || isConversationFile(path);

/**
 * Refuses a file that is damaged, or that holds anything that a backup would not. A backup may have been gunzipped, or
 * unpacked and packed again with the folder around it.
 */
export async function unpack(file: string, folder: string): Promise<void> {
  const { extract } = await import("tar");
  let stranger: string | undefined;
  let wrapper: string | undefined;
  const tar = extract({
    cwd: folder,
    sync: true,
    strict: true,
    preserveOwner: false,
    filter(given, entry) {
      if (!("type" in entry) || entry.type === "Directory") return false;
      const path = normalize(given);
      const top = isStateFile(path) ? "" : path.slice(0, path.indexOf("/") + 1);
      entry.path = path.slice(top.length);
      if (entry.type === "File" && isStateFile(entry.path)) {
        wrapper ??= top;
        if (top === wrapper) return true;
      }
      if (!FINDER_FILE.test(basename(path))) stranger ??= given;
      return false;
    },
  });
  let isWhole = false;
  tar.on("eof", () => {
    isWhole = true;
  });
  let failure: unknown;
  tar.on("error", (error) => {
    failure ??= error;
  });
  try {
    const source = createReadStream(file, { highWaterMark: CHUNK_BYTES });
    // The checksum comes after the end of the archive, so all of the stream is read.
    const feed = async (chunks: AsyncIterable<Buffer>) => {
      for await (const chunk of chunks) {
        tar.write(chunk);
        if (failure || stranger) return;
      }
      tar.end();
    };
    await (formatOf(file) === "gzip"
      ? pipeline(source, createGunzip({ chunkSize: CHUNK_BYTES }), feed)
      : pipeline(source, feed));
  } catch (error) {
    failure ??= error;
  }
  if (stranger) throw badInput(`${file} is not a backup of orchestrator's: it holds ${excerpt(stranger, 80)}.`);
  if (failure && fileProblem(failure)) throw failure;
  if (failure) throw badInput(`${file} is damaged, or is not a backup (${messageOf(failure)}).`);
  if (!isWhole) throw badInput(`${file} is damaged (its end is cut off).`);
}
