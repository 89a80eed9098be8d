import { once } from 'node:events';
import { statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { fileFailure, UserError } from '../base/errors.js';
import { FileDraft } from '../store/file-draft.js';

export type Write = (chunk: string | Uint8Array) => Promise<void>;

const KNOWN_ENDING =
  /\.(pdf|xls[xmb]?|ods|odt|docx?|rtf|pptx?|html?|xml|json|ya?ml|parquet|png|jpe?g|svg|zip|gz|tsv|csv)$/i;

/** Refuses a file name that suggests another format, because the file might be sent on without being opened. */
export function checkOutName(path: string | undefined, format: 'txt' | 'csv' | 'json' | 'html'): void {
  const ending = KNOWN_ENDING.exec(path ?? '')?.[1]?.toLowerCase();
  if (ending === undefined || ending.replace(/^htm$/, 'html') === format) return;
  throw new UserError(
    `--out ${path} ends in .${ending}, but this writes ${format === 'txt' ? 'plain text' : format.toUpperCase()}. Name it .${format}.`,
  );
}

/** Sends a command's product to standard output, or to a file that appears only once it is whole. */
export async function withOutput<T>(path: string | undefined, produce: (write: Write) => Promise<T>): Promise<T> {
  if (path === undefined || path === '-') {
    return produce(async (chunk) => {
      if (!process.stdout.write(chunk)) await once(process.stdout, 'drain');
    });
  }
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) {
    // A rename would replace a pipe or a device such as /dev/null.
    const handle = await open(path, 'w').catch((cause) => Promise.reject(fileFailure('write', path, cause)));
    return produce((chunk) => handle.appendFile(chunk)).finally(() => handle.close());
  }
  const draft = new FileDraft(path, false);
  try {
    const result = await produce((chunk) => draft.write(chunk));
    await draft.commit();
    return result;
  } finally {
    await draft.discard();
  }
}
