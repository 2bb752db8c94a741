/** Pi's object with some members of our own. A copy would freeze its getters. */
export const extended = <T extends object>(base: T, own: Partial<T>): T =>
  new Proxy(base, { get: (_, key) => Reflect.get(key in own ? own : base, key) });
