import type { Store } from '../lib/store/store.js';

/** Returns the bucket and the full S3 key for a key of the store. */
export function inBucket(store: Store, key = ''): { bucket: string; key: string } {
  const [bucket = '', ...path] = store.locate(key).split('/').slice(2);
  return { bucket, key: path.join('/') };
}

/** Returns the store's key for an S3 key in an event. S3 may percent-encode it, which affects only "=". */
export function storeKeyOf(store: Store, eventKey: string): string {
  return eventKey.replaceAll('%3D', '=').slice(inBucket(store).key.length);
}
