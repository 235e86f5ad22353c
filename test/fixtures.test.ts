import { join } from "node:path";
import { test } from "vitest";
import { fixtureNames, FIXTURES, runFixture } from "./support/fixture.ts";

for (const name of fixtureNames()) test(name, () => runFixture(join(FIXTURES, name)));
