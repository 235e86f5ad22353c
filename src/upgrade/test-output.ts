export interface TestCounts {
  readonly passed: number;
  readonly failed: number;
}

/** The lines that name a failed test. */
const FAILED_TEST = [
  /^ ?FAIL +(\S.* > .*|\S+ \[ .*)$/gm, // vitest
  /^ +● (?!Console$|Test suite failed)(.+)$/gm, // jest
  /^ ?FAIL +(\S+).*\n +● Test suite failed to run/gm,
  /^(?:FAILED|ERROR) (\S+\.py(?:::\S.*?)?)(?: - .*)?$/gm, // pytest
  /^(?:FAIL|ERROR): (\w+ \(.*\))/gm, // unittest
  /^ *not ok \d+ - (.+?)(?: #.*)?$/gm, // TAP
  /^ *(?:✖|\(fail\)) (.+?) [([][\d.]+ms[)\]]$/gm, // node:test and bun
  /^ {4,}\d+\) (.+)$/gm, // mocha
  /^ *--- FAIL: (\S+)/gm, // go
  // A Go package that does not build, or that ends before its tests do.
  /(?<!^FAIL\n)^FAIL\t(\S+(?: \[.*\])?)/gm,
];

export function failedTests(output: string): string[] {
  return [...new Set(FAILED_TEST.flatMap((line) => [...output.matchAll(line)].flatMap(([, name]) => name ?? [])))];
}

const SUMMARY =
  /^(?: *Tests:? +\d.*|=* ?\d+ \w+.* in [\d.]+s.*| *\d+ (?:passing|failing|pass|fail)\b.*|[#ℹ] (?:pass|fail) \d+)$/gm;

/** Undefined if no runner's summary is in the output. */
export function testCounts(output: string): TestCounts | undefined {
  const sum = (text: string, pattern: RegExp): number =>
    (text.match(pattern) ?? []).reduce((total, count) => total + Number(count), 0);
  const ran = sum(output, /(?<=^Ran )\d+(?= tests? in )/gm);
  if (ran > 0) {
    const failed = sum(output, /(?<=^FAILED \(.*(?:failures|errors)=)\d+/gm);
    return { passed: ran - failed - sum(output, /(?<=^(?:OK|FAILED) \(.*skipped=)\d+/gm), failed };
  }
  const summary = output.match(SUMMARY)?.join("\n");
  if (!summary) return undefined;
  return {
    passed: sum(summary, /\d+(?= pass)|(?<=[#ℹ] pass )\d+/g),
    failed: sum(summary, /\d+(?= (?:fail|error))|(?<=[#ℹ] fail )\d+/g),
  };
}

/** How many errors a compiler or a linter reports. Undefined if its output does not say. */
export function errorCount(output: string): number | undefined {
  const total = /^Found (\d+) errors?\b|\((\d+) errors?, \d+ warnings?\)|^(\d+) errors?, \d+ warnings?/m.exec(output);
  return total
    ? Number(total[1] ?? total[2] ?? total[3])
    : output.match(/\berror TS\d+:|^\S+:\d+:\d+: [A-Z]\d+ |^(?:vet: )?\S+\.go:\d+:\d+: /gm)?.length;
}
