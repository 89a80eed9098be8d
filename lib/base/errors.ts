/** A failure whose message is written for the person running the tool: it names the cause and what to do. */
export class UserError extends Error {
  override name = 'UserError';
}

/** A failure that is followed by notes. The command prints each on its own line. */
export class ErrorWithNotes extends UserError {
  readonly lines: string[];

  constructor(problem: string, notes: readonly string[]) {
    const lines = [problem, ...notes.map((note) => `Note: ${note.replace(/\.?$/, '.')}`)];
    super(lines.join(' '));
    this.lines = lines;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Shortens Node's message, which also names the system call and a path that may be a hidden temporary file. */
export function fileFailure(verb: 'read' | 'write', path: string, cause: unknown): UserError {
  return new UserError(`Cannot ${verb} ${path}: ${messageOf(cause).split(',')[0]}.`, { cause });
}

const MOST_TOLD = 3;

/** Joins several failures into one error, without repeating a message. */
export function joinErrors(errors: readonly UserError[]): UserError {
  const messages = [...new Set(errors.map(({ message }) => message))];
  if (messages.length === 1) return errors[0] as UserError;
  const untold = messages.length - MOST_TOLD;
  return new UserError(messages.slice(0, MOST_TOLD).join(' ') + (untold > 0 ? ` And ${untold} more.` : ''));
}

/** Returns undefined on a `UserError`, for optional work. Any other error is a bug, and is still thrown. */
export function unlessUserError<Result>(work: Promise<Result>): Promise<Result | undefined> {
  return work.catch((error) => {
    if (error instanceof UserError) return undefined;
    throw error;
  });
}
