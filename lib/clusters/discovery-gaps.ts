import { Calendar } from '../base/calendar.js';
import { greatest } from '../base/collections.js';
import { listedNote } from '../store/emr-notes.js';
import { EMR } from '../store/keys.js';
import type { Store } from '../store/store.js';
import { namesUnder } from './cluster-index.js';
import { dayGap, type Gap } from './gaps.js';
import { type DateSpan, SILENT_AFTER_MS } from './lives.js';
import { WESTERNMOST } from './named-days.js';

/** Reports when discovery was down. A cluster that started then has no record, so nothing else shows it is missing. */
export async function discoveryGaps(store: Store, { from = '', to }: Partial<DateSpan>, now: number): Promise<Gap[]> {
  const gaps: Gap[] = [];
  for (const region of await namesUnder(store, EMR.listed, '.json')) {
    const note = listedNote(store, region);
    const { at = now } = (await note.read()) ?? {};

    const date = greatest(Calendar.of(WESTERNMOST).dateOf(at), from);
    if (now - at <= SILENT_AFTER_MS || date > (to ?? date)) continue;
    const detail =
      `no cluster that started in ${region} after ${Calendar.of('UTC').minute(at)} UTC is counted, as discovery has not ` +
      `run since; start it again or, if it is off for good, delete ${store.locate(note.key)}`;
    gaps.push(dayGap('EMR', date, 'undiscovered', detail));
  }
  return gaps;
}
