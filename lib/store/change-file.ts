import { UserError } from '../base/errors.js';
import type { Store } from './store.js';

const ATTEMPTS = 10;

export interface FileChange<Result> {
  result: Result;
  /** Undefined if the file is to stay as it is. */
  newBody?: Buffer | string;
}

/**
 * Changes a file by compare-and-swap, so that nothing is lost that another run writes to it meanwhile. If another run
 * comes first, `change` is called again with what that run wrote.
 */
export async function changeFile<Result>(
  store: Store,
  key: string,
  change: (body: Buffer | undefined) => FileChange<Result> | Promise<FileChange<Result>>,
): Promise<Result> {
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const body = await store.get(key);
    const { result, newBody } = await change(body);
    if (newBody === undefined || (await store.swap(key, body, newBody))) return result;
  }
  throw new UserError(`${store.locate(key)} keeps being changed by other runs. Try again.`);
}

/** Changes a small JSON file, and returns its new content. Nothing is written if `change` changes nothing. */
export function changeJsonFile<Content>(
  store: Store,
  key: string,
  read: (body: Buffer | undefined) => Content,
  change: (content: Content) => Content,
): Promise<Content> {
  return changeFile(store, key, (body) => {
    const old = read(body);
    const result = change(old);
    if (JSON.stringify(result) === JSON.stringify(old)) return { result };
    return { result, newBody: `${JSON.stringify(result, null, 1)}\n` };
  });
}
