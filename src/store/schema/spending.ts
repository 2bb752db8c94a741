/** The part of `cost` that was paid by key. Earlier rows can't tell, and count as none. */
export const KEY_COST_COLUMN = `
ALTER TABLE usage ADD COLUMN keyCost REAL NOT NULL DEFAULT 0;`;
