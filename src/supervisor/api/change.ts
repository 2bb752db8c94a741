import { Code, Failure } from "../../system/failure.ts";
import type { Fleet } from "../fleet.ts";

export const goingDown = (): Failure =>
  new Failure("The fleet is going down. Run `orchestrator up` when it has.", Code.notUp);

/** Makes a change for the person, whole or not at all, and resolves once it is on disk. */
export async function change<Result>(fleet: Fleet, make: () => Result): Promise<Result> {
  if (fleet.closing) throw goingDown();
  return fleet.store.db.commit(make);
}
