import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

function once({ python, args, cwd, check, reset }) {
  const [program, ...first] = python
    ? [python, beside("usage.py")]
    : [process.execPath, "--require", beside("usage.cjs")];
  const started = performance.now();
  const result = spawnSync(program, [...first, ...args], {
    cwd,
    encoding: "utf8",
    maxBuffer: Infinity,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const seconds = (performance.now() - started) / 1000;
  reset?.();
  // A run that gives up early would look fast.
  if (!(check?.(result) ?? result.status === 0)) {
    throw new Error(`${args.join(" ")} did not do its job in ${cwd} (exit ${result.status}):\n${result.stderr}`);
  }
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(result.output[3]);
  return { seconds, cpu: (userCPUTime + systemCPUTime) / 1e6, mebibytes: maxRSS / 1024 };
}

function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** The median of each command's runs. The commands take turns, so that a busy spell slows them all alike. */
export function measure(commands, runs) {
  const samples = Object.entries(commands).map(([name, command]) => ({ name, command, taken: [] }));
  for (let round = 0; round < runs; round++) {
    for (const { command, taken } of samples) if (round < (command.runs ?? runs)) taken.push(once(command));
  }
  return Object.fromEntries(
    samples.map(({ name, taken }) => {
      const [seconds, cpu, mebibytes] = ["seconds", "cpu", "mebibytes"].map((key) =>
        median(taken.map((one) => one[key])),
      );
      return [name, { seconds, cpu, mebibytes }];
    }),
  );
}
