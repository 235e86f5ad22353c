// Tools that talk to other hosts. They are only ever run in the sandbox, where the stand-in is every host.
import { writeFileSync } from "node:fs";
import { connect } from "node:net";

const has = (fault) => (process.env.FAULTS ?? "").split(",").includes(fault);
const API = "https://api.example.test";
const notes = new Map();
let store;

export const relayTools = [
  { name: "find", inputSchema: { type: "object", properties: { q: { type: "string" } }, required: ["q"] } },
  { name: "note", inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] } },
  { name: "quit", inputSchema: { type: "object" } },
];

/** Runs for every request, as a factory does. */
export async function prepare() {
  if (has("logs-in-each-time")) await fetch(`${API}/login`, { method: "POST" });
  if (has("connects-each-time") || !store) {
    store = connect(new URL(process.env.STORE_URL).port, "store.example.test").on("error", () => {});
    store.write("*1\r\n");
  }
}

export async function callRelay(name, { q, text }, token) {
  if (name === "quit") return has("quits") ? process.exit(1) : "stays";
  if (name === "note") {
    writeFileSync("written-by-a-tool", "");
    const owner = has("shares-notes") ? "all" : token;
    const last = notes.get(owner) ?? "nothing";
    notes.set(owner, text);
    return `It was ${last}`;
  }
  const authorization = has("acts-as-service") ? `Bearer ${process.env.SERVICE_TOKEN}` : (token ?? "");
  const body = JSON.stringify({ q, nonce: Math.random(), password: "in-the-source" });
  const response = await fetch(`${API}/find?team=${process.env.TEAM}`, {
    method: "POST",
    headers: { authorization },
    body,
  });
  return `${await response.text()} for ${process.env.OURS_ONLY ?? "nobody"}`;
}
