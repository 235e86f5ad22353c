import { Parser } from "web-tree-sitter";

/** What Emscripten adds to the options that it is started with. */
interface Memory {
  readonly HEAP_DATA_VIEW: DataView;
  getValue: (address: number, type: string) => number;
  setValue: (address: number, value: number, type: string) => void;
}

/**
 * Starts tree-sitter. Each question to a cursor moves up to eight integers through functions that first parse the name
 * of their type, which is a quarter of a parse. So integers get a short cut.
 */
export async function startRuntime(): Promise<void> {
  const options = {};
  await Parser.init(options);
  const memory = options as Memory;
  const { getValue, setValue } = memory;
  memory.getValue = (address, type) =>
    type === "i32" ? memory.HEAP_DATA_VIEW.getInt32(address, true) : getValue(address, type);
  memory.setValue = (address, value, type) =>
    type === "i32" ? memory.HEAP_DATA_VIEW.setInt32(address, value, true) : setValue(address, value, type);
}
