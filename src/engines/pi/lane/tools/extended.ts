/** Pi's object with some members of our own. Its getters stay getters, which spreading it would not achieve. */
export const extended = <T extends object>(base: T, own: Partial<T>): T =>
  Object.create(Object.getPrototypeOf(base), {
    ...Object.getOwnPropertyDescriptors(base),
    ...Object.getOwnPropertyDescriptors(own),
  });
