import { decode, encode, RECURSION_AVAILABLE, RECURSION_DESIRED } from "dns-packet";

export const RESOLVER_FILES = {
  "/etc/resolv.conf": "nameserver 127.0.0.1\n",
  "/etc/nsswitch.conf": "hosts: files dns\n",
};

/** Every name has the sandbox's loopback address, and no other record. What is no query gets no answer. */
export function resolveToLoopback(query: Buffer): Buffer | undefined {
  try {
    const { id, questions = [] } = decode(query);
    const answers = questions
      .filter(({ type }) => type === "A")
      .map(({ name }) => ({ type: "A" as const, name, ttl: 60, data: "127.0.0.1" }));
    return encode({ type: "response", id, flags: RECURSION_DESIRED | RECURSION_AVAILABLE, questions, answers });
  } catch {
    return undefined;
  }
}
