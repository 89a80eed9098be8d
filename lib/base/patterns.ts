import { entryOf } from './collections.js';

export function listOf(patterns: Patterns | undefined): string[] {
  return [patterns ?? []].flat();
}

/** This avoids a regular expression, which could backtrack for minutes on a pattern with several stars. */
function matchesParts(parts: readonly string[], text: string): boolean {
  const first = parts[0] ?? '';
  const last = parts.at(-1) ?? '';
  if (parts.length === 1) return text === first;
  if (!text.startsWith(first) || !text.endsWith(last)) return false;
  let position = first.length;
  for (const part of parts.slice(1, -1)) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return position <= text.length - last.length;
}

export function matches(pattern: string, text: string): boolean {
  return matchesParts(pattern.split('*'), text);
}

export function matchesAny(patterns: Patterns, text: string): boolean {
  return listOf(patterns).some((pattern) => matches(pattern, text));
}

/** Whether some name matches both. */
export function patternsOverlap(a: string, b: string): boolean {
  if (!a.includes('*') || !b.includes('*')) return matches(a, b) || matches(b, a);
  const [startA, startB] = [a.slice(0, a.indexOf('*')), b.slice(0, b.indexOf('*'))];
  const [endA, endB] = [a.slice(a.lastIndexOf('*') + 1), b.slice(b.lastIndexOf('*') + 1)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

interface Wildcard<Value> {
  parts: string[];
  values: Value[];
}

/** Finds the patterns that a text matches without trying them all: each is filed under its fixed start or end. */
export class PatternIndex<Value> {
  private readonly exact = new Map<string, Value[]>();
  /** By the length of the fixed text, negative for an end, and then by that text. */
  private readonly wildcards = new Map<number, Map<string, Wildcard<Value>[]>>();

  constructor(entries: Iterable<readonly [pattern: string, value: Value]>) {
    const byPattern = new Map<string, Value[]>();
    for (const [pattern, value] of entries) entryOf(byPattern, pattern, () => []).push(value);
    for (const [pattern, values] of byPattern) {
      const parts = pattern.split('*');
      if (parts.length === 1) {
        this.exact.set(pattern, values);
        continue;
      }
      const [start, end] = [parts[0] ?? '', parts.at(-1) ?? ''];
      const length = start.length >= end.length ? start.length : -end.length;
      const byText = entryOf(this.wildcards, length, () => new Map());
      entryOf(byText, length < 0 ? end : start, () => []).push({ parts, values });
    }
  }

  /** Each matching pattern's values, in the order given. A pattern always gives the same array. */
  find(text: string): (readonly Value[])[] {
    const exact = this.exact.get(text);
    const found = exact ? [exact] : [];
    for (const [length, byText] of this.wildcards) {
      for (const { parts, values } of byText.get(length < 0 ? text.slice(length) : text.slice(0, length)) ?? []) {
        if (matchesParts(parts, text)) found.push(values);
      }
    }
    return found;
  }
}

/** One name or several, of which any may match. `*` stands for any run of characters. */
export type Patterns = string | string[];
