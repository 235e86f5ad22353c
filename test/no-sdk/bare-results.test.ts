import { expect, test } from "vitest";
import { completeResult } from "../../transforms/typescript/helpers/hand-written.ts";

const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28" };

test("a tool's result with no content gets an empty one, since modern clients would reject it", () => {
  const call = { method: "tools/call", params: { _meta } };
  expect(completeResult(call, { ok: true })).toMatchObject({ ok: true, content: [] });
  expect(completeResult(call, { content: ["kept"] }).content).toEqual(["kept"]);
  expect(completeResult({ method: "tools/call" }, { ok: true })).toEqual({ ok: true });
});
