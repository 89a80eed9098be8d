const SLOTS = 2 ** 16;

/**
 * Gives the same string for the same bytes. A year repeats a few thousand names millions of times, and making a string
 * of each would take most of an answer's time. A slot keeps only its newest cell, so the cache never grows.
 */
export class CellCache {
  /** Each cell's bytes, one to a character. */
  private readonly spellings: string[] = new Array(SLOTS).fill('');
  private readonly texts: string[] = new Array(SLOTS).fill('');

  constructor(readonly decode: (cell: string) => string) {}

  textOf(bytes: Buffer, start: number, end: number): string {
    let hash = 0;
    for (let index = start; index < end; index++) hash = (Math.imul(hash, 31) + (bytes[index] as number)) | 0;
    const slot = (hash ^ (hash >>> 16)) & (SLOTS - 1);
    if (spells(this.spellings[slot] as string, bytes, start, end)) return this.texts[slot] as string;

    const cell = bytes.toString('utf8', start, end);
    const text = this.decode(cell);
    this.spellings[slot] = cell.length === end - start ? cell : bytes.toString('latin1', start, end);
    this.texts[slot] = text;
    return text;
  }
}

function spells(spelling: string, bytes: Buffer, start: number, end: number): boolean {
  if (spelling.length !== end - start) return false;
  for (let index = start; index < end; index++) if (spelling.charCodeAt(index - start) !== bytes[index]) return false;
  return true;
}
