// Writes docs/settings.md. Run it with a Node that strips types (22.18 or later) after changing a setting.
import { writeFileSync } from "node:fs";
import { referencePage } from "../src/manifest/reference-page.ts";

writeFileSync(new URL("../docs/settings.md", import.meta.url), referencePage());
