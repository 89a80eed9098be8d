import { MEMORY_INDEX, type Vector } from './scheduler-snapshot.js';

/** The result knows only the resources that both know. */
export function elementwise(a: Vector, b: Vector, operation: (a: number, b: number) => number): Vector {
  const result: Vector = [];
  for (let index = 0; index < a.length && index < b.length; index++) {
    result.push(operation(a[index] as number, b[index] as number));
  }
  return result;
}

export function plus(a: Vector, b: Vector): Vector {
  return elementwise(a, b, (x, y) => x + y);
}

/** How far the first is above the second, or 0. */
export function excess(a: Vector, b: Vector): Vector {
  return elementwise(a, b, (x, y) => Math.max(0, x - y));
}

export function times(vector: Vector, factor: number): Vector {
  return vector.map((amount) => amount * factor);
}

export function isAny(vector: Vector): boolean {
  return vector.some((amount) => amount > 0);
}

/** Sizes amounts up as a scheduler does: by memory alone, or by the largest share of any resource of a partition. */
export class Scale {
  private readonly size: Vector;

  constructor(size: Vector, dominant: boolean) {
    this.size = dominant ? size : size.slice(0, MEMORY_INDEX + 1);
  }

  /** The fraction of the partition. */
  share(vector: Vector): number {
    let largest = 0;
    for (let index = 0; index < this.size.length && index < vector.length; index++) {
      const size = this.size[index] as number;
      if (size > 0) largest = Math.max(largest, (vector[index] as number) / size);
    }
    return largest;
  }

  /** Negative if the first is smaller. A tie in the largest share is settled by the next. */
  compare(a: Vector, b: Vector): number {
    const difference = this.share(a) - this.share(b);
    if (difference !== 0 || this.size.length === 1) return difference;
    return elementwise(this.shares(a), this.shares(b), (x, y) => x - y).find((next) => next !== 0) ?? 0;
  }

  /** Whether every resource that counts, and that the target has any of, is short of the target. */
  isShort(used: Vector, target: Vector): boolean {
    let short = false;
    for (let index = 0; index < this.size.length && index < used.length; index++) {
      const wanted = target[index] ?? 0;
      if (wanted <= 0) continue;
      if ((used[index] as number) >= wanted) return false;
      short = true;
    }
    return short;
  }

  /** Whether some resource that counts has reached a ceiling which is lower than the partition's size. */
  isCapped(used: Vector, ceiling: Vector, step: Vector): boolean {
    return this.size.some((size, index) => {
      const most = ceiling[index] ?? size;
      return most < size && (used[index] ?? 0) + (step[index] ?? 1) > most;
    });
  }

  private shares(vector: Vector): number[] {
    return elementwise(vector, this.size, (amount, size) => (size > 0 ? amount / size : 0)).sort((a, b) => b - a);
  }
}
