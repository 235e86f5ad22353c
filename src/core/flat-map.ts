/** For long lists and hot paths. `Array.prototype.flatMap` calls into V8's runtime for each item, and is far slower. */
export function flatMap<Item, Part>(items: readonly Item[], partsOf: (item: Item) => readonly Part[]): Part[] {
  const all: Part[] = [];
  for (let index = 0; index < items.length; index += 1) {
    const parts = partsOf(items[index] as Item);
    for (let part = 0; part < parts.length; part += 1) all.push(parts[part] as Part);
  }
  return all;
}
