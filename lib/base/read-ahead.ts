/**
 * Yields the result of `load` for each item in order, with up to `depth` loads under way to hide a store's latency. If
 * the reader stops early, `release` is called with each result that was not yielded.
 */
export async function* readAhead<Item, Loaded>(
  items: readonly Item[],
  depth: number,
  load: (item: Item) => Promise<Loaded>,
  release?: (loaded: Loaded) => void,
): AsyncGenerator<[Item, Loaded]> {
  const loading: Promise<Loaded>[] = [];
  let next = 0;
  try {
    for (const item of items) {
      while (loading.length < depth && next < items.length) {
        const promise = load(items[next++] as Item);
        // A failure is thrown when its turn comes.
        promise.catch(() => {});
        loading.push(promise);
      }
      yield [item, await (loading.shift() as Promise<Loaded>)];
    }
  } finally {
    for (const promise of loading) promise.then(release, () => {});
  }
}

/** `work` on every item, up to `depth` at a time, with the results in order. */
export async function mapAhead<Item, Result>(
  items: readonly Item[],
  depth: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for await (const [, result] of readAhead(items, depth, work)) results.push(result);
  return results;
}

/** As `Promise.all`, but a failure waits for the others, so that no write lands after the run has ended. */
export async function allSettled<Result>(promises: readonly Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
