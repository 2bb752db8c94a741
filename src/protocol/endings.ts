/** The error of a turn that a lane finds unfinished as it starts, and whose message is not in its assignment. */
export const NO_LONGER_ASSIGNED = "It was cancelled.";
