import { hasLostDigits } from './numbers.js';

export type DecimalMark = '.' | ',';

/** A cell's value under each possible decimal mark. Only the file as a whole shows which mark is right. */
export interface WrittenAmount extends Record<DecimalMark, number | undefined> {
  /** A currency's sign or code, if the cell has one. */
  sign: string;
}

const SIGN = /[A-Z]{0,3}\p{Sc}|\p{L}{2,3}\.?|^\p{L}|\p{L}$/u;
const NEGATIVE = /^(?:\((.+)\)|[-−–](.+)|(.+)-)$/;
/** Digits are grouped in threes or, as in India, in twos before the last three. */
const grouped = (separator: string): string => `[1-9]\\d{0,2}(?<gap>[${separator}'’\\s])(?:\\d{2,3}\\k<gap>)*\\d{3}`;
const NUMBER: Record<DecimalMark, RegExp> = {
  '.': new RegExp(`^(?<whole>\\d*|${grouped(',')})(?:\\.(?<fraction>\\d+))?(?<power>E[+-]?\\d\\d?)?$`, 'i'),
  ',': new RegExp(`^(?<whole>\\d*|${grouped('.')})(?:,(?<fraction>\\d+))?(?<power>E[+-]?\\d\\d?)?$`, 'i'),
};

export function readAmount(text: string): WrittenAmount {
  const sign = SIGN.exec(text)?.[0] ?? '';
  const signed = text.replace(sign, '').trim();
  // The accounting format shows zero as a dash.
  if (sign && signed === '-') return { sign, '.': 0, ',': 0 };
  const negative = NEGATIVE.exec(signed)?.slice(1).find(Boolean);
  const digits = (negative ?? signed.replace(/^\+/, '')).trim();
  const valueWith = (mark: DecimalMark): number | undefined => {
    const { whole = '', fraction = '', power = '' } = NUMBER[mark].exec(digits)?.groups ?? {};
    const value = Number(`${whole.replace(/\D/g, '')}.${fraction}${power}`);
    // A spreadsheet's scientific format keeps three digits, and its general one as many as fit the column.
    const isRounded = power !== '' && value >= 10 && (fraction.length <= 2 || hasLostDigits(digits, Math.trunc(value)));
    if (Number.isNaN(value) || isRounded) return undefined;
    return negative ? -value : value;
  };
  return { sign, '.': valueWith('.'), ',': valueWith(',') };
}

/** The ways in which a currency's amounts are marked, such as USD, US$ and $. */
export function signsOf(currency: string): string[] {
  const shown = (['symbol', 'narrowSymbol'] as const).flatMap((currencyDisplay) =>
    ['en-US', 'en-001', 'ja'].flatMap((locale) =>
      new Intl.NumberFormat(locale, { style: 'currency', currency, currencyDisplay })
        .formatToParts(1)
        .flatMap(({ type, value }) => (type === 'currency' ? value : [])),
    ),
  );
  return [currency, ...shown];
}
