/** Adds what EMR reports of a cluster to its record. */
import { MINUTE_MS } from '../base/calendar.js';
import { type EmrFacts, storedNameOf } from './emr-facts.js';
import type { ClusterRecord, EmrLife } from './record.js';

/** EMR's clock and a ResourceManager's can be this far apart. */
export const EMR_CLOCK_SLACK_MS = MINUTE_MS;

/** `seen` is when EMR last said that the cluster had not ended. */
export function withEmrFacts(record: ClusterRecord, name: string, facts: EmrFacts, seen = 0): ClusterRecord {
  const { id, created, ready, ended, failure, tags } = facts;
  const others = (record.emr ?? []).filter((life) => life.id !== id);
  if (storedNameOf(facts) !== name) {
    return name === id ? { ...record, sameAs: storedNameOf(facts), emr: undefined, emrId: undefined } : record;
  }
  const known = record.emr?.find((life) => life.id === id);
  // A run that read the facts just before the cluster ended must not erase the end.
  const keepsEnd = ended === undefined && (!known?.isRetired || seen <= (known.to ?? 0));
  const life: EmrLife = {
    id,
    name: facts.name,
    tags,
    from: created,
    ready,
    seen: Math.max(ready ?? created, seen, known?.seen ?? 0),
    to: keepsEnd ? known?.to : ended,
    isRetired: keepsEnd ? known?.isRetired : undefined,
    failure: failure ?? known?.failure,
  };
  const emr = [...others, life].sort((a, b) => a.from - b.from);
  const newest = emr.at(-1) as EmrLife;
  const earlierEmrIds = [...new Set([...(record.earlierEmrIds ?? []), ...emr.slice(0, -1).map((each) => each.id)])];
  return endedWithEmr({
    ...record,
    emr,
    emrId: record.emrId && earlierEmrIds.includes(newest.id) ? record.emrId : newest.id,
    earlierEmrIds: earlierEmrIds.length > 0 ? earlierEmrIds : undefined,
    tags: newest.tags,
    group: name === id ? (facts.listedAs ?? facts.group ?? record.group) : record.group,
  });
}

/** The life in EMR that a time lies in. */
export function emrLifeAt({ emr = [] }: ClusterRecord, time: number): EmrLife | undefined {
  return emr.findLast(({ from, to = time }) => from - EMR_CLOCK_SLACK_MS <= time && time <= to + EMR_CLOCK_SLACK_MS);
}

/** Once EMR has ended a cluster, its newest poll was its last. */
export function endedWithEmr(record: ClusterRecord): ClusterRecord {
  const { lives, lastPoll } = record;
  const life = lives.at(-1);
  if (!life || life.to !== undefined || emrLifeAt(record, lastPoll)?.to === undefined) return record;
  return { ...record, lives: [...lives.slice(0, -1), { ...life, to: lastPoll, endedBy: 'EMR' }] };
}

/** Returns the tags at a time, because one name can belong to several EMR clusters in turn. */
export function tagsBefore({ emr, tags }: ClusterRecord, time: number): Record<string, string> | undefined {
  return emr?.findLast(({ from }) => from < time)?.tags ?? tags;
}
