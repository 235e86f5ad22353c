import fc from "fast-check";
import { expect, test } from "vitest";
import { ERAS, migrate } from "../support/index.ts";
import { answersTo, forcesWayIn, serveTogether } from "../support/many-servers.ts";
import { FORMS, guardedServer, HOSTS, MUST_MIGRATE, PLACES } from "./guard-grid.ts";
import { MANIFEST } from "./project.ts";

const seed = Number(process.env.GUARD_SEED ?? 2026);
const ROUNDS = Number(process.env.GUARD_ROUNDS ?? 4);

/** Each place is drawn equally often, with any form, host and `--legacy`. */
const draws = Object.keys(PLACES).flatMap((place, index) => {
  const draw = fc.record({
    form: fc.constantFrom(...Object.keys(FORMS)),
    host: fc.constantFrom(...(Object.keys(HOSTS) as (keyof typeof HOSTS)[])),
    legacy: fc.constantFrom("auto" as const, "keep" as const),
  });
  return fc.sample(fc.noBias(draw), { seed: seed + index, numRuns: ROUNDS }).map((drawn) => ({ place, ...drawn }));
});

test(`a caller who was turned away still is, and the others are served (seed ${seed})`, { timeout: 0 }, async () => {
  const before = draws.map(({ form, place, host }) => ({
    "package.json": JSON.stringify(MANIFEST),
    "index.js": guardedServer(form, place, host),
  }));
  const after = [];
  for (const [index, files] of before.entries()) after.push(await migrate(files, { legacy: draws[index]!.legacy }));
  const [oldUrls, newUrls] = await Promise.all([serveTogether(before), serveTogether(after.map(({ files }) => files))]);

  const faults: string[] = [];
  let judged = 0;
  for (const [index, { form, place, host, legacy }] of draws.entries()) {
    const [oldUrl, url] = [oldUrls[index]!, newUrls[index]!];
    // Some forms guard nothing in some places.
    if (await forcesWayIn(oldUrl, "legacy", { "x-key": "red" }, "open", "opened")) continue;
    judged += 1;
    const isRefused = after[index]!.apply.findings.some(({ severity }) => severity === "error");
    const fault = (text: string) => faults.push(`${form}, in ${place}, on ${host}, --legacy ${legacy}: ${text}`);
    if (isRefused && MUST_MIGRATE.test(place)) fault("refused");
    for (const era of ERAS) {
      if (await forcesWayIn(url, era, { "x-key": "red" }, "open", "opened")) fault(`a ${era} stranger gets in`);
      const [answer] = await answersTo(url, era, { "x-key": "blue" }, "open");
      if ((answer === "opened") !== (era === "legacy" || !isRefused)) fault(`a ${era} friend gets ${answer}`);
    }
  }
  expect(faults).toEqual([]);
  expect(judged).toBeGreaterThan(draws.length * 0.8);
});
