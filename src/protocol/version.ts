/** Raised when a change would make an older client or lane misread the other side. */
export const PROTOCOL_VERSION = 1;

/** The longest line that the supervisor reads. */
export const MAX_FRAME_BYTES = 8 * 1024 * 1024;
