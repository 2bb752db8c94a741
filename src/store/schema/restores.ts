/** Marks a message that `restore` has held. */
export const RESTORED_COLUMN = `
ALTER TABLE messages ADD COLUMN restored INTEGER NOT NULL DEFAULT 0;`;
