// `approve` and `deny`.
import { excerpt } from "../../system/text.ts";
import type { Run } from "../command.ts";
import { withFleet } from "../fleet.ts";
import { print, printJson } from "../output.ts";

export const decide =
  (approved: boolean): Run =>
  ({ folder, args: [id = ""], options }) =>
    withFleet(folder, async (client) => {
      const approval = await client.call("decide", { id, approved });
      if (options.json) printJson({ ...approval, approved });
      else print(`${approved ? "Approved" : "Denied"} for ${approval.worker}: ${excerpt(approval.summary, 200)}`);
      return undefined;
    });
