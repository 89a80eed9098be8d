import type { LeaderUser } from '../../tables/leader-board.js';

const OFFSETS = { vcoreSeconds: 0, memorySeconds: 1, firstStart: 2, lastFinish: 3, line: 4 };
const NUMBERS_PER_ROW = Object.keys(OFFSETS).length;

export interface NumberedUser extends LeaderUser {
  /** Where the row stands in its file. */
  line: number;
}

/** One day's rows. Years of them are held until all are checked, and as objects they would fill the heap. */
export class PackedUsers {
  private names: string[] = [];
  private numbers = new Float64Array(16 * NUMBERS_PER_ROW);

  get size(): number {
    return this.names.length;
  }

  add({
    user,
    vcoreSeconds,
    memorySeconds,
    firstStart = Number.NaN,
    lastFinish = Number.NaN,
    line,
  }: NumberedUser): void {
    const start = this.size * NUMBERS_PER_ROW;
    if (start === this.numbers.length) {
      const grown = new Float64Array(start * 2);
      grown.set(this.numbers);
      this.numbers = grown;
    }
    this.names.push(user);
    this.numbers.set([vcoreSeconds, memorySeconds, firstStart, lastFinish, line], start);
  }

  unpack(): NumberedUser[] {
    return this.names.map((user, row) => {
      const at = (field: keyof typeof OFFSETS): number =>
        this.numbers[row * NUMBERS_PER_ROW + OFFSETS[field]] as number;
      return {
        user,
        vcoreSeconds: at('vcoreSeconds'),
        memorySeconds: at('memorySeconds'),
        firstStart: Number.isNaN(at('firstStart')) ? undefined : at('firstStart'),
        lastFinish: Number.isNaN(at('lastFinish')) ? undefined : at('lastFinish'),
        line: at('line'),
      };
    });
  }

  /** Removes all rows and returns them. */
  take(): NumberedUser[] {
    const rows = this.unpack();
    this.names = [];
    return rows;
  }
}
