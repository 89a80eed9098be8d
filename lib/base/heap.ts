const LONG_RUN_MS = 2500;

/**
 * V8 lets its heap grow to several times what is alive, which takes a day of a million apps past 512 MiB. A short run is
 * left alone: once a flag has changed, Node compiles its own modules anew.
 */
export function keepHeapSmall(afterMs = LONG_RUN_MS): void {
  setTimeout(async () => (await import('node:v8')).setFlagsFromString('--heap-growing-percent=25'), afterMs).unref();
}

const YOUNG_HEAP_BYTES = 32 * 2 ** 20;
const LOOK_EVERY_MS = 200;

/**
 * Node 20 stops the young heap at this size, and Node 24 lets it grow to four times as much. Only Node's command line can
 * set the limit, so we stop the growth instead, and allow it again if an idle process has given the memory back.
 */
export function limitYoungHeap(): void {
  let isStopped = false;
  setInterval(() => {
    const v8 = process.getBuiltinModule('node:v8');
    const young = v8.getHeapSpaceStatistics().find((space) => space.space_name === 'new_space');
    const isFull = (young?.space_size ?? 0) >= YOUNG_HEAP_BYTES;
    if (isFull !== isStopped) v8.setFlagsFromString(`--semi-space-growth-factor=${isFull ? 1 : 2}`);
    isStopped = isFull;
  }, LOOK_EVERY_MS).unref();
}

/**
 * V8 takes objects that outlive their first collection for long-lived, and makes all later ones of their kind in the
 * old heap. A day's rows do that and then die, so a long range would fill the old heap with them.
 */
export function expectShortLivedObjects(): void {
  process.getBuiltinModule('node:v8').setFlagsFromString('--no-allocation-site-pretenuring');
}
