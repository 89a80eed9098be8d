const UUID = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}';
const EMR_ID = '(?<=\\b[js]-)[0-9a-z]{12,}';
const WORD_WITH_DIGIT = '(?<![a-z0-9])[a-z]*[0-9][a-z0-9]*';
const VARIABLE = new RegExp(`(${UUID}|${EMR_ID})|${WORD_WITH_DIGIT}`, 'gi');

/** Matches a hash or a random suffix, in which letters and digits alternate. */
const RANDOM = /^(?:[0-9a-f]{6,}|.*\d[a-z]+\d+[a-z]+\d.*|(?=.{8})[a-z]*\d+[a-z]+\d+[a-z]+)$/i;

const DATE_WORD =
  '(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|' +
  'oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|mon(?:day)?|tue(?:sday)?|wed(?:nesday)?|thu(?:rsday)?|fri(?:day)?|' +
  'sat(?:urday)?|sun(?:day)?)(?![a-z])';
/** Zones with daylight saving time matter most, because their name would split a job twice a year. */
const ZONE = 'Z|UTC|GMT|BST|[CEW]ES?T|(?:[ACEMP]|AK|A[CE]|NZ)[SD]T';
const JOINT = '[-_.:/+, ]{0,2}';
/** The parts of a date and time, which would otherwise each leave a star or a month's name. */
const RUN = new RegExp(
  `(?:${DATE_WORD}${JOINT}){0,2}\\*(?:${JOINT}(?:T?\\*|${DATE_WORD}|(?:${ZONE}|[AP]M|st|nd|rd|th)(?![a-z])))*`,
  'gi',
);

/** A name with `*` for its dates, ids and numbers, so that the runs of one recurring thing share it. */
export function masked(name: string): string {
  const starred = name.replace(VARIABLE, (word, id) => (id || RANDOM.test(word) ? '*' : word.replace(/\d+/g, '*')));
  return starred === name ? name : starred.replace(RUN, '*');
}
