import { gunzipSync, gzipSync } from 'node:zlib';
import { UserError } from '../../base/errors.js';
import { parseJson } from '../../base/json.js';

const FORMAT = 1;

/** The key of EMR cost whose rows name no cluster at all. */
export const NO_CLUSTER = '';

/** A name in a plain CSV, whose case a spreadsheet may have changed. */
export function plainKey(name: string): string {
  return name.normalize('NFKC').toLowerCase();
}

/** Which of a cluster's costs a span has, as bits. */
export const HAS_FEE = 1;
export const HAS_INSTANCES = 2;

/** What a cluster cost from one time to another, in whole cents. */
export type CostSpan = [start: number, end: number, cents: number, parts: number];

/** The part of one billing month that concerns clusters. Once it is stored, the bill itself is no longer needed. */
export interface MonthBill {
  /** YYYY-MM. */
  month: string;
  currency: string;
  /** Each span is one of a cluster's own days, written as if that were in UTC. */
  isByDate: boolean;
  isInvoiced: boolean;
  /** The time up to which both EMR and EC2 have reported. */
  reach: number;
  /** By EMR id or name, each in order of time. Together they are the month's total, rounded once. */
  clusters: [key: string, spans: CostSpan[]][];
  /** Cents under EMR's product code that are no cluster's: EMR Serverless, EMR on EKS, tax and credits. */
  leftOut: number;
}

export interface BillExtract extends MonthBill {
  /** Hashes that identify the delivery that was read, and its manifest alone. */
  version: string;
  manifestVersion: string;
}

/** `passedOver` are the instances and volumes that belonged to no cluster when the delivery was read. */
export function encodeExtract(extract: BillExtract, passedOver: Iterable<string>): Buffer {
  return gzipSync(`${JSON.stringify({ format: FORMAT, ...extract })}\n${[...passedOver].join(' ')}`);
}

/** Returns undefined if gzip's checksum shows that the file is damaged. */
export function decodeExtract(
  body: Buffer,
  address: string,
): { extract: BillExtract; passedOver(): string[] } | undefined {
  let text: Buffer;
  try {
    text = gunzipSync(body);
  } catch {
    return undefined;
  }
  const lineEnd = text.indexOf('\n');
  const { format, ...extract } = parseJson(text.subarray(0, lineEnd)) ?? {};
  if (Number(format) > FORMAT)
    throw new UserError(`${address} has format version ${format}. Upgrade hadoop-yarn-usage.`);
  if (format !== FORMAT) return undefined;
  return {
    extract: extract as unknown as BillExtract,
    passedOver: () => text.toString('utf8', lineEnd + 1).split(' '),
  };
}
