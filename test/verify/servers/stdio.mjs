import { createInterface } from "node:readline";
import { answerLegacy, answerModern, has, metaOf } from "./answers.mjs";

if (has("logs-to-stdout")) console.log("Server started");

let isModern = false;
createInterface({ input: process.stdin }).on("line", async (line) => {
  const message = JSON.parse(line);
  if (message.id === undefined || !message.method) return;
  isModern = message.method !== "initialize" && (isModern || metaOf(message, "protocolVersion") !== undefined);
  const answer = isModern ? await answerModern(message) : await answerLegacy(message);
  if (message.method === "tools/call") {
    if (has("logs"))
      console.log('{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":1}}');
    if (has("pings")) console.log('{"jsonrpc":"2.0","id":"p","method":"ping"}');
  }
  console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...answer }));
});
