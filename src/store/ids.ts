import { randomBytes } from "node:crypto";

/** Short enough to type. 64 bits make a clash unlikely even among hundreds of millions. */
export const newId = (): string => randomBytes(8).readBigUInt64BE().toString(36).padStart(13, "0");
