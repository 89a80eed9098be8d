import { UserError } from '../base/errors.js';
import { EMR_ID } from '../settings/settings.js';

/** A poll or a log is of a ResourceManager that the store has under another name. */
export class OtherNameError extends UserError {
  constructor(
    readonly owner: string,
    message: string,
  ) {
    super(message);
  }
}

/** Different EMR ids are different clusters, even if their ResourceManagers started in the same millisecond. */
export function areTwoInEmr(name: string, other: string): boolean {
  return name !== other && EMR_ID.test(name) && EMR_ID.test(other);
}
