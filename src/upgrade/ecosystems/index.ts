import type { Ecosystem } from "./ecosystem.ts";
import { go } from "./go.ts";
import { node } from "./node.ts";
import { python } from "./python.ts";

export const ECOSYSTEMS: readonly Ecosystem[] = [node, python, go];
