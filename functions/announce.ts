import { setTimeout as sleep } from 'node:timers/promises';
import { type EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { messageOf, UserError } from '../lib/base/errors.js';
import type { Status } from '../lib/ledger/day.js';
import { DAY_WRITTEN, EVENT_SOURCE } from '../lib/settings/lambda-contract.js';

const ENTRIES_PER_CALL = 10;
const ATTEMPTS = 4;
const WORTH_RETRYING = ['InternalFailure', 'InternalException', 'ThrottlingException'];

export interface Bus {
  client: EventBridgeClient;
  /** The name or ARN of the bus. */
  name: string;
}

/** The `detail` of the event. */
export interface Announcement {
  cluster: string;
  day: string;
  status: Status;
  reasons: string[];
  closed: boolean;
  bucket: string;
  /** The key of each of the day's files, relative to the bucket's root. */
  keys: string[];
}

export function announce(bus: Bus, announcements: Announcement[]): Promise<void> {
  return putEvents(bus, DAY_WRITTEN, announcements, ({ cluster, day }) => `${cluster} ${day}`);
}

/** PutEvents can succeed while some of its entries fail. Those alone are sent again. */
export async function putEvents<Detail>(
  bus: Bus,
  detailType: string,
  details: Detail[],
  nameOf: (detail: Detail) => string,
): Promise<void> {
  const refusals: string[] = [];
  for (let start = 0; start < details.length; start += ENTRIES_PER_CALL) {
    let unsent = details.slice(start, start + ENTRIES_PER_CALL);
    for (let attempt = 1; unsent.length > 0; attempt++) {
      if (attempt > 1) await sleep(50 * 2 ** attempt);
      const entries = unsent.map((detail) => ({
        EventBusName: bus.name,
        Source: EVENT_SOURCE,
        DetailType: detailType,
        Detail: JSON.stringify(detail),
      }));
      const { Entries: results = [] } = await bus.client
        .send(new PutEventsCommand({ Entries: entries }))
        .catch((error) => {
          throw new UserError(`Cannot put events on ${bus.name}: ${messageOf(error).split('\n')[0]}`);
        });
      unsent = unsent.filter((detail, index) => {
        const { EventId, ErrorCode = 'no result' } = results[index] ?? {};
        if (EventId) return false;
        if (attempt < ATTEMPTS && WORTH_RETRYING.includes(ErrorCode)) return true;
        refusals.push(`${nameOf(detail)} (${ErrorCode})`);
        return false;
      });
    }
  }
  if (refusals.length > 0) {
    throw new UserError(`EventBridge did not take ${refusals.join(', ')}. Check the policy and quota of ${bus.name}.`);
  }
}
