// The kinds of single value that settings take.
import * as z from "zod";
import { piProviderName } from "./providers.ts";
import { hasReference, isWellFormedTemplate, VARIABLE_NAME } from "./references.ts";
import type { Scalar } from "./shapes.ts";

const scalar = <T>(schema: z.ZodType<T>, allowed: string): Scalar<T> => ({ form: "scalar", schema, allowed });

/** No process can be given a NUL, in an argument, a path or its environment. */
const withoutNul = z.string().refine((value) => !value.includes("\0"));
const oneLine = z.string().refine((value) => !/\p{Cc}/u.test(value) && value.trim() !== "");

export const text = scalar(withoutNul, "text without NUL");
export const prompt = scalar(
  withoutNul.refine((value) => value.trim() !== ""),
  "text that is not blank, without NUL",
);
export const line = scalar(oneLine, "one line of text");
export const flag = scalar(z.boolean(), "true or false");
export const dollars = scalar(z.number().min(0), "a number from 0");

export const temperature = scalar(z.number().min(0).max(2), "a number from 0 to 2");

export const pathFrom = (start: string) =>
  scalar(
    oneLine.refine((value) => !/^~[^/]/.test(value)),
    `a path: absolute, under ~/ or relative to ${start}`,
  );

export const path = pathFrom("the project root");

export const oneOf = <const Word extends string>(words: readonly Word[]) =>
  scalar(z.enum(words), `one of ${words.join(", ")}`);

export const wholeNumber = (least: number, most?: number) =>
  most === undefined
    ? scalar(z.int().min(least), `a whole number from ${least}`)
    : scalar(z.int().min(least).max(most), `a whole number from ${least} to ${most}`);

export const LEAST_HEARTBEAT_MINUTES = 5;

/** PicoClaw takes 0 for its default. */
export const heartbeatMinutes: Scalar<number> = { ...wholeNumber(1, 525_600), inherit: 0 };

/** Node fires a timer of more than about 24 days at once. */
const MOST_SECONDS = 2_000_000;

export const seconds = (least: number, most = MOST_SECONDS) =>
  scalar(z.number().min(least).max(most), `seconds from ${least} to ${most}`);

export const limit = ({ schema, allowed }: Scalar<number>) =>
  scalar(z.union([schema, z.literal("unlimited").transform(() => Infinity)]), `${allowed}, or "unlimited"`);

/** Compares without case, as ids are matched and as some file systems do. */
const nameExcept = (pattern: RegExp, taken: string[]) =>
  z
    .string()
    .regex(pattern)
    .refine((name) => !taken.some((other) => other.toLowerCase() === name.toLowerCase()));

const RESERVED_IDS = ["main", "human", "all"];

export const workerId = scalar(
  nameExcept(/^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/, RESERVED_IDS),
  `up to 64 letters, digits, ".", "_" or "-", starting with a letter or digit; ${RESERVED_IDS.join(", ")} are reserved`,
);

export const sessionName = scalar(z.string().regex(/^[A-Za-z0-9_-]+$/), 'letters, digits, "_" or "-"');

export const folderName = (taken: string[] = []) =>
  scalar(
    nameExcept(/^[A-Za-z0-9_-][A-Za-z0-9._-]{0,39}$/, taken),
    `one folder name of up to 40 letters, digits, ".", "_" or "-", not starting with a dot${
      taken.length > 0 ? `; ${taken.join(", ")} are taken` : ""
    }`,
  );

export const modelName = scalar(
  oneLine.trim().refine((name) => !name.startsWith("/") && !name.endsWith("/")),
  "a model's name, such as provider/model",
);

export const providerName = scalar(oneLine.regex(/^[^/\s]+$/), "a name without slashes or spaces");

/** Two names for one provider are one key. */
export const providerKey = scalar(providerName.schema.transform(piProviderName), providerName.allowed);

export const variableName = scalar(
  z.string().regex(new RegExp(`^${VARIABLE_NAME}$`)),
  'letters, digits or "_", not starting with a digit',
);

export const isHttpUrl = (value: string): boolean => /^https?:\/\/\S+$/i.test(value) && URL.canParse(value);

const REFERENCES = "${NAME} is a variable, $${ a literal ${";

export const apiKey: Scalar<string> = {
  ...scalar(oneLine.trim().refine(isWellFormedTemplate), `one line of text; ${REFERENCES}`),
  secret: true,
};

/** It counts as a secret, since a URL may carry a password or a key. */
export const apiBase: Scalar<string> = {
  ...scalar(
    oneLine.trim().refine((value) => isWellFormedTemplate(value) && (hasReference(value) || isHttpUrl(value))),
    `an http:// or https:// URL; ${REFERENCES}`,
  ),
  secret: true,
};

export const variableValue: Scalar<string> = {
  ...scalar(withoutNul.refine(isWellFormedTemplate), `text without NUL, a number or a boolean; ${REFERENCES}`),
  secret: true,
  verbatim: true,
};

/** A pattern that was taken for a name would guard nothing, without a word. */
export const literalPath = scalar(
  path.schema.refine((value) => !/[*?]|\$\{|^\$/.test(value)),
  `${path.allowed}, with no wildcard or variable`,
);
