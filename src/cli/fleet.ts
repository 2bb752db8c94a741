import { LANE_MARKER } from "../protocol/address.ts";
import { Client } from "../protocol/client.ts";

/** Runs `use` with a client for the project at or above `folder`, and closes it after. */
export async function withFleet<Result>(folder: string, use: (client: Client) => Promise<Result>): Promise<Result> {
  const client = new Client(folder);
  try {
    return await use(client);
  } finally {
    client.close();
  }
}

/** This shell's environment, for lanes to take on. A lane's holds that worker's own secrets, and is kept back. */
export const sharedEnvironment = (): NodeJS.ProcessEnv | undefined =>
  process.env[LANE_MARKER] ? undefined : process.env;
