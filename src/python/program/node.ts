export { Node } from "../../analysis/syntax/node.ts";
