const WEB_PORTS = [80, 443];

const USUAL_PORTS = new Map([
  ["amqp", 5672],
  ["bolt", 7687],
  ["mongodb", 27_017],
  ["mssql", 1433],
  ["mysql", 3306],
  ["postgres", 5432],
  ["postgresql", 5432],
  ["redis", 6379],
]);

const ADDRESS = /\b([a-z]+)[\w+]*:\/\/(?:[^/\s]*@)?[\w.-]+(?::(\d{1,5})\b)?/g;

export function portName(port: number): string {
  const [scheme] = [...USUAL_PORTS].find(([, usual]) => usual === port) ?? [];
  return scheme ? `${scheme} on port ${port}` : `port ${port}`;
}

/** The usual ports and those that a server is told to dial, less those on which it may listen itself. */
export function portsToPlay(command: readonly string[], env: Readonly<Record<string, string>>, own?: number): number[] {
  const variables = Object.entries(env);
  const portsIn = (text: string): number[] =>
    [...text.matchAll(ADDRESS)].map(([, scheme = "", port]) => Number(port ?? USUAL_PORTS.get(scheme)));
  const taken = new Set([
    own,
    ...variables.filter(([name]) => /^(MCP_|HTTP_|SERVER_)?PORT$/.test(name)).map(([, value]) => Number(value)),
    ...variables.filter(([name]) => /REDIRECT|CALLBACK/i.test(name)).flatMap(([, value]) => portsIn(value)),
  ]);
  const named = [...command, ...Object.values(env)].flatMap(portsIn);
  return [...new Set([...WEB_PORTS, ...USUAL_PORTS.values(), ...named])].filter(
    (port) => port > 0 && port < 65_536 && !taken.has(port),
  );
}
