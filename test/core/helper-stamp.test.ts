import { expect, test } from "vitest";
import { HELPER_EDITION, stamped, stampOf } from "../../src/core/helper-stamp.ts";

const CODE = `export const greet = (name) => say("hello", name);\n`;

test.each([
  ["as it was written", (text) => text],
  ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["below a licence", (text) => `// Copyright\n${text}`],
  ["after a formatter", (text) => text.replace(CODE, "export const greet = name =>\n\tsay('hello', name,)\n")],
])("a helper is unedited %s", (_, saved) => {
  expect(stampOf(saved(stamped(CODE, "//")))).toEqual({ edition: HELPER_EDITION, isEdited: false });
});

test("a change of its code is an edit", () => {
  expect(stampOf(stamped(CODE, "#").replace("hello", "bye"))?.isEdited).toBe(true);
});

test("a file has one stamp, or none", () => {
  expect(stamped(stamped(CODE, "//"), "//")).toBe(stamped(CODE, "//"));
  expect(stampOf(CODE)).toBeUndefined();
});
