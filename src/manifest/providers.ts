export const piProviderName = (name: string): string => (name === "gemini" ? "google" : name);

/** The variable that holds the key of a provider, given by Pi's name for it. */
export const keyVariable = (provider: string): string =>
  provider === "google" ? "GEMINI_API_KEY" : `${provider.toUpperCase().replace(/[^A-Z0-9]/g, "_")}_API_KEY`;
