import type { Period } from '../analysis/periods.js';
import type { PageFigures } from './figures/figures.js';
import { type Html, html } from './html.js';

/** Quotes a word for a shell, because a reader will paste the command into one. */
function quoted(word: string): string {
  return /^[\w.,:@/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A line breaks between flags, and not inside one. */
export function code(parts: readonly string[]): Html {
  return html`<code>${parts.map((part, index) => html`${index > 0 && ' '}<span>${part}</span>`)}</code>`;
}

export function command(name: string, flags: Record<string, string | undefined>): Html {
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : `--${flag} ${quoted(value)}`,
  );
  return code(['yarn-usage', ...name.split(/ (?=--)/), ...words]);
}

export function periodOf({ dates }: Pick<PageFigures, 'dates'>): Period {
  return { from: dates[0] as string, to: dates.at(-1) as string };
}

/** Builds a command with the same period and scope as the page. */
export function commandFor(figures: PageFigures, name: string, period = periodOf(figures)): Html {
  return command(name, { ...period, cluster: figures.cluster, team: figures.team });
}
