const MOST_CELLS = 2 ** 15;
const SLOTS = 2 * MOST_CELLS;
const MOST_BYTES = 2 ** 21;
const FNV_PRIME = 0x01000193;

/**
 * Gives the same string for the same bytes. A year repeats a few thousand names millions of times, and making a string
 * of each would take most of an answer's time. A `Map` would need that string as its key. A full cache starts afresh.
 */
export class CellCache {
  /** By hash, a cell's number. The numbers start at 1. */
  private readonly slots = new Uint16Array(SLOTS);
  /** The cells' bytes, one after another, and where each cell ends. */
  private readonly spellings = new Uint8Array(MOST_BYTES);
  private readonly ends = new Int32Array(MOST_CELLS + 1);
  private texts = [''];
  /** Users choose their jobs' names, and must not be able to choose many with one hash. */
  private readonly seed = Math.floor(Math.random() * 2 ** 30);

  constructor(readonly decode: (cell: string) => string) {}

  textOf(bytes: Buffer, start: number, end: number): string {
    let hash = this.seed;
    for (let index = start; index < end; index++) hash = Math.imul(hash ^ (bytes[index] as number), FNV_PRIME);
    let slot = (hash ^ (hash >>> 16)) & (SLOTS - 1);
    for (let number = this.slots[slot]; number; number = this.slots[slot]) {
      if (this.spells(number, bytes, start, end)) return this.texts[number] as string;
      slot = (slot + 1) % SLOTS;
    }
    return this.add(slot, bytes.subarray(start, end));
  }

  private spells(number: number, bytes: Buffer, start: number, end: number): boolean {
    const { spellings, ends } = this;
    const offset = (ends[number - 1] as number) - start;
    if (ends[number] !== offset + end) return false;
    for (let index = start; index < end; index++) if (spellings[offset + index] !== bytes[index]) return false;
    return true;
  }

  private add(slot: number, cell: Buffer): string {
    const text = this.decode(cell.toString());
    const number = this.texts.length;
    const used = this.ends[number - 1] as number;
    if (number > MOST_CELLS || used + cell.length > MOST_BYTES) {
      this.slots.fill(0);
      this.texts = [''];
      return text;
    }
    this.spellings.set(cell, used);
    this.ends[number] = used + cell.length;
    this.slots[slot] = number;
    this.texts.push(text);
    return text;
  }
}
