/** Remembers trees by path and text, so that only the files which a rewrite changed are parsed again. */
export function parsingOnce<Tree>(parse: (path: string, text: string) => Tree): (path: string, text: string) => Tree {
  const cache = new Map<string, { text: string; tree: Tree }[]>();
  return (path, text) => {
    const versions = cache.get(path) ?? [];
    const known = versions.find((version) => version.text === text);
    if (known) return known.tree;
    const tree = parse(path, text);
    cache.set(path, [...versions, { text, tree }]);
    return tree;
  };
}
