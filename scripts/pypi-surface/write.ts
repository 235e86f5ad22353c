// Writes src/spec/pypi-surface.json from the SDKs that the tests install.
import { writeFileSync } from "node:fs";
import { setup } from "../../test/support/python-environments.ts";
import { measureSurface } from "./surface.ts";

await setup();
const file = new URL("../../src/spec/pypi-surface.json", import.meta.url);
writeFileSync(file, `${JSON.stringify(measureSurface(), undefined, 2)}\n`);
