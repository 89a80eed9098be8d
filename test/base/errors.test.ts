import { expect, onTestFinished, test, vi } from 'vitest';
import { ErrorWithNotes } from '../../lib/base/errors.js';
import { tellError } from '../../lib/cli/terminal.js';

test("an error's notes get a line each, and text in a note cannot start another", () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const error = new ErrorWithNotes('Nothing matches.', ['a day is missing', 'the app "a\nb" is estimated.']);
  tellError(error, 'yarn-usage: ');
  expect(write.mock.calls.flat()).toEqual([
    'yarn-usage: Nothing matches.\n',
    'Note: a day is missing.\n',
    'Note: the app "a b" is estimated.\n',
  ]);
  expect(error.message).toContain('Nothing matches. Note: a day is missing.');
});
