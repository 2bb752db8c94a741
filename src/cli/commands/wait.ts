import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { awaitReplies, type WaitOptions } from "../replies.ts";

export const run: Run<WaitOptions> = ({ folder, args: ids, options }) =>
  withFleet(folder, (client) => awaitReplies(client, ids, options, ids.length > 1));
