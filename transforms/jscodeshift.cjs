// jscodeshift recompiles all that a transform loads with Babel, which the engine does not survive.
// A worker thread is out of that hook's reach, so this file only passes messages.
const events = require("node:events");
const nodePath = require("node:path");
const { MessageChannel, Worker } = require("node:worker_threads");

// The runner forks its workers, unless it is given --run-in-band.
const runnerPid = process.connected ? process.ppid : process.pid;
const worker = new Worker(nodePath.join(__dirname, "../dist/jscodeshift-worker.cjs"), { workerData: runnerPid });
worker.unref();

/**
 * @param {{ path: string, source: string }} file
 * @param {{ report(message: string): void }} api
 * @param {Record<string, unknown>} flags
 * @returns {Promise<string>}
 */
module.exports = async function transform({ path, source }, api, flags) {
  const { port1, port2 } = new MessageChannel();
  const options = {
    legacy: flags.legacy,
    state: flags.state,
    cacheTtlMs: flags["cache-ttl"],
    cacheScope: flags["cache-scope"],
  };
  worker.postMessage({ path, source, options, port: port2 }, [port2]);
  const [{ output, report, error }] = await events.once(port1, "message");
  port1.close();
  if (report) api.report(report);
  if (error) throw Object.assign(new Error(error), { stack: "" });
  return output;
};
