// Loaded with --require before the supervisor and each lane, so that Node also keeps the code of their own bundles.
import { enableCompileCache } from "node:module";

enableCompileCache();
